"""The text that ends a run."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from clconform.reports.formats.records import GateChange, Report, Result
from clconform.reports.gate.diff import Difference
from clconform.reports.gate.rules import NEEDS_RENEWAL
from clconform.reports.gate.verdict import describe_counts, findings, verdict
from clconform.reports.writers.caveats import comparison_lines
from clconform.reports.writers.comparison import scope_warning
from clconform.reports.writers.search import search_lines
from clconform.reports.writers.text import counted, printable, some_of, ways_to_rerun

_FINDINGS_SHOWN = 12
_CHANGES_SHOWN = 30


def failure_text(result: Result, folder: str) -> str:
    failure = result.failure
    assert failure
    counts = f" in {failure.failed_cases} of {result.cases} cases" if failure.failed_cases else ""
    counts += f"; {result.cases_not_run:,} more did not run" if result.cases_not_run else ""
    counts = f"; --fuzz found {', '.join(result.search.faults)}" if result.search else counts
    lines = [f"{result.id}: {result.status}: {', '.join(failure.kinds)}{counts}", failure.message]
    if failure.survived_alone is not None:
        lines.append(
            f"found in a {result.build}; it {'also fails' if failure.survived_alone else 'passes'} when built alone"
        )
    if failure.allow:
        options = " ".join(f"--allow {name}" for name in failure.allow)
        lines.append(f"OpenCV's documentation allows this result. To accept it: {options}")
    if failure.case:
        lines.append(ways_to_rerun(result, folder))
    else:
        lines.append(
            f"Many tests failed this way. For this one's own case, run with --op {result.op} --type {result.type}"
        )
    return printable("\n".join(lines))


def _changes(changes: Sequence[GateChange]) -> Iterator[str]:
    for each in changes[:_CHANGES_SHOWN]:
        yield f"  {each.id}: {each.change}" + (f" ({each.detail})" if each.detail else "")
    if len(changes) > _CHANGES_SHOWN:
        yield f"  and {len(changes) - _CHANGES_SHOWN:,} more"


def _findings(report: Report, folder: str) -> Iterator[str]:
    red = None if report.gate is None else {each.id for each in report.gate}
    groups = [(f.cause, [result for result in f.results if red is None or result.id in red]) for f in findings(report)]
    groups = [(cause, results) for cause, results in groups if results]
    for cause, results in groups[:_FINDINGS_SHOWN]:
        yield f"\nFINDING: {cause}"
        yield indent(failure_text(results[0], folder), "  ")
        if others := [result.id for result in results[1:]]:
            yield f"  Likewise {some_of(others, 6)}"
    if len(groups) > _FINDINGS_SHOWN:
        yield f"\n{len(groups) - _FINDINGS_SHOWN} more findings are in {folder}/report.html"


def _by_family(report: Report) -> Iterator[str]:
    families = sorted({result.family for result in report.results})
    width = max([11, *map(len, families)])
    for family in families:
        results = [result for result in report.results if result.family == family]
        yield f"  {family:<{width}}{sum(result.cases for result in results):>9,} cases   {describe_counts(results)}"


def _caveats(report: Report) -> Iterator[str]:
    results = report.results
    yield from (f"  {line}" for line in comparison_lines(report, _FINDINGS_SHOWN))
    for (status, reason), count in Counter((each.status, each.reason) for each in results if each.reason).most_common(
        4
    ):
        yield f"  {count:,} {status}: {reason}"
    if deviations := sum(result.deviations for result in results):
        yield f"  deviation, not a failure: {deviations:,} NaNs became integers other than the recommended 0"
    if unchecked := sum(result.unchecked for result in results):
        elements = sum(result.elements for result in results)
        yield f"  not checked: {unchecked:,} of {elements:,} elements, for which the model accepts any number"
    if not_run := sum(result.cases_not_run for result in results):
        yield f"  {counted(not_run, 'case')} did not run"
    allowed = sum((Counter(result.allowances) for result in results if result.allowances), Counter[str]())
    if allowed:
        counts = ", ".join(f"{name} {count:,}" for name, count in allowed.items())
        yield f"  elements that needed an allowance: {counts}"
    for gap in list(dict.fromkeys(gap for result in results for gap in result.untested))[:12]:
        yield f"  not tested: {gap}"
    if conflicts := [result for result in results if result.conflict]:
        yield f"  REFERENCE CONFLICT, which is not the device's fault, in {some_of([each.id for each in conflicts], 6)}"
        yield indent(conflicts[0].conflict, "    ")


def summary(reports: Sequence[Report], out: str, baseline: str | None = None, details: bool = True) -> str:
    lines: list[str] = []
    for report in reports:
        folder, outcome = f"{out}/{report.device.folder}", verdict(report)
        lines += _findings(report, folder) if details else ()
        lines += ["", f"{outcome.word.upper()} on {report.device.title}: {outcome.detail}"]
        lines += [
            *_by_family(report),
            *(f"  {line}" for line in search_lines(report)),
            *_caveats(report),
            *_changes(report.gate or ()),
        ]
        if baseline and any(each.change in NEEDS_RENEWAL for each in report.gate or ()):
            lines.append(f"  To accept this run: {shlex.join(['clconform', 'baseline', out, '-o', baseline])}")
    if warning := scope_warning(reports):
        lines += ["", warning]
    if reports:
        lines += ["", f"Report: {out}/index.html"]
    return printable("\n".join(lines))


def difference_text(difference: Difference) -> str:
    lines = [f"old: {difference.old.device.title}", f"new: {difference.new.device.title}"]
    lines.append(f"{difference.compared:,} tests in both")
    for title, changes in (
        ("regressions", difference.regressions),
        ("fixes", difference.fixes),
        ("accuracy drift", difference.drift),
    ):
        lines += [f"{title}: {len(changes):,}", *_changes(changes)]
    return printable("\n".join(lines))
