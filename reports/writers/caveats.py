"""What a verdict does not say: gaps in coverage, and results that passed only with a reservation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from clconform.reports.formats.records import Report, Result
from clconform.reports.writers.text import counted, some_of


@dataclass
class Group:
    """Tests of which the same thing is to be said."""

    text: str
    ids: list[str] = field(default_factory=list)
    elements: int = 0


class Caveats(NamedTuple):
    comparisons: list[Group]
    notes: list[Group]
    narrowing: list[str]
    skipped: list[Group]
    untested: list[Group]
    unchecked: list[Group]
    deviations: list[Group]
    allowances: list[Group]
    reference_allowances: list[Group]
    conflicts: list[Result]


def gather(report: Report) -> Caveats:
    results = report.results
    skipped = [result for result in results if result.status in ("unsupported", "not-offloaded")]
    return Caveats(
        comparisons=_group(results, lambda result: [(result.comparison, 0)] if result.comparison else ()),
        notes=_group(results, lambda result: [(text, 0) for text in result.notes]),
        narrowing=_narrowing(report),
        skipped=_group(skipped, lambda result: [(f"{result.status}: {result.reason}", 0)]),
        untested=_group(results, lambda result: [(text, 0) for text in result.untested]),
        unchecked=_group(results, lambda result: [(result.op, result.unchecked)] if result.unchecked else ()),
        deviations=_group(results, lambda result: [(result.op, result.deviations)] if result.deviations else ()),
        allowances=_group(results, lambda result: result.allowances.items()),
        reference_allowances=_group(results, lambda result: result.reference_allowances.items()),
        conflicts=[result for result in results if result.conflict],
    )


def _group(results: list[Result], remarks: Callable[[Result], Iterable[tuple[str, int]]]) -> list[Group]:
    """`remarks` gives texts, each with a count of elements. The largest group comes first."""
    groups: dict[str, Group] = {}
    for result in results:
        for text, elements in remarks(result):
            if text not in groups:
                groups[text] = Group(text)
            groups[text].ids.append(result.id)
            groups[text].elements += elements
    return sorted(groups.values(), key=lambda group: -len(group.ids))


def comparison_lines(report: Report, limit: int) -> list[str]:
    """What values were compared with, and the notes. Each names its tests, unless it holds for all of them."""
    caveats = gather(report)
    lines = [
        prefix + group.text + (f" ({some_of(group.ids, 3)})" if len(group.ids) < len(report.results) else "")
        for prefix, groups in (("", caveats.comparisons), ("note: ", caveats.notes))
        for group in groups
    ]
    return lines[:limit] + [f"and {len(lines) - limit:,} more in the HTML report"] * (len(lines) > limit)


def _narrowing(report: Report) -> list[str]:
    run, notes = report.run, []
    if not report.complete:
        notes.append("The run did not finish.")
    if report.not_run:
        notes.append(f"{counted(len(report.not_run), 'test')} did not run: {some_of(report.not_run, 12)}.")
    if run.profile != "qualify":
        notes.append(f"The profile was {run.profile}. Only a complete, clean qualify run can qualify a device.")
    elif not run.full_strength:
        notes.append("--examples or --memory-limit was below the profile's own, so the run cannot qualify a device.")
    if run.sampled:
        notes.append("The profile ran some types of each operation, not all.")
    if run.ops:
        notes.append(f"Only these operations were selected: {some_of(run.ops, 40)}.")
    if run.types:
        notes.append(f"Only these types were selected: {some_of(run.types, 40)}.")
    if report.elsewhere:
        where = "left to other shards" if run.shard else "deselected"
        notes.append(f"{counted(len(report.elsewhere), 'test')} {where}.")
    if report.device.kind == "simulator":
        notes.append("A simulator runs small cases only.")
    return notes
