"""What a worker keeps from one test to the next: its child processes, and what it has seen fail."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.checking.assignment import Assignment, Origin
from clconform.harness.checking.run_probe import Prober
from clconform.harness.devices.child import Child
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import DeviceLost
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import AnyTest, Test, plan_with_probes
from clconform.harness.run.heap import keep_freed_memory
from clconform.harness.run.run_test import run_test
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Result
from clconform.reports.gate.entries import Entry

# A driver that dies on one operation has a fault to report. One that dies on all of them is done for.
_DEATHS_IN_A_ROW, _OPERATIONS_IN_A_ROW = 6, 3


class Worker:
    def __init__(self, settings: Settings, opencv: OpenCVProcess | None = None) -> None:
        self.settings = settings
        self.opencv = opencv or OpenCVProcess()
        self.seen: Counter[object] = Counter()  # failures by cause, since only the first few of each are shrunk
        self._sessions: dict[str, DeviceSession] = {}
        self._lost: dict[str, DeviceLost] = {}
        self._dying: dict[str, list[str]] = {}

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()
        self.opencv.close()

    def session(self, found: Found) -> DeviceSession:
        folder = found.record.folder
        if folder in self._lost:
            raise self._lost[folder]
        if folder not in self._sessions:
            self._sessions[folder] = self.new_session(found)
        return self._sessions[folder]

    def new_session(self, found: Found) -> DeviceSession:
        keep_freed_memory(self.settings.memory_limit * 2**20)
        return DeviceSession(found, use_caches=self.settings.profile != "qualify")

    def exchange(self, session: DeviceSession) -> DeviceSession:
        """Uses this session for its device from now on. Returns the one that it replaces, which the caller closes."""
        old = self.session(session.found)
        self._sessions[session.device.folder] = session
        return old

    def adopt(self, found: Found, child: Child) -> None:
        self.session(found).opencl.adopt(child)

    @cached_property
    def planned(self) -> list[AnyTest]:
        """The tests of the settings' target, in all shards. Kernel files must have been mapped first."""
        return plan_with_probes(load_target(self.settings), self.settings)

    def assign(
        self, test: Test, found: Found, origin: Origin, entry: Entry | None = None, devices: Sequence[Found] = ()
    ) -> Assignment:
        return Assignment(test, origin, entry, self.settings, self.session(found), self.opencv, self.seen, devices)

    def run(
        self, test: AnyTest, found: Found, origin: Origin, entry: Entry | None = None, devices: Sequence[Found] = ()
    ) -> Result:
        """`entry` is what the baseline expects. A failure that it knows is not shrunk."""
        started = time.perf_counter()
        try:
            if isinstance(test, Test):
                assignment = self.assign(test, found, origin, entry, devices)
                result = run_test(assignment)
                self._watch_for_dying(found, result, assignment.is_known(result))
            else:  # after each death it is shown that the device can still run a kernel
                result = Prober(self.session(found), self.settings, self.seen).run(test.probe, test.batch)
        except DeviceLost as loss:
            self._lost[found.record.folder] = loss
            raise
        except MemoryError:
            raise CannotRun(f"out of memory in {test.id}") from None
        result.seconds = round(time.perf_counter() - started, 3)
        return result

    def _watch_for_dying(self, found: Found, result: Result, known: bool) -> None:
        if result.status == "unsupported":
            return
        streak = self._dying.setdefault(found.record.folder, [])
        if result.status not in ("crash", "timeout") or known:
            streak.clear()
            return
        streak.append(result.op)
        if len(streak) >= _DEATHS_IN_A_ROW and len(set(streak)) >= _OPERATIONS_IN_A_ROW:
            self._lost[found.record.folder] = DeviceLost(
                f"{found.record.title} keeps dying: {len(streak)} tests in a row crashed or timed out, "
                "so its run was ended early"
            )
