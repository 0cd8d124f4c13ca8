"""Collects one pytest item for each test and device, and runs it. This is the part that workers have."""

import re
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import msgspec
import pytest

from clconform.harness.devices.discovery import Found
from clconform.harness.engine.examiner import Examiner
from clconform.harness.engine.plan import (
    NOTHING_SELECTED,
    Test,
    in_shard,
    plan,
    require_known_names,
    require_unique,
)
from clconform.harness.engine.recording import expectations
from clconform.harness.engine.selection import find_allowances
from clconform.harness.engine.settings import Settings
from clconform.harness.engine.survey import Survey
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.target import Target, load_target
from clconform.reference.catalogue import FAMILIES
from clconform.reports import gate
from clconform.reports.errors import CannotRun
from clconform.reports.records import Result
from clconform.reports.writers.terminal import failure_text

OWN_TARGET = "pytest"  # what a report calls the bindings in a user's own suite
_NODE_ID = re.compile(r"::(?P<id>[^:\[\]]+)\[(?P<own>own )?(?P<folder>[a-z0-9-]+)\]$")


def parse_node_ids(node_ids: Iterable[str], folders: Iterable[str]) -> tuple[list[tuple[str, str]], bool]:
    """The (device folder, test id) of each conformance item, and whether any is from a user's own suite."""
    known = set(folders)
    matches = [match for name in node_ids if (match := _NODE_ID.search(name)) and match["folder"] in known]
    return [(match["folder"], match["id"]) for match in matches], any(match["own"] for match in matches)


class Item(pytest.Item):
    """It never raises: `Collection` sets its outcome, and sends `message` to the controller."""

    def __init__(
        self, *, work: Callable[["Item"], None], key: tuple[str, str] = ("", ""), unit: str = "", **node: Any
    ) -> None:
        super().__init__(**node)
        self._work, self.key, self.unit = work, key, unit
        self.message: dict[str, str] = {}
        self.outcome, self.text = "passed", ""

    def runtest(self) -> None:
        try:
            self._work(self)
        except Exception as error:
            # A fault in clconform is no verdict on the kernel either.
            problem = str(error) if isinstance(error, CannotRun) else f"internal error\n{traceback.format_exc()}"
            self.message = {"folder": self.key[0], "error": problem}
            self.outcome, self.text = "failed", f"clconform could not run this: {problem}"

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class Suite(pytest.Collector):
    def __init__(self, *, make_items: Callable[["Suite"], list[Item]], **node: Any) -> None:
        super().__init__(**node)
        self._make_items = make_items

    def collect(self) -> list[Item]:
        return self._make_items(self)


