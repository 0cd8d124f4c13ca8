"""The controller's side of a search: it puts the workers' news into the reports."""

from collections.abc import Iterator, Sequence

import msgspec

from clconform.harness.fuzz import news
from clconform.harness.run.recording import Recording
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.fuzz_failures import (
    FUZZ_FAILURES_FILE,
    FUZZ_FAILURES_VERSION,
    FuzzFailures,
    StoredFailure,
)
from clconform.reports.formats.records import Result
from clconform.reports.gate import rules
from clconform.reports.gate.search import joined, usual_part, with_fault


class SearchRecording:
    def __init__(self, recording: Recording, folder: OutFolder, earlier: Sequence[StoredFailure]) -> None:
        self._recording, self._folder = recording, folder
        self._failures = {(each.device, each.id, each.fault): each for each in earlier}
        # One worker may search a test while another is still running its usual cases.
        self._waiting: dict[tuple[str, str], list[news.DeviceNews]] = {}

    def take(self, item: news.DeviceNews) -> None:
        report = self._recording.reports[item.folder]
        match item:
            case news.Figures():
                report.search = joined(report.search, item.search)
            case news.FaultGone():
                if self._failures.pop((item.folder, item.id, item.fault), None):
                    self._store()
            case news.FaultFound() | news.ConflictFound():
                name = item.result.id if isinstance(item, news.FaultFound) else item.id
                if usual := next((each for each in report.results if each.id == name), None):
                    self._amend(usual, item)
                else:
                    self._waiting.setdefault((item.folder, name), []).append(item)

    def usual_cases_ran(self, folder: str, name: str) -> None:
        for item in self._waiting.pop((folder, name), ()):
            self.take(item)

    def stop(self, reason: str) -> None:
        for folder in self._recording.reports:
            self._recording.stop(folder, reason)

    def new_failures(self) -> Iterator[tuple[str, Result]]:
        """Results that the search has turned red, each with its device's folder."""
        for folder, report in self._recording.reports.items():
            for result in (each for each in report.results if each.search):
                entry = self._recording.entry(folder, result.id)
                if rules.change(result, entry) and not rules.change(usual_part(result), entry):
                    yield folder, result

    def _amend(self, result: Result, item: news.FaultFound | news.ConflictFound) -> None:
        if isinstance(item, news.ConflictFound):
            self._recording.amend(
                item.folder, msgspec.structs.replace(result, conflict=result.conflict or item.conflict)
            )
            return
        if result.search and item.fault in result.search.faults:
            return
        self._failures[item.folder, result.id, item.fault] = StoredFailure(
            device=item.folder, id=result.id, fault=item.fault, recipe=item.recipe
        )
        self._store()
        # The failure that is shown is the first that turns the gate red.
        entry = self._recording.entry(item.folder, result.id)
        is_new = entry is None or item.fault not in entry.search
        show = result.failure is None or (is_new and rules.change(result, entry) is None)
        self._recording.amend(item.folder, with_fault(result, item.fault, item.result, show))

    def _store(self) -> None:
        failures = list(self._failures.values())
        record = FuzzFailures(format="clconform-fuzz-failures", version=FUZZ_FAILURES_VERSION, failures=failures)
        self._folder.write(FUZZ_FAILURES_FILE, msgspec.json.encode(record) + b"\n")
