"""Reads reports and saved cases. They are data: nothing in them is ever run as Python."""

import os
from pathlib import Path

import msgspec

from clconform.reports.errors import CannotRun
from clconform.reports.formats import upgrade
from clconform.reports.formats.fuzz_failures import (
    FUZZ_FAILURES_FILE,
    FUZZ_FAILURES_VERSION,
    FuzzFailures,
    StoredFailure,
)
from clconform.reports.formats.records import REPORT_VERSION, Report, Result
from clconform.reports.formats.saved_case import CASE_VERSION, SavedCase

REPORT_FILE = "report.json"
JOURNAL_FILE = "journal.jsonl"  # results since report.json was last written, one to a line
MAX_FILE_BYTES = 2**30


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def require_utf8(*names: str | None) -> None:
    """Names and options are stored in JSON, and sent to workers in it. Python keeps other bytes as surrogates."""
    for name in filter(None, names):
        if any("\udc80" <= character <= "\udcff" for character in name):
            shown = os.fsencode(name).decode(errors="backslashreplace")
            raise CannotRun(f"{shown} is not valid UTF-8, which reports and workers need: rename it")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        if path.exists() and not path.is_file():
            raise CannotRun(f"{path} is not a file")
        if path.stat().st_size > limit:
            raise CannotRun(f"{path} is larger than the limit of {limit >> 20} MiB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CannotRun(f"{path} is not UTF-8 text (byte {error.start}): save it as UTF-8") from error


def _load[T](path: Path, kind: type[T], format_name: str, version: int) -> tuple[T, int]:
    """Also returns the version that the file was written in."""
    text = read_text(path)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != format_name:
            raise CannotRun(
                f"{path} is not a {format_name} file" + (f" but a {header.format}" if header.format else "")
            )
        if not 1 <= header.version <= version:
            raise CannotRun(f"{path} has format version {header.version}; this clconform reads 1 to {version}")
        return _decode(text, kind, header.version), header.version
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotRun(f"{path} is damaged: {error}") from None


def _decode[T](text: str, kind: type[T], version: int) -> T:
    if version == 1 and kind is not FuzzFailures:
        return msgspec.convert(upgrade.from_version_1(msgspec.json.decode(text), kind), kind)
    return msgspec.json.decode(text, type=kind)


def load_case(path: Path) -> SavedCase:
    return _load(path, SavedCase, "clconform-case", CASE_VERSION)[0]


def load_fuzz_failures(out: Path) -> list[StoredFailure]:
    path = out / FUZZ_FAILURES_FILE
    return (
        _load(path, FuzzFailures, "clconform-fuzz-failures", FUZZ_FAILURES_VERSION)[0].failures if path.exists() else []
    )


def load_report(path: Path) -> Report:
    report, version = _load(path, Report, "clconform-report", REPORT_VERSION)
    journal = path.with_name(JOURNAL_FILE)
    if not report.complete and path.name == REPORT_FILE and journal.exists():
        # What follows the last newline was cut short by whatever ended the run.
        lines = read_text(journal).split("\n")[:-1]
        try:
            later = [_decode(line, Result, version) for line in lines if line.strip()]
        except msgspec.DecodeError as error:
            raise CannotRun(f"{journal} is damaged: {error}") from None
        results = {result.id: result for result in (*report.results, *later)}
        report.results = list(results.values())
        report.not_run = [name for name in report.not_run if name not in results]
    if len({result.id for result in report.results}) < len(report.results):
        raise CannotRun(f"{path} is damaged: it has two results with one id")
    return report


def load_reports(path: Path) -> list[Report]:
    """From an `--out` folder, one device's folder, or one report.json."""
    if not path.is_dir():
        return [load_report(path)]
    files = sorted(path.glob(REPORT_FILE)) or sorted(path.glob(f"*/{REPORT_FILE}"), key=lambda file: file.parent.name)
    if not files:
        raise CannotRun(f"{path} holds no {REPORT_FILE}")
    return [load_report(file) for file in files]
