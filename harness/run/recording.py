"""Keeps a run's results on disk as they arrive, and turns them into reports."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from clconform.harness.devices.discovery import Found
from clconform.harness.plan.settings import Settings
from clconform.harness.run.environment import Environment
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES, CPU_GAPS
from clconform.reports.errors import CannotRun
from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.records import REPORT_VERSION, Report, Result, Run
from clconform.reports.formats.storage import JOURNAL_FILE, REPORT_FILE, load_reports
from clconform.reports.gate import baseline, rules
from clconform.reports.gate.causes import name_causes
from clconform.reports.gate.entries import Entry
from clconform.reports.gate.merge import mismatch
from clconform.reports.writers import files

_REASONS = {each.name: each.reason for each in (*DOCUMENTED, *CPU_ALLOWANCES, *CPU_GAPS)}


def expectations(settings: Settings, devices: Sequence[Found], target: str) -> dict[str, rules.Section] | None:
    """What the baseline expects, by device folder."""
    if settings.baseline is None:
        return None
    records = [found.record for found in devices]
    return baseline.parse(settings.baseline_text, settings.baseline).for_run(records, target, bool(settings.devices))


class Recording:
    def __init__(
        self, folder: OutFolder, settings: Settings, environment: Environment, target: str, library: bool
    ) -> None:
        devices = environment.devices_for(library)
        self._folder, self._expected = folder, expectations(settings, devices, target)
        spec = settings.kernel_file
        run = Run(
            target=target,
            profile=settings.profile,
            seed=settings.seed,
            examples=settings.drawn_cases(library),
            fuzz=settings.fuzz,
            ops=settings.ops,
            types=settings.types,
            allow=settings.allow,
            sampled=settings.samples(library),
            memory_limit=settings.memory_limit if settings.profile == "qualify" else 0,
            full_strength=settings.full_strength(library),
            paths=None if library else settings.paths,
            ignored=[] if library else settings.ignored,
            code=environment.code,
            versions=environment.versions,
            build_options=[*(f"-D{each}" for each in spec.defines), *spec.build_options.split()] if spec else [],
            shard=settings.shard,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        self.reports = {
            found.record.folder: Report(
                format="clconform-report",
                version=REPORT_VERSION,
                complete=False,
                device=found.record,
                run=run,
                results=[],
            )
            for found in devices
        }
        if settings.resume and any(folder.root.glob(f"*/{REPORT_FILE}")):
            self._resume()

    def _resume(self) -> None:
        for earlier in load_reports(self._folder.root):
            report = self.reports.get(earlier.device.folder)
            if report is None:
                raise CannotRun(f"cannot resume: {earlier.device.title} is not among this run's devices")
            problem = mismatch(earlier, report)
            if not problem and earlier.device.build_id != report.device.build_id:
                problem = "a library that the driver loads has changed"
            if not problem and earlier.run.shard != report.run.shard:
                problem = "the shard differs"
            if problem:
                raise CannotRun(f"cannot resume: {problem}. Start again without --resume.")
            report.results, report.run = earlier.results, earlier.run

    def done(self) -> list[tuple[str, str]]:
        return [(folder, result.id) for folder, report in self.reports.items() for result in report.results]

    def begin(self, planned: Iterable[tuple[str, str]]) -> None:
        """From here on the folder holds this run's reports, marked incomplete until `finish`."""
        for folder, name in planned:
            self.reports[folder].not_run.append(name)
        for name in (
            *files.SUMMARY_FILES,
            *(f"{d}/{each}" for d in self.reports for each in files.DEVICE_FILES),
        ):
            self._folder.require_free(name)
        for report in self.reports.values():
            files.write_record(self._folder, report)
        self._folder.discard_previous()

    def add(self, folder: str, result: Result) -> None:
        self.reports[folder].results.append(result)
        self._write(folder, result)

    def amend(self, folder: str, result: Result) -> None:
        """It takes the place of the result with the same id."""
        report = self.reports[folder]
        report.results = [result if each.id == result.id else each for each in report.results]
        self._write(folder, result)

    def entry(self, folder: str, name: str) -> Entry | None:
        return self._expected[folder].entries.get(name.lower()) if self._expected else None

    def _write(self, folder: str, result: Result) -> None:
        files.write_evidence(self._folder, self.reports[folder], result)
        self._folder.append(f"{folder}/{JOURNAL_FILE}", msgspec.json.encode(result))

    def stop(self, folder: str, reason: str) -> None:
        self.reports[folder].stopped = self.reports[folder].stopped or reason

    def finish(self, elsewhere: Iterable[tuple[str, str]], interruption: str) -> list[Report]:
        for folder, name in sorted(elsewhere):
            if folder in self.reports:
                self.reports[folder].elsewhere.append(name)
        for folder, report in self.reports.items():
            done = {result.id for result in report.results}
            report.not_run = sorted(set(report.not_run) - done)
            name_causes(report.results)
            report.complete = not report.not_run and not report.stopped
            report.stopped = "" if report.complete else report.stopped or interruption
            used = {name for result in report.results for name in _allowances_named(result)}
            report.allowance_reasons = {name: _REASONS[name] for name in sorted(used)}
            if self._expected is not None:
                report.gate = rules.changes(report, self._expected[folder])
        reports = list(self.reports.values())
        files.write_reports(self._folder, reports)
        return reports


def _allowances_named(result: Result) -> list[str]:
    return [
        *result.allowances,
        *result.reference_allowances,
        *(result.failure.allow if result.failure else ()),
    ]
