"""Writes a run's files into its folder."""

import msgspec

from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.names import case_file, reproducer_file
from clconform.reports.formats.records import Report, Result
from clconform.reports.formats.storage import JOURNAL_FILE, REPORT_FILE
from clconform.reports.writers import html, junit, markdown, reproducer

SUMMARY_FILES = ("index.html", "summary.md")
DEVICE_FILES = (REPORT_FILE, JOURNAL_FILE, "junit.xml", "report.html")


def _one_result_a_line(report: Report) -> bytes:
    """Still one JSON value, but one that grep and diff can work with."""
    head = msgspec.json.format(msgspec.json.encode(msgspec.structs.replace(report, results=[])), indent=1)
    results = b",\n".join(map(msgspec.json.encode, report.results))
    return head.removesuffix(b"[]\n}") + b"[\n" + results + b"\n]\n}\n"


def write_record(folder: OutFolder, report: Report) -> None:
    """report.json, which takes over from the journal, and the JUnit file."""
    device = report.device.folder
    folder.write(f"{device}/{REPORT_FILE}", _one_result_a_line(report))
    folder.remove(f"{device}/{JOURNAL_FILE}")
    folder.write(f"{device}/junit.xml", junit.render(report))


def write_evidence(folder: OutFolder, report: Report, result: Result) -> None:
    if result.failure and result.failure.case:
        device = report.device
        case = msgspec.json.format(msgspec.json.encode(result.failure.case), indent=1)
        folder.write(f"{device.folder}/{case_file(result)}", case + b"\n")
        if result.failure.case.has_reproducer:
            folder.write(f"{device.folder}/{reproducer_file(result)}", reproducer.render(result, device))


def _write_page(folder: OutFolder, report: Report, among_others: bool) -> None:
    device = report.device.folder
    page = html.render_device(report, lambda path: (folder.root / device / path).is_file(), among_others)
    folder.write(f"{device}/report.html", page)


def write_reports(folder: OutFolder, reports: list[Report]) -> None:
    # The records come first: if the disk fills up, they are what must not be lost.
    for report in reports:
        report.results.sort(key=lambda result: result.id)
        write_record(folder, report)
    for report in reports:
        _write_page(folder, report, among_others=len(reports) > 1)
    folder.write("index.html", html.render_index(reports))
    folder.write("summary.md", markdown.render(reports))
    folder.forget_missing()
