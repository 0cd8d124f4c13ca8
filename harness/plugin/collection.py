"""Collects one pytest item for each test and device, and runs it. This is the part that workers have."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import msgspec
import pytest

from clconform.harness.bindings.subject import Subject
from clconform.harness.checking.assignment import Assignment, Origin
from clconform.harness.devices.discovery import Found
from clconform.harness.plan.selection import find_allowances, require_known_names
from clconform.harness.plan.target import Target, load_target
from clconform.harness.plan.tests import NOTHING_SELECTED, AnyTest, Test, in_shard, plan_with_probes, require_unique
from clconform.harness.plugin.items import Item, Key, Outcome, Suite, item_name
from clconform.harness.plugin.project import origin_of
from clconform.harness.plugin.suite import Wanted
from clconform.harness.run.build_ahead import BuildAhead
from clconform.harness.run.environment import Environment
from clconform.harness.run.recording import expectations
from clconform.harness.run.worker import Worker
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Result
from clconform.reports.gate import rules
from clconform.reports.gate.entries import Entry
from clconform.reports.writers.terminal import failure_text

OWN_TARGET = "pytest"  # what a report calls the bindings in a user's own suite


class Collection:
    def __init__(
        self,
        worker: Worker,
        environment: Callable[[], Environment],
        done: Callable[[], Iterable[Key]],
        spare_core: bool = False,
    ) -> None:
        self._spare_core = spare_core
        self._ahead: BuildAhead | None = None
        self.worker, self.environment, self._done = worker, environment, done
        self.elsewhere: list[Key] = []  # planned, but left to other shards or not asked for
        self._settings = worker.settings
        self._planned: set[Key] = set()
        self._own_labels: dict[str, list[str]] = {}
        self._ids: list[str] = []
        self._suites: list[Suite] = []
        self._problem = ""
        self._has_own = False
        self._expected: dict[str, rules.Section] | None = None
        self._tests: dict[Key, tuple[AnyTest, Found, Origin]] = {}
        self._selected: list[Key] = []
        self._outcomes: dict[Key, Outcome] = {}

    @cached_property
    def _target(self) -> Target:
        return load_target(self._settings)

    @cached_property
    def _target_tests(self) -> list[AnyTest]:
        return self._noted(self._target, self.worker.planned)

    def _noted(self, target: Target, tests: list[AnyTest]) -> list[AnyTest]:
        """Notes that these tests of the target are planned, and returns them."""
        self._own_labels |= target.labels
        devices = self.environment().devices_for(target.library)
        self._planned.update((found.record.folder, test.id) for found in devices for test in tests)
        return tests

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> Suite | None:
        wanted = vars(obj).get("clconform") if type(obj).__name__ == "function" else None
        if not isinstance(wanted, Wanted):
            return None
        self._suites.append(Suite.from_parent(collector, name=name, make_items=partial(self._items, wanted)))
        return self._suites[-1]

    def _items(self, wanted: Wanted, suite: Suite) -> list[Item]:
        if self._problem:
            return []
        questions: Mapping[str, str] = {}
        try:
            if wanted.has_family:
                tests = [test for test in self._target_tests if wanted.has_family(test.family)]
                origin, library = Origin(self._settings.target), self._target.library
            else:
                self._has_own = True
                subjects: Sequence[Subject] = wanted.subjects
                if wanted.check:
                    check = wanted.check.in_folder(suite.path.parent)
                    mapper = check.mapped(self.environment().devices, self.worker.session, self._settings.timeout)
                    subjects, questions = check.bindings(mapper.mappings), mapper.questions
                target = Target(OWN_TARGET, list(subjects))
                tests = self._noted(target, plan_with_probes(target, self._settings))
                origin, library = origin_of(suite.config, suite.path), False
        except CannotRun as error:
            self._problem = str(error)
            return []
        self._ids += [test.id for test in tests]
        devices = self.environment().devices_for(library)
        self._tests |= {(found.record.folder, test.id): (test, found, origin) for found in devices for test in tests}
        unmapped = [
            Item.from_parent(suite, name=name, work=partial(_refuse, CannotRun(text)))
            for name, text in questions.items()
        ]
        return unmapped + [
            Item.from_parent(
                suite,
                name=item_name((found.record.folder, test.id), own=not wanted.has_family),
                work=partial(self._run, test, found, origin),
                key=(found.record.folder, test.id),
                unit=test.unit,
                slow=wanted.slow,
            )
            for found in devices
            for test in tests
        ]

    def _run(self, test: AnyTest, found: Found, origin: Origin, item: Item) -> None:
        folder, entry = found.record.folder, self._entry(item.key)
        self._outcomes[item.key] = "failed"  # unless it gets to its end
        if self._ahead:
            self._ahead.before(test, found)
        result = self.worker.run(test, found, origin, entry, self.environment().devices)
        item.message = {"folder": folder, "result": msgspec.json.encode(result).decode()}
        item.outcome, item.text = _outcome(result, entry, f"{self._settings.out}/{folder}")
        self._outcomes[item.key] = item.outcome

    def _entry(self, key: Key) -> Entry | None:
        return self._expected[key[0]].entries.get(key[1].lower()) if self._expected else None

    def worth_searching(self) -> Iterator[tuple[Assignment, bool]]:
        """The selected tests, but for those seen to be red or skipped. With each, whether it was seen to pass."""
        for key in self._selected:
            (test, found, origin), outcome = self._tests[key], self._outcomes.get(key)
            if isinstance(test, Test) and outcome not in ("failed", "skipped"):
                assignment = self.worker.assign(test, found, origin, self._entry(key), self.environment().devices)
                yield assignment, outcome == "passed"

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        ours = [item for item in items if isinstance(item, Item)]
        if ours and (shard := self._settings.shard):
            units = {test.unit for test in in_shard(self._target_tests, shard)}
            items[:] = [item for item in ours if item.unit in units]
        items.sort(key=lambda item: not (isinstance(item, Item) and item.slow))
        yield  # to -k and the like
        self.elsewhere = sorted(self._planned - {item.key for item in items if isinstance(item, Item)})
        try:
            done = self._check_plan() if self._suites else set()
            self._selected = [item.key for item in items if isinstance(item, Item)]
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

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # A user's bindings need not be safe to call from another thread, so only our own are built ahead.
        if self._spare_core and self._settings.target == "builtin" and not self._has_own:
            keys = [item.key for item in session.items if isinstance(item, Item) and item.key in self._tests]
            self._ahead = BuildAhead(self.worker, [self._tests[key][:2] for key in keys])

    def _check_plan(self) -> set[Key]:
        """Raises whatever stops the whole run. Returns the tests that an earlier run has finished."""
        if self._problem:
            raise CannotRun(self._problem)
        if not self._ids and not self._planned and not (self._settings.ops or self._settings.types):
            return set()  # pytest was asked for other tests of the same modules
        require_known_names(self._settings, self._own_labels, not self._has_own and self._target.has_probes)
        find_allowances(self._settings.allow)
        require_unique(self._ids)
        if not self._ids:
            raise CannotRun(NOTHING_SELECTED)
        name, library = (OWN_TARGET, False) if self._has_own else (self._target.name, self._target.library)
        self._expected = expectations(self._settings, self.environment().devices_for(library), name)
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
        if self._ahead:
            self._ahead.close()
        self.worker.close()
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["clconform"] = self.elsewhere


def _refuse(error: CannotRun, item: Item) -> None:
    raise error


def _outcome(result: Result, entry: Entry | None, folder: str) -> tuple[Outcome, str]:
    if change := rules.change(result, entry):
        heading = f"{change.change}: {change.detail}\n" if entry else ""
        return "failed", heading + (failure_text(result, folder) if result.failure else "")
    if result.failure:
        return "known", f"in the baseline: {result.failure.cause}"
    return ("passed", "") if result.status == "pass" else ("skipped", f"{result.status}: {result.reason}")
