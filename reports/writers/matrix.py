"""Results arranged by operation and type."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from clconform.reports.formats.records import FAILING, Result
from clconform.reports.gate.verdict import Finding
from clconform.reports.writers.text import clip, error_size, explanation, printable

MAX_NOTE = 200
ERROR_COLUMNS = ("Integer", "16F", "32F", "64F")


class Row(NamedTuple):
    op: str
    family: str
    cells: dict[str, list[Result]]  # by the type of the first source


class ResultMatrix(NamedTuple):
    depths: dict[str, list[str]]  # the types of each depth
    types: list[str]
    rows: list[Row]


def arrange(results: list[Result]) -> ResultMatrix:
    rows: dict[tuple[str, str], Row] = {}
    for result in results:
        key = result.family, result.op
        if key not in rows:
            rows[key] = Row(result.op, result.family, {})
        rows[key].cells.setdefault(result.type.partition("-")[0], []).append(result)
    depths: dict[str, list[str]] = {}
    for name in sorted({name for row in rows.values() for name in row.cells}, key=_type_order):
        depths.setdefault(name.partition("C")[0], []).append(name)
    return ResultMatrix(
        depths,
        [name for names in depths.values() for name in names],
        [rows[key] for key in sorted(rows)],
    )


def _type_order(name: str) -> tuple[bool, int, bool, str]:
    """Integers before floats, then by size, with unsigned before signed."""
    depth = name.partition("C")[0]
    return depth.endswith("F"), int(re.sub(r"\D", "", depth)[:9] or 0), depth.endswith("S"), name


def state(results: Iterable[Result]) -> str:
    """The gravest status of several. Passes beside tests that did not run are `partial`, not a pass."""
    statuses = {result.status for result in results}
    for status in ("crash", "timeout", "build-error", *FAILING):
        if status in statuses:
            return status
    if "pass" in statuses:
        return "pass" if len(statuses) == 1 else "partial"
    return min(statuses)


def worst_errors(matrix: ResultMatrix) -> dict[str, dict[str, Result]]:
    """For each operation that was not exact, its worst result in each of `ERROR_COLUMNS`."""
    worst: dict[str, dict[str, Result]] = {}
    for row in matrix.rows:
        inexact = [result for results in row.cells.values() for result in results if result.worst_error]
        for result in sorted(inexact, key=lambda result: (result.status in FAILING, result.worst_error)):
            floats = re.search(r"(16F|32F|64F)(C\d)?$", result.type)
            worst.setdefault(row.op, {})[floats[1] if floats else "Integer"] = result
    return worst


def script_data(matrix: ResultMatrix, found: list[Finding]) -> dict[str, Any]:
    """What report.js filters and lists. Texts recur a great deal, so tests hold indexes into `texts`."""
    texts: dict[str, int] = {}
    numbers = {result.id: number for number, finding in enumerate(found, 1) for result in finding.results}

    def describe(result: Result, prefix: str) -> list[int]:
        # Most ids are a cell's prefix and one of a few endings. A star stands for the prefix.
        name = f"*{result.id[len(prefix) :]}" if result.id.startswith(prefix) else f" {result.id}"
        errors = f"{error_size(result.worst_error)} / {error_size(result.allowed_error)}" if result.cases else ""
        fields = name, result.status, errors, result.build, explanation(result)
        indexes = [texts.setdefault(field, len(texts)) for field in fields]
        return [*indexes, result.cases, numbers.get(result.id, 0)]

    rows = [
        [[describe(result, f"{row.op}-{name}") for result in row.cells.get(name, ())] for name in matrix.types]
        for row in matrix.rows
    ]
    return {"types": matrix.types, "rows": rows, "texts": [printable(clip(text, MAX_NOTE)) for text in texts]}
