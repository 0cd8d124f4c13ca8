"""Reads reports and saved cases. They are data: nothing in them is ever run as Python."""

import os
from pathlib import Path
from typing import TypeVar

import msgspec

from clconform.reports.errors import CannotRun
from clconform.reports.records import FORMAT_VERSION, Report, Result, SavedCase

REPORT_FILE = "report.json"
JOURNAL_FILE = "journal.jsonl"  # results since report.json was last written, one to a line
MAX_FILE_BYTES = 2**30
T = TypeVar("T")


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


def _load(path: Path, kind: type[T], format_name: str) -> T:
    text = read_text(path)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != format_name:
            raise CannotRun(
                f"{path} is not a {format_name} file" + (f" but a {header.format}" if header.format else "")
            )
        if header.version != FORMAT_VERSION:
            raise CannotRun(f"{path} has format version {header.version}; this clconform reads {FORMAT_VERSION}")
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotRun(f"{path} is damaged: {error}") from None


def load_case(path: Path) -> SavedCase:
    return _load(path, SavedCase, "clconform-case")


def load_report(path: Path) -> Report:
    report = _load(path, Report, "clconform-report")
    journal = path.with_name(JOURNAL_FILE)
    if not report.complete and path.name == REPORT_FILE and journal.exists():
        # What follows the last newline was cut short by whatever ended the run.
        lines = read_text(journal).split("\n")[:-1]
        try:
            later = [msgspec.json.decode(line, type=Result) for line in lines if line.strip()]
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
