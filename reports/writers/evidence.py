"""What the page shows of each finding, and the files that it links to."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from clconform.reports.formats.names import case_file, reproducer_file
from clconform.reports.formats.records import Report, Result
from clconform.reports.gate.verdict import Finding, findings

if TYPE_CHECKING:
    from clconform.reports.writers.pattern_map import PatternMap
    from clconform.reports.writers.pictures import Pictures

FINDINGS_SHOWN = 500
FINDINGS_PICTURED = 40


class Link(NamedTuple):
    label: str
    path: str  # from the device's folder


class ShownFinding(NamedTuple):
    finding: Finding
    known: bool  # the baseline expects all of it
    pictures: "Pictures | str" = ""  # or why there are none
    this_case: "PatternMap | str" = ""
    larger_case: "PatternMap | str" = ""


def links(report: Report, exists: Callable[[str], bool]) -> dict[str, list[Link]]:
    """By test id. `exists` is asked about each path."""
    return {
        result.id: [
            link
            for link in (Link("Reproducer", reproducer_file(result)), Link("Saved case", case_file(result)))
            if exists(link.path)
        ]
        for result in report.results
        if result.failure and result.failure.case
    }


def in_order(report: Report) -> list[ShownFinding]:
    """New findings come before those that the baseline expects, and so does a finding's new failure."""
    changed = {change.id for change in report.gate or ()}
    shown = []
    for cause, results in findings(report):
        new_first = sorted(results, key=lambda result: result.id not in changed)
        known = report.gate is not None and new_first[0].id not in changed
        shown.append(ShownFinding(Finding(cause, new_first), known))
    shown.sort(key=lambda each: each.known)
    pictured = [_with_pictures(each, each.finding.results[0]) for each in shown[:FINDINGS_PICTURED]]
    return pictured + shown[FINDINGS_PICTURED:]


def _with_pictures(shown: ShownFinding, result: Result) -> ShownFinding:
    failure = result.failure
    if not failure or not failure.case:
        return shown
    from clconform.reports.writers import pattern_map, pictures  # only a failure is worth importing NumPy for

    drawn = pictures.draw(failure)
    whole = None if isinstance(drawn, str) else drawn.whole
    this_case, larger_case = (pattern_map.draw(each) if each else "" for each in (whole, failure.pattern))
    return shown._replace(pictures=drawn, this_case=this_case, larger_case=larger_case)
