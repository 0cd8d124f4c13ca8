"""A bar on a terminal, and plain lines anywhere else."""

import sys
import time
from typing import TYPE_CHECKING

from clconform.reports.formats.records import Report, Result
from clconform.reports.gate.verdict import describe_scope
from clconform.reports.writers.text import counted, printable

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._done = self._failed = self._total = 0
        self._last_line = time.monotonic()

    def begin(self, reports: list[Report], total: int, notes: list[str]) -> None:
        self._total = total
        earlier = sum(len(report.results) for report in reports)
        counts = f"resuming, {total:,} left, {earlier:,} done" if earlier else counted(total, "test")
        for report in reports:
            print(printable(f"device: {report.device.title}. {report.device.note}".strip()))
        for note in notes:
            print(printable(note))
        print(
            f"{counts}: {describe_scope(reports[0])}",
            flush=True,
        )
        if sys.stdout.isatty():
            from rich import progress  # slow to import, and of no use in CI

            columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
            self._bar = progress.Progress(*columns, "{task.description}", transient=True, refresh_per_second=4)
            self._task = self._bar.add_task("", total=total)
            self._bar.start()

    def advance(self, result: Result) -> None:
        self._done += 1
        self._failed += result.failure is not None
        failing = f"{self._failed:,} failing" if self._failed else ""
        if self._bar:
            self._bar.update(self._task, advance=1, description=failing)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"{self._done:,} of {self._total:,} done{', ' if failing else ''}{failing}", flush=True)

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
