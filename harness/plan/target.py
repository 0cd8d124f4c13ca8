"""Turns `--target` into the code to test."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from itertools import chain, islice
from pathlib import Path
from types import FunctionType, GeneratorType, SimpleNamespace

from clconform.harness.bindings.subject import Subject
from clconform.harness.opencv.target import opencv_subjects
from clconform.harness.plan.settings import Settings
from clconform.harness.signatures.binding import Checked, bindings_of
from clconform.harness.signatures.python_check import PythonCheck
from clconform.harness.user_modules import files_used_by, function_file, load_function, load_module, loading
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Operation
from clconform.reports.errors import CannotRun, unknown

_MOST_GENERATED = 100_000  # a generator of something else may have no end


@dataclass(frozen=True)
class Target:
    name: str
    subjects: list[Subject]
    # A whole library is too much to run deeply: profiles choose among its variants.
    library: bool = False
    file: Path | None = None
    has_probes: bool = False
    kernel_files: Sequence[PythonCheck] = ()  # their subjects join the others once the settings have their mappings

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's Python files."""
        return tuple(files_used_by(self.file)) if self.file else ()

    @property
    def labels(self) -> dict[str, list[str]]:
        """The type labels of each operation that is not in the catalogue."""
        operations = [each.operation for each in self.subjects if not in_catalogue(each.operation)]
        return {op.name: [each.label for each in op.signatures] for op in operations}


def in_catalogue(operation: Operation) -> bool:
    return CATALOGUE.get(operation.name) is operation


@cache
def _builtin() -> Target:
    # The built-in kernels are written against this package's API, so they register themselves as a user's might.
    [registered] = entry_points(group="clconform.targets", name="builtin")
    return Target("builtin", list(registered.load()), library=True, has_probes=True)


@cache
def _opencv() -> Target:
    return Target("opencv", opencv_subjects(), library=True)


def _order(found: Subject | PythonCheck) -> tuple[str, ...]:
    return (
        (found.operation.name, found.name, repr(found.types)) if isinstance(found, Subject) else (repr(found.options),)
    )


def _subjects_in(value: object, seen: dict[int, object]) -> Iterator[Subject | PythonCheck]:
    """Looks inside containers and generators, however deep. `seen` keeps objects alive, so that ids stay unique."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, Subject | PythonCheck):
        yield value
    elif isinstance(value, Mapping):
        yield from _subjects_in([*value.keys(), *value.values()], seen)
    elif isinstance(value, Set):
        # Every worker must list the tests in the same order, which a set does not give.
        yield from sorted(_subjects_in(list(value), seen), key=_order)
    elif isinstance(value, list | tuple | deque | ValuesView):
        for each in value:
            yield from _subjects_in(each, seen)
    elif isinstance(value, GeneratorType | map | filter | zip | chain):
        yield from _subjects_in(list(islice(value, _MOST_GENERATED)), seen)
    elif isinstance(value, SimpleNamespace | FunctionType):  # `conformance_tests` keeps them on a function
        yield from _subjects_in(vars(value), seen)


@cache
def _from_file(path: Path) -> Target:
    if not path.is_file():
        raise CannotRun(f"no such target file: {path}")
    values = [value for key, value in vars(load_module(path)).items() if not key.startswith("__")]
    with loading(path):  # a generator runs only now
        found = list(_subjects_in(values, {}))
    if not found:
        raise CannotRun(
            f"{path} defines no Binding, host function or kernel_tests, or container of them, at its top level"
        )
    checks = [each.in_folder(path.parent) for each in found if isinstance(each, PythonCheck)]
    return Target(path.name, [each for each in found if isinstance(each, Subject)], file=path, kernel_files=checks)


def subjects_in_file(path: Path) -> list[Subject]:
    return _from_file(path).subjects


def load_target(settings: Settings) -> Target:
    if spec := settings.kernel_file:
        file = function_file(spec.against or "")
        function = load_function(str(spec.against)) if file else None
        checked = Checked(spec, settings.kernel_source, settings.reference_source)
        return Target(Path(spec.path).name, list(bindings_of(checked, function)), file=file)
    name = settings.target
    if name.lower() in ("builtin", "opencv"):
        return _builtin() if name.lower() == "builtin" else _opencv()
    if name.lower().endswith(".py"):
        target = _from_file(Path(name).absolute())
        mapped = map(PythonCheck.bindings, target.kernel_files, settings.target_mappings)
        return replace(target, subjects=[*target.subjects, *chain.from_iterable(mapped)])
    if name.lower().endswith(".cl"):
        raise CannotRun(f"to test a kernel file, use: clconform check {name}")
    raise unknown("target", name, ["builtin", "opencv", "FILE.py"])
