"""File names made from users' and drivers' text, and where a result's files go."""

import hashlib
import re

from clconform.reports.formats.records import Result


def safe_name(text: str) -> str:
    """A portable file name. Texts that differ get names that differ."""
    cleaned = re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("-")[:100]
    if cleaned == text and text:
        return text
    return f"{cleaned}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def case_file(result: Result) -> str:
    """Relative to the device's folder."""
    return f"cases/{safe_name(result.id)}.json"


def reproducer_file(result: Result) -> str:
    """Relative to the device's folder."""
    case = result.failure.case if result.failure else None
    return f"cases/{safe_name(result.id)}.{'py' if case and case.opencv_call else 'c'}"
