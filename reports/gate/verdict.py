"""What a report amounts to: one verdict, and its failures grouped into findings."""

from collections import Counter
from typing import Literal, NamedTuple

from clconform.reports.formats.records import FAILING, PROBE_PREFIX, STATUSES, Report, Result, Status


class Verdict(NamedTuple):
    word: Literal["qualified", "passed", "failed", "incomplete", "nothing ran"]
    detail: str
    exit_status: int


class Finding(NamedTuple):
    """Failures with the same likely cause. The first has the best evidence."""

    cause: str
    results: list[Result]


def count_statuses(results: list[Result]) -> dict[Status, int]:
    counts = Counter(result.status for result in results)
    return {status: counts[status] for status in STATUSES if counts[status]}


def describe_counts(results: list[Result]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in count_statuses(results).items()) or "no results"


def describe_scope(report: Report) -> str:
    run = report.run
    parts = [f"target {run.target}", f"profile {run.profile}", f"seed {run.seed}"]
    parts += [f"{name} {' '.join(values)}" for name, values in (("ops", run.ops), ("types", run.types)) if values]
    if run.fuzz:
        parts.append(f"then a search of {run.fuzz:g} s")
    if run.allow:
        parts.append(f"allowing {' '.join(run.allow)}")
    if run.shard:
        parts.append("shard {}/{}".format(*run.shard))
    elif report.elsewhere:
        parts.append(f"{len(report.elsewhere):,} tests deselected")
    return ", ".join(parts)


def verdict(report: Report) -> Verdict:
    counts = describe_counts(report.results)
    if conflicts := sum(bool(result.conflict) for result in report.results):
        counts += f"; {conflicts:,} with a reference conflict"
    if unreferenced := sum(result.no_reference for result in report.results):
        some = (
            "" if unreferenced == sum(bool(each.cases) for each in report.results) else f"in {unreferenced:,} of them "
        )
        counts += f"; {some}values were compared with no reference"
    red = bool(report.failures if report.gate is None else report.gate)
    if not report.complete:
        why = report.stopped.rstrip(".") or "the run did not finish"
        return Verdict("incomplete", f"{why}; {len(report.not_run):,} not run; {counts}", 2)
    if red:
        against = "" if report.gate is None else f"{len(report.gate):,} changed from the baseline; "
        return Verdict("failed", against + counts, 1)
    if not any(result.cases or result.status in FAILING for result in report.results):
        # A shard's share may happen to be empty or unsupported. The merged report settles that.
        return Verdict("nothing ran", counts, 0 if report.run.shard and report.elsewhere else 2)
    if report.failures:
        return Verdict("passed", f"every failure is in the baseline; {counts}", 0)
    return Verdict("qualified" if _qualifies(report) else "passed", counts, 0)


def _qualifies(report: Report) -> bool:
    run = report.run
    narrowed = run.ops or run.types or run.allow or run.shard or report.elsewhere or not run.full_strength
    # The simulator runs small cases only, and a conflict leaves it open who is right.
    doubtful = report.device.kind == "simulator" or any(result.conflict for result in report.results)
    probed = any(result.op.startswith(PROBE_PREFIX) for result in report.results)  # older reports have no probes
    return run.profile == "qualify" and run.target == "builtin" and probed and not narrowed and not doubtful


def findings(report: Report) -> list[Finding]:
    """The largest group first."""
    groups: dict[str, list[tuple[tuple[bool, ...], Result]]] = {}
    for result in report.results:
        if failure := result.failure:
            case = failure.case
            lacks = not (case and case.probe), not failure.shrunk, case is None, bool(case and case.buffers)
            groups.setdefault(failure.cause, []).append((lacks, result))
    found = [
        Finding(cause, [result for _, result in sorted(entries, key=lambda entry: entry[0])])
        for cause, entries in groups.items()
    ]
    return sorted(found, key=lambda finding: (-len(finding.results), finding.cause))
