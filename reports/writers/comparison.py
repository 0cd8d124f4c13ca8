"""Sets several devices' reports side by side. A test is compared only between the devices that ran it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from clconform.reports.formats.records import FAILING, Report, Result, Status
from clconform.reports.writers.text import counted, explanation


class Kind(IntEnum):
    """How the devices fared on one test, the most telling first."""

    PASS_AND_FAIL = 0
    FAIL_UNLIKE = 1  # such as a crash on one device and a wrong value on another
    FAIL_ALIKE = 2
    FAIL_ALONE = 3  # no other device ran it
    SUPPORT = 4  # it passes on some devices, and others cannot run it


class Outcome(NamedTuple):
    status: Status
    why: str


@dataclass
class Difference:
    """Tests with the same outcome on each device. None stands for a device that has no result."""

    outcomes: tuple[Outcome | None, ...]
    ids: list[str] = field(default_factory=list)
    other_cases: bool = False  # for some of them, the devices were not given the same cases


class Side(NamedTuple):
    report: Report
    shared: list[Result]  # of the tests that every device has a result for
    not_tested: int  # tests that only other devices have a result for
    failing_elsewhere: int  # of those


class Comparison(NamedTuple):
    tests: int  # on any device
    sides: list[Side]
    settings: dict[str, list[str]]  # those that differ, with each device's value
    families: dict[str, list[list[Result | None]]]  # for each device, its result in each test of the family
    differences: dict[Kind, list[Difference]]

    @property
    def scopes_differ(self) -> bool:
        return bool(self.settings) or any(side.not_tested for side in self.sides)


def compare(reports: Sequence[Report]) -> Comparison:
    rows: dict[str, list[Result | None]] = {}
    for column, report in enumerate(reports):
        for result in report.results:
            rows.setdefault(result.id, [None] * len(reports))[column] = result
    families: dict[str, list[list[Result | None]]] = {}
    groups: dict[tuple[Kind, tuple[Outcome | None, ...]], Difference] = {}
    for name, row in rows.items():
        present = [result for result in row if result]
        for results, each in zip(families.setdefault(present[0].family, [[] for _ in row]), row, strict=True):
            results.append(each)
        if len(reports) > 1 and (kind := _kind(present)) is not None:
            outcomes = tuple(Outcome(each.status, explanation(each)) if each else None for each in row)
            group = groups.setdefault((kind, outcomes), Difference(outcomes))
            group.ids.append(name)
            group.other_cases |= len({result.digest for result in present if result.cases}) > 1
    differences: dict[Kind, list[Difference]] = {}
    for (kind, _), group in sorted(groups.items(), key=lambda item: (item[0][0], -len(item[1].ids))):
        differences.setdefault(kind, []).append(group)
    sides = [_side(report, column, list(rows.values())) for column, report in enumerate(reports)]
    return Comparison(len(rows), sides, _unlike_settings(reports), dict(sorted(families.items())), differences)


def scope_warning(reports: Sequence[Report]) -> str:
    """One line for the summaries in text, if the runs cannot be compared as wholes."""
    if len(reports) < 2 or not (comparison := compare(reports)).scopes_differ:
        return ""
    shared = len(comparison.sides[0].shared)
    unlike = f", and the runs differ in {', '.join(comparison.settings)}" if comparison.settings else ""
    return (
        f"The scopes differ: every device has a result for {shared:,} of {counted(comparison.tests, 'test')}{unlike}."
    )


def _kind(results: list[Result]) -> Kind | None:
    failures = [result for result in results if result.status in FAILING]
    statuses = {result.status for result in results}
    if not failures:
        return Kind.SUPPORT if "pass" in statuses and len(statuses) > 1 else None
    if "pass" in statuses:
        return Kind.PASS_AND_FAIL
    if len(failures) == 1:
        return Kind.FAIL_ALONE
    return Kind.FAIL_ALIKE if len({(each.status, explanation(each)) for each in failures}) == 1 else Kind.FAIL_UNLIKE


def _side(report: Report, column: int, rows: list[list[Result | None]]) -> Side:
    shared = [result for row in rows if all(row) and (result := row[column])]
    lacking = [row for row in rows if not row[column]]
    failing = sum(any(each and each.status in FAILING for each in row) for row in lacking)
    return Side(report, shared, len(lacking), failing)


def _unlike_settings(reports: Sequence[Report]) -> dict[str, list[str]]:
    def settings(report: Report) -> dict[str, str]:
        run = report.run
        return {
            "target": run.target,
            "profile": run.profile,
            "operations": " ".join(sorted(run.ops)) or "all",
            "types": " ".join(sorted(run.types)) or "all",
            "seed": str(run.seed),
            "drawn cases": str(run.examples),
            "case sizes": "small only" if report.device.kind == "simulator" else "all",
            "search time": f"{run.fuzz:g} s",
            "allowances": " ".join(sorted(run.allow)) or "none",
            "build options": " ".join(run.build_options) or "none",
            "baseline": "no" if report.gate is None else "yes",
            "version of clconform": run.versions.get("clconform", ""),
        }

    columns: dict[str, list[str]] = {}
    for report in reports:
        for name, value in settings(report).items():
            columns.setdefault(name, []).append(value)
    return {name: values for name, values in columns.items() if len(set(values)) > 1}
