"""How a test module asks for conformance tests."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from clconform.harness.bindings.subject import Subject
from clconform.harness.signatures.python_check import PythonCheck
from clconform.reports.formats.records import PROBE_PREFIX

PLUGIN = "clconform.harness.plugin.hooks"


class Wanted(NamedTuple):
    """The tests that one name in a module stands for: the user's own subjects, or some of the run's target's."""

    subjects: list[Subject]
    has_family: Callable[[str], bool] | None = None
    slow: bool = False  # these start first, or most workers would sit idle at the end
    check: PythonCheck | None = None  # of a kernel file, whose subjects are found with the help of a device


def placeholder(wanted: Wanted) -> Callable[[], None]:
    """The plugin collects this as many tests. Without the plugin it is one that fails, not none that pass."""

    def test() -> None:
        raise RuntimeError(f'enable the plugin: put pytest_plugins = ["{PLUGIN}"] in your top conftest.py')

    vars(test)["clconform"] = wanted
    return test


def _flattened(given: object) -> list[Subject]:
    if isinstance(given, Subject):
        return [given]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return [each for part in (given.values() if isinstance(given, Mapping) else given) for each in _flattened(part)]
    raise TypeError(f"conformance_tests takes bindings and containers of them, not {given!r}")


def conformance_tests(*bindings: Subject | Iterable[Subject] | Mapping[object, Subject]) -> Callable[[], None]:
    """Assign the result to a name that starts with `test_`."""
    if not (listed := _flattened(bindings)):
        raise ValueError("conformance_tests needs at least one binding")
    return placeholder(Wanted(listed))


def family_tests(family: str, slow: bool = False) -> Callable[[], None]:
    """The run's target's tests in one family."""
    return placeholder(Wanted([], family.__eq__, slow))


def probe_tests() -> Callable[[], None]:
    """The probes of OpenCL C's built-ins, if the run's target has them."""
    return placeholder(Wanted([], lambda family: family.startswith(PROBE_PREFIX)))


def other_tests(families: Iterable[str]) -> Callable[[], None]:
    """The run's target's tests in all families but these, and but for the probes."""
    taken = set(families) - {"other"}
    return placeholder(Wanted([], lambda family: family not in taken and not family.startswith(PROBE_PREFIX)))
