"""Where one worker leaves a core free, a second process builds the next program while this one's tests run."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.devices.discovery import Found
from clconform.harness.plan.tests import AnyTest, Test
from clconform.harness.probes.runner import runner_for
from clconform.harness.run.worker import Worker

_Key = tuple[str, str]  # a device's folder, and a unit of tests


class _Build(NamedTuple):
    key: _Key
    finished: Future[None]


class BuildAhead:
    """The two sessions of a device take turns. A test's verdict does not depend on which of them it gets."""

    def __init__(self, worker: Worker, tests: Iterable[tuple[AnyTest, Found]]) -> None:
        """The tests are in the order in which they will run. Their bindings are called from another thread."""
        self._worker = worker
        self._waiting: dict[_Key, tuple[Found, list[AnyTest]]] = {}
        for test, found in tests:
            self._waiting.setdefault((found.record.folder, test.unit), (found, []))[1].append(test)
        self._spares: dict[str, DeviceSession] = {}
        self._thread = ThreadPoolExecutor(1)
        self._build: _Build | None = None

    def before(self, test: AnyTest, found: Found) -> None:
        """Hands the worker the session that has built this test's program, if there is one, and starts on the next."""
        self._worker.session(found)  # raises for a device that is lost, on which nothing more is to be built
        folder = found.record.folder
        if self._build and self._build.key == (folder, test.unit):
            # If it went wrong, the worker's own attempt will show why.
            if self._build.finished.exception() is None:
                self._spares[folder] = self._worker.exchange(self._spares[folder])
            self._build = None
        self._waiting.pop((folder, test.unit), None)
        if self._waiting and not self._build:
            self._start(next(iter(self._waiting)))

    def _start(self, key: _Key) -> None:
        found, tests = self._waiting.pop(key)
        if key[0] not in self._spares:
            self._spares[key[0]] = self._worker.new_session(found)
        self._build = _Build(key, self._thread.submit(self._prepare, self._spares[key[0]], tests))

    def _prepare(self, session: DeviceSession, tests: Sequence[AnyTest]) -> None:
        """Preparing any test that the device supports builds the program that they share."""
        for test in tests:
            with suppress(Unsupported):
                if isinstance(test, Test):
                    test.subject.prepare(session, test.variant, test.batch)
                else:
                    runner_for(session, test.probe, test.batch, self._worker.settings.timeout)
                return

    def close(self) -> None:
        for session in self._spares.values():
            session.opencl.abandon()
        self._thread.shutdown()
        for session in self._spares.values():
            session.close()
