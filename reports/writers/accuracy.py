"""Each operation's worst error, for each kind of result."""

from typing import Literal, NamedTuple

from clconform.reports.formats.records import FAILING, ErrorUnit, Result
from clconform.reports.writers.axes import Table, place_of

HEADINGS: dict[ErrorUnit, str] = {
    "integer": "Integer results, in steps",
    "half": "Half results, in ULP",
    "float": "Float results, in ULP",
    "double": "Double results, in ULP",
    "": "Unit not recorded",
}


class Worst(NamedTuple):
    """The result with the largest error among the failures, or if there is none, among the passes."""

    result: Result

    @property
    def standing(self) -> Literal["failed", "excused", "within"]:
        """Only the status says whether a test failed: its largest error need not be at a wrong element."""
        if self.result.status in FAILING:
            return "failed"
        return "excused" if self.is_over else "within"

    @property
    def is_over(self) -> bool:
        return self.result.worst_error > self.result.allowed_error

    @property
    def percent(self) -> int:
        """How much of its bar is filled."""
        allowed = self.result.allowed_error
        return round(100 * self.result.worst_error / allowed) if self.standing == "within" and allowed > 0 else 100


class AccuracyTable(NamedTuple):
    of_probes: bool
    units: list[ErrorUnit]
    rows: dict[str, dict[ErrorUnit, Worst]]  # by operation; those with a failure come first


def tables(results: list[Result]) -> list[AccuracyTable]:
    """An operation that passed with no error at all has no row."""
    groups: dict[bool, dict[str, dict[ErrorUnit, Worst]]] = {}
    inexact = [each for each in results if each.worst_error or (each.failure and each.failure.wrong_elements)]
    for result in sorted(inexact, key=_gravity):
        of_probes = place_of(result.type).table is not Table.PIXELS
        groups.setdefault(of_probes, {}).setdefault(result.op, {})[result.error_unit] = Worst(result)
    found = []
    for of_probes, rows in sorted(groups.items()):
        units = [unit for unit in HEADINGS if any(unit in row for row in rows.values())]
        failed = {op for op, row in rows.items() if any(worst.standing == "failed" for worst in row.values())}
        order = [*sorted(failed), *sorted(rows.keys() - failed)]
        found.append(AccuracyTable(of_probes, units, {op: rows[op] for op in order}))
    return found


def _gravity(result: Result) -> tuple[bool, bool, float]:
    return result.status in FAILING, result.worst_error > result.allowed_error, result.worst_error
