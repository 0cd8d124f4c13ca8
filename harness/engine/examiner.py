"""What a worker keeps from one test to the next."""

import time
from collections import Counter
from collections.abc import Callable

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import DeviceLost
from clconform.harness.engine.examination import Examination
from clconform.harness.engine.plan import Test
from clconform.harness.engine.settings import Settings
from clconform.harness.engine.station import Station
from clconform.harness.opencv.process import OpenCVProcess
from clconform.reports.errors import CannotRun
from clconform.reports.records import Result

# A driver that dies on one operation has a fault to report. One that dies on all of them is done for.
_DEATHS_IN_A_ROW, _OPERATIONS_IN_A_ROW = 6, 3


class Examiner:
    """One to a worker. It owns the child processes."""

    def __init__(self, settings: Settings, opencv: OpenCVProcess) -> None:
        self._settings = settings
        self._opencv = opencv
        self._stations: dict[str, Station] = {}
        self._lost: dict[str, DeviceLost] = {}
        self._dying: dict[str, list[str]] = {}
        self.causes: Counter[tuple[str, str, bool]] = Counter()  # only the first few of each are shrunk

    def close(self) -> None:
        for station in self._stations.values():
            station.close()

    def examine(self, test: Test, found: Found, origin: str, known: Callable[[Result], bool]) -> Result:
        """`origin` is the --target that replays it. Failures that are `known` are not shrunk."""
        folder, started = found.record.folder, time.perf_counter()
        if folder in self._lost:
            raise self._lost[folder]
        if folder not in self._stations:
            self._stations[folder] = Station(found, self._settings.seed, self._settings.profile != "qualify")
        try:
            station = self._stations[folder]
            result = Examination(self._settings, station, self._opencv, test, origin, known, self.causes).run()
        except DeviceLost as loss:
            self._lost[folder] = loss
            raise
        except MemoryError:
            raise CannotRun(f"out of memory in {test.id}") from None
        result.seconds = round(time.perf_counter() - started, 3)
        if result.status != "unsupported":
            self._watch_for_dying(found, result, known)
        return result

    def _watch_for_dying(self, found: Found, result: Result, known: Callable[[Result], bool]) -> None:
        streak = self._dying.setdefault(found.record.folder, [])
        if result.status not in ("crash", "timeout") or known(result):
            streak.clear()
            return
        streak.append(result.op)
        if len(streak) >= _DEATHS_IN_A_ROW and len(set(streak)) >= _OPERATIONS_IN_A_ROW:
            self._lost[found.record.folder] = DeviceLost(
                f"{found.record.title} keeps dying: {len(streak)} tests in a row crashed or timed out, "
                "so its run was ended early"
            )
