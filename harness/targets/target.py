"""Turns `--target` into the code to test."""

import hashlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clconform.harness.engine.selection import unknown
from clconform.harness.engine.settings import Settings
from clconform.harness.opencv.target import opencv_subjects
from clconform.harness.targets.binding import Binding, Subject
from clconform.harness.targets.convention import convention_bindings
from clconform.reference.catalogue import CATALOGUE
from clconform.reports.errors import CannotRun


@dataclass(frozen=True)
class Target:
    name: str
    subjects: list[Subject]
    # A whole library is too much to run deeply: profiles choose among its variants.
    library: bool = False
    files: tuple[Path, ...] = ()  # the user's Python files

    @property
    def labels(self) -> dict[str, list[str]]:
        """The type labels of each operation that is not in the catalogue."""
        operations = [subject.operation for subject in self.subjects]
        return {op.name: [each.label for each in op.signatures] for op in operations if op.name not in CATALOGUE}


@cache
def _builtin() -> Target:
    from clconform.kernels.bindings import BINDINGS  # which is written against this package's API

    return Target("builtin", list(BINDINGS), library=True)


@cache
def _opencv() -> Target:
    return Target("opencv", opencv_subjects(), library=True)


def _flattened(values: Iterable[object]) -> list[Subject]:
    listed = (each for value in values for each in (value if isinstance(value, list | tuple) else [value]))
    return list(dict.fromkeys(each for each in listed if isinstance(each, Binding)))


@cache
def _from_file(path: Path) -> Target:
    if not path.is_file():
        raise CannotRun(f"no such target file: {path}")
    name = "clconform_target_" + hashlib.sha256(bytes(path)).hexdigest()[:8]
    spec = importlib.util.spec_from_loader(name, loader=None, origin=str(path))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # last, so that the user's neighbouring files shadow no library
    imported = set(sys.modules)
    try:
        # Compiled afresh: cached bytecode can miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except CannotRun:
        raise
    except Exception as error:
        raise CannotRun(f"{path} failed to load:\n{''.join(traceback.format_exception(error)[2:])}") from None
    values = list(vars(module).values())
    subjects = _flattened(values + [getattr(value, "clconform_bindings", None) for value in values])
    if not subjects:
        raise CannotRun(f"{path} defines no Binding, or list of them, at its top level")
    origins = [getattr(sys.modules[each], "__file__", None) for each in sorted(sys.modules.keys() - imported)]
    neighbours = [Path(origin) for origin in origins if origin and Path(origin).parent == path.parent]
    return Target(path.name, subjects, files=(path, *neighbours))


def load_target(settings: Settings) -> Target:
    if spec := settings.kernel_file:
        return Target(Path(spec.path).name, list(convention_bindings(spec, settings.kernel_source, settings.ops)))
    name = settings.target
    if name.lower() in ("builtin", "opencv"):
        return _builtin() if name.lower() == "builtin" else _opencv()
    if name.lower().endswith(".py"):
        return _from_file(Path(name).absolute())
    if name.lower().endswith(".cl"):
        raise CannotRun(f"to test a kernel file, use: clconform check {name} --op NAME --type TYPE")
    raise unknown("target", name, ["builtin", "opencv", "FILE.py"])
