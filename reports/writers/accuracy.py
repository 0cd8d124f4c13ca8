"""Each operation's worst error, for each kind of result."""

from typing import Literal, NamedTuple

from clconform.reports.formats.records import FAILING, ErrorUnit, Result
from clconform.reports.writers.text import is_probe

HEADINGS: dict[ErrorUnit, str] = {
    "integer": "Integer results, in steps",
    "half": "Half results, in ULP",
    "float": "Float results, in ULP",
    "double": "Double results, in ULP",
    "bound": "In multiples of an absolute bound",
    "": "Unit not recorded",
}


class Worst(NamedTuple):
    """The result with the largest error among the failures, or if there is none, among the passes."""

    result: Result

    @property
    def standing(self) -> Literal["failed", "measured", "excused", "within"]:
        """Only the status says whether a test failed: its largest error need not be at a wrong element."""
        if self.result.status in FAILING:
            return "failed"
        return "measured" if self.result.no_bound else "excused" if self.is_over else "within"

    @property
    def is_over(self) -> bool:
        return not self.result.no_bound and self.result.worst_error > self.result.allowed_error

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
    for result in sorted(filter(_has_error, results), key=_gravity):
        groups.setdefault(is_probe(result), {}).setdefault(result.op, {})[result.error_unit] = Worst(result)
    found = []
    for of_probes, rows in sorted(groups.items()):
        units = [unit for unit in HEADINGS if any(unit in row for row in rows.values())]
        failed = {op for op, row in rows.items() if any(worst.standing == "failed" for worst in row.values())}
        order = [*sorted(failed), *sorted(rows.keys() - failed)]
        found.append(AccuracyTable(of_probes, units, {op: rows[op] for op in order}))
    return found


def _has_error(result: Result) -> bool:
    """A wrong NaN has no distance, but must not leave its operation green. Exact built-ins are not measured at all."""
    is_measured = result.error_unit or not is_probe(result)
    return bool(result.worst_error or (is_measured and result.failure and result.failure.wrong_elements))


def _gravity(result: Result) -> tuple[bool, bool, float]:
    return result.status in FAILING, Worst(result).is_over, result.worst_error
