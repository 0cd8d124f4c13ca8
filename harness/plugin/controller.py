"""The part of the plugin that finds devices, briefs workers, and writes the reports."""

import os
import signal
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import pytest

from clconform.harness.devices.discovery import Selection
from clconform.harness.fuzz import news
from clconform.harness.fuzz.recording import SearchRecording
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plugin import workers
from clconform.harness.plugin.collection import OWN_TARGET, Collection
from clconform.harness.plugin.items import parse_node_ids, problem_text
from clconform.harness.plugin.signals import Signals
from clconform.harness.run.environment import Environment, find_environment
from clconform.harness.run.recording import Recording
from clconform.harness.run.worker import Worker
from clconform.reports.errors import CannotRun
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.records import Report, Result
from clconform.reports.formats.storage import load_fuzz_failures
from clconform.reports.gate import baseline
from clconform.reports.gate.rules import was_collected
from clconform.reports.gate.verdict import verdict
from clconform.reports.writers.progress import Progress
from clconform.reports.writers.terminal import failure_text, summary
from clconform.reports.writers.text import printable, some_of


class Controller:
    """It does nothing until a conformance test is collected, so other tests are left alone.

    The command line passes the `folder`, which it has already cleared, and a `progress` to show. If it has read a
    kernel file, it also passes the `worker` and the `devices` that it used, which then need not start again.
    """

    def __init__(
        self,
        settings: Settings,
        folder: OutFolder | None = None,
        progress: Progress | None = None,
        worker: Worker | None = None,
        devices: Selection | None = None,
    ) -> None:
        self.settings, self._folder, self._progress = settings, folder, progress
        self.worker, self._devices = worker or Worker(settings), devices
        self.reports: list[Report] = []
        self.errors: dict[str, None] = {}
        self._environment: Environment | CannotRun | None = None
        self._recording: Recording | None = None
        self._begun = False
        self._elsewhere: set[tuple[str, str]] = set()
        self._local_workers: list[int] = []
        self._interrupted = False
        self._signals = Signals()
        self.fuzz_failures = load_fuzz_failures(Path(settings.out)) if settings.fuzz else []
        self._search: SearchRecording | None = None
        self._node_ids: Sequence[str] = ()
        self._lock = threading.Lock()  # the workers' news of a search arrives in other threads

    def environment(self) -> Environment:
        if self._environment is None:
            try:
                self._environment = find_environment(
                    self.settings, self.worker.opencv, self._devices, self.worker.adopt
                )
            except CannotRun as error:
                self._environment = error
        if isinstance(self._environment, CannotRun):
            raise self._environment
        return self._environment

    def done(self) -> list[tuple[str, str]]:
        return self._open(own=False).done() if self.settings.resume else []

    @property
    def exit_status(self) -> int:
        return 2 if self.errors or not self.reports else max(verdict(report).exit_status for report in self.reports)

    def _out(self) -> OutFolder:
        if self._folder is None:
            self._folder = OutFolder(Path(self.settings.out))
            self._folder.set_aside()
        return self._folder

    def _open(self, own: bool) -> Recording:
        if self._recording is None:
            target = load_target(self.settings)
            name, library = (OWN_TARGET, False) if own else (target.name, target.library)
            self._recording = Recording(self._out(), self.settings, self.environment(), name, library)
        return self._recording

    def _begin(self, node_ids: Sequence[str]) -> None:
        if self._begun or not isinstance(self._environment, Environment):
            return
        planned, own = parse_node_ids(node_ids, [found.record.folder for found in self._environment.devices])
        # A shard or a resumed run may have nothing to do, and still owes a report.
        refused = any(name.endswith("::setup") for name in node_ids)
        if not planned and (refused or not (self.settings.shard or self.settings.resume)):
            return
        try:
            self._open(own).begin(planned)
        except CannotRun as error:
            self._give_up(error)
        self._begun, self._node_ids = True, node_ids
        if self.settings.fuzz:
            self._search = SearchRecording(self._open(own), self._out(), self.fuzz_failures)
        if self._progress and self._recording:
            self._progress.begin(list(self._recording.reports.values()), len(planned), self._environment.notes)

    def _give_up(self, error: CannotRun) -> None:
        self.errors[str(error)] = None
        pytest.exit(str(error), returncode=2)

    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config
        if config.getoption("dist", None) == "load":
            config.option.dist = "loadgroup"  # the same for other tests, and a batch is then compiled once

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        local, found, problem, done = bool(node.gateway.spec.popen), None, "", []
        try:
            if local:
                self._local_workers.append(workers.process_id(node))
                found = self.environment()
                self.worker.close()
            else:
                found = workers.remote_environment(node, self.settings)
                self._environment = self._environment or found
            workers.require_alike(self.environment(), found, node)
            done = self.done()
        except CannotRun as error:
            if not local or self.settings.resume:
                self._give_up(error)
            found, problem = None, str(error)
        grouped = self._config.getoption("dist") == "loadgroup"
        workers.brief(node, workers.Briefing(self.settings, found, problem, done, grouped, local, self.fuzz_failures))
        if self.settings.fuzz:
            workers.listen_for_news(node, self.take_news)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._begin(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error and self._search:
            self.errors[f"a worker ended before its search did: {error}"] = None
        self._elsewhere.update(map(tuple, getattr(node, "workeroutput", {}).get("clconform", ())))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not (self._distributed or session.config.option.collectonly):
            self._begin([item.nodeid for item in session.items])
        if self._begun or self._distributed:
            self._signals.catch()

    @property
    def _distributed(self) -> bool:
        return self._config.pluginmanager.has_plugin("dsession")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        message = getattr(report, "clconform", None)
        if message is None:
            # One of our items fails without a message only if its worker was killed.
            names = [report.nodeid, report.nodeid.rpartition("@")[0]]  # pytest-xdist appends the item's group
            is_ours = self._recording and parse_node_ids(names, self._recording.reports)[0]
            if report.failed and (is_ours or self._progress):
                self.errors[report.longreprtext or f"{report.nodeid} failed"] = None
            return
        try:
            if "error" in message:
                self.errors[message["error"]] = None
                self._out()
                if self._recording and message["folder"]:
                    self._recording.stop(message["folder"], message["error"].partition("\n")[0])
            elif self._recording and message:
                result = msgspec.json.decode(message["result"], type=Result)
                with self._lock:
                    self._recording.add(message["folder"], result)
                    if self._search:
                        self._search.usual_cases_ran(message["folder"], result.id)
                if self._progress:
                    self._progress.advance(result)
                message.clear()  # pytest keeps every report to the end
        except CannotRun as error:
            self._give_up(error)

    def take_news(self, message: bytes) -> None:
        with self._lock:
            try:
                item = msgspec.json.decode(message, type=news.News)
                if isinstance(item, news.Stopped):
                    self.errors[f"the search stopped: {item.error}"] = None
                elif self._search:
                    self._search.take(item)
            except Exception as error:  # nothing above this thread would hear of it
                self.errors[problem_text(error)] = None

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_runtestloop")
    def pytest_after_the_search(self) -> Generator[None, object, object]:
        """pytest has already shown these tests as passed. It now hears of what the search found in them."""
        outcome = yield
        for folder, result in self._search.new_failures() if self._search and not self._progress else ():
            name = next(
                (each for each in self._node_ids if parse_node_ids([each], [folder])[0] == [(folder, result.id)]),
                result.id,
            )
            text = failure_text(result, f"{self.settings.out}/{folder}")
            report = pytest.TestReport(name, (name.partition("::")[0], 0, result.id), {}, "failed", text, "call")
            vars(report)["clconform"] = {}
            self._config.hook.pytest_runtest_logreport(report=report)
        return outcome

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self._progress:
            self.errors[report.longreprtext] = None

    def pytest_internalerror(self, excrepr: object) -> None:
        if self._progress:
            self.errors[f"internal error:\n{excrepr}"] = None

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True
        for pid in self._local_workers if self._begun or self._progress else ():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)  # or they would first finish their batches

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for plugin in session.config.pluginmanager.get_plugins():
            if isinstance(plugin, Collection):
                self._elsewhere.update(plugin.elsewhere)
        if self._progress:
            self._progress.end()
        with self._lock:
            if self._search and self._interrupted:
                self._search.stop("interrupted")
            self._search = None
        if self._recording and self._begun:
            if self.errors and not any(each.stopped for each in self._recording.reports.values()):
                for folder in self._recording.reports:  # an error that belongs to no one device
                    self._recording.stop(folder, next(iter(self.errors)).partition("\n")[0])
            why = next(iter(self.errors), "interrupted" if self._interrupted else "the run ended early")
            try:
                self.reports = self._recording.finish(self._elsewhere, why.partition("\n")[0])
            except CannotRun as error:
                self.errors[str(error)] = None
        elif self.settings.baseline and not (self.errors or self._progress or session.config.option.collectonly):
            self._require_nothing_missing()
        if self._folder:
            self._folder.close()
        self._signals.release()
        if (self._begun or self.errors) and session.exitstatus in (0, 1, 5):
            session.exitstatus = max(self.exit_status, 1 if session.exitstatus == 1 else 0)

    def _require_nothing_missing(self) -> None:
        """No conformance test ran. With a baseline, that is right only if pytest was asked to leave them out."""
        settings, left_out = self.settings, {name.lower() for _, name in self._elsewhere}
        try:
            sections = baseline.parse(settings.baseline_text, str(settings.baseline)).sections
            missing = {
                entry.id
                for section in sections
                for name, entry in section.entries.items()
                if name not in left_out and was_collected(entry.file, settings.paths, settings.ignored)
            }
            if missing:
                self._out()
                raise CannotRun(f"no conformance test ran, but the baseline lists {some_of(sorted(missing), 6)}")
        except CannotRun as error:
            self.errors[str(error)] = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.reports or self.errors:
            terminalreporter.section("clconform")
            text = summary(self.reports, self.settings.out, self.settings.baseline, details=False)
            notes = self._environment.notes if isinstance(self._environment, Environment) else []
            terminalreporter.write_line(printable("\n".join([*notes, *filter(None, [text]), *self.errors])))