class Collection:
    def __init__(
        self,
        settings: Settings,
        survey: Callable[[], Survey],
        done: Callable[[], Iterable[tuple[str, str]]],
        opencv: OpenCVProcess | None = None,
    ) -> None:
        self._settings, self._survey, self._done = settings, survey, done
        self._opencv = opencv or OpenCVProcess()
        self._examiner = Examiner(settings, self._opencv)
        self.elsewhere: list[tuple[str, str]] = []
        self._own_labels: dict[str, list[str]] = {}
        self._ids: list[str] = []
        self._suites: list[Suite] = []
        self._problem = ""
        self._target_name = ""
        self._expected: dict[str, gate.Expected] | None = None

    @cached_property
    def _target(self) -> Target:
        return load_target(self._settings)

    @cached_property
    def _target_tests(self) -> list[Test]:
        return self._plan(self._target)

    def _plan(self, target: Target) -> list[Test]:
        self._own_labels |= target.labels
        return plan(target, self._settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> Suite | None:
        marks = vars(obj) if type(obj).__name__ == "function" else {}
        if not marks.keys() & {"clconform_family", "clconform_bindings"}:
            return None
        self._suites.append(Suite.from_parent(collector, name=name, make_items=lambda suite: self._items(suite, marks)))
        return self._suites[-1]

    def _items(self, suite: Suite, marks: dict[str, Any]) -> list[Item]:
        try:
            if family := marks.get("clconform_family"):
                tests = [test for test in self._target_tests if _suite_of(test) == family]
                origin, prefix = self._settings.target, ""
            else:
                self._target_name = OWN_TARGET
                tests = self._plan(Target(OWN_TARGET, marks["clconform_bindings"]))
                origin, prefix = str(suite.path), "own "
            self._ids += [test.id for test in tests]
            return [
                self._item(suite, test, found, origin, prefix) for found in self._survey().devices for test in tests
            ]
        except CannotRun as error:
            self._problem = self._problem or str(error)
            return []

    def _item(self, suite: Suite, test: Test, found: Found, origin: str, prefix: str) -> Item:
        folder = found.record.folder
        return Item.from_parent(
            suite,
            name=f"{test.id}[{prefix}{folder}]",
            work=lambda item: self._run(item, test, found, origin),
            key=(folder, test.id),
            unit=test.unit,
        )

    def _run(self, item: Item, test: Test, found: Found, origin: str) -> None:
        folder, expected = found.record.folder, self._expected
        entry = expected[folder].entries.get(test.id.lower()) if expected else None
        result = self._examiner.examine(test, found, origin, lambda each: gate.change(each, entry) is None)
        item.message = {"folder": folder, "result": msgspec.json.encode(result).decode()}
        item.outcome, item.text = _outcome(result, entry, f"{self._settings.out}/{folder}")

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        ours = [item for item in items if isinstance(item, Item)]
        if ours and (shard := self._settings.shard):
            units = {test.unit for test in in_shard(self._target_tests, shard)}
            items[:] = [item for item in ours if item.unit in units]
        yield  # to -k and the like
        kept = set(items)
        self.elsewhere = [item.key for item in ours if item not in kept]
        try:
            done = self._check_plan(ours) if self._suites else set()
            items[:] = [item for item in items if not (isinstance(item, Item) and item.key in done)]
        except CannotRun as error:
            # One item carries the problem to the controller, which a worker has no other way to reach.
            items[:] = [item for item in items if not isinstance(item, Item)]
            items.append(Item.from_parent(self._suites[0], name="setup", work=partial(_refuse, error)))
        if config.getoption("loadgroup", False):
            marks: dict[str, pytest.MarkDecorator] = {}
            for item in ours:
                group = f"{item.key[0]}-{item.unit}"
                item.add_marker(marks.get(group) or marks.setdefault(group, pytest.mark.xdist_group(group)))

    def _check_plan(self, ours: Sequence[Item]) -> set[tuple[str, str]]:
        """Raises whatever stops the whole run. Returns the tests that an earlier run has finished."""
        if self._problem:
            raise CannotRun(self._problem)
        require_known_names(self._settings, self._own_labels)
        find_allowances(self._settings.allow)
        require_unique(self._ids)
        if not ours:
            raise CannotRun(NOTHING_SELECTED)
        self._expected = expectations(self._settings, self._survey(), self._target_name or self._target.name)
        return set(self._done())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, Item) and call.when == "call" and call.excinfo is None:
            vars(report)["clconform"], item.message = item.message, {}
            if item.outcome == "failed":
                report.outcome, report.longrepr = "failed", item.text
            elif item.outcome != "passed":
                report.outcome, report.longrepr = "skipped", (str(item.path), 1, item.text)
                if item.outcome == "known":
                    report.wasxfail = item.text
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._examiner.close()
        self._opencv.close()
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["clconform"] = self.elsewhere


def _refuse(error: CannotRun, item: Item) -> None:
    raise error


def _suite_of(test: Test) -> str:
    family = test.variant.operation.family
    return family if family in FAMILIES else "custom"


def _outcome(result: Result, entry: gate.Entry | None, folder: str) -> tuple[str, str]:
    if change := gate.change(result, entry):
        heading = f"{change.change}: {change.detail}\n" if entry else ""
        return "failed", heading + (failure_text(result, folder) if result.failure else "")
    if result.failure:
        return "known", f"in the baseline: {result.failure.cause}"
    return ("passed", "") if result.status == "pass" else ("skipped", f"{result.status}: {result.reason}")
