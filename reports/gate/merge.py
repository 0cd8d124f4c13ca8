"""Joins shards, and runs on different devices, into one set of reports."""

from collections.abc import Sequence
from functools import reduce

from msgspec import structs

from clconform.reports.errors import CannotRun
from clconform.reports.formats.names import safe_name
from clconform.reports.formats.records import Report
from clconform.reports.gate.causes import name_causes
from clconform.reports.gate.search import joined


def mismatch(one: Report, other: Report) -> str:
    """Why two reports are not parts of one run on one device and driver, if they are not."""
    fields = [("run", name) for name in one.run.__struct_fields__ if name not in ("shard", "started")]
    fields += [("device", name) for name in ("name", "driver_version", "library_sha256", "environment")]
    for part, name in fields:
        first, second = (getattr(getattr(report, part), name) for report in (one, other))
        if first != second:
            what = name.replace("_", " ") if part == "run" else f"driver ({name.replace('_', ' ')})"
            return f"the {what} differs: {first} and {second}"
    return ""


def _join(shards: list[Report]) -> Report:
    first = shards[0]
    title = first.device.title
    count = first.run.shard[1] if first.run.shard else 1
    given = sorted(report.run.shard or (1, 1) for report in shards)
    if given != [(index, count) for index in range(1, count + 1)]:
        listed = ", ".join(f"{index}/{of}" for index, of in given)
        raise CannotRun(f"{title} needs each of shards 1 to {count} once, but has {listed}")
    for report in shards:
        if problem := mismatch(first, report):
            raise CannotRun(f"the shards for {title} are not from one run: {problem}")
        if not report.complete:
            raise CannotRun(f"a report for {title} is incomplete: finish it with --resume")
        if (report.gate is None) != (first.gate is None):
            raise CannotRun(f"only some shards for {title} ran with a baseline")
    results = [result for report in shards for result in report.results]
    ids = {result.id for result in results}
    if len(ids) < len(results) or (count > 1 and any(not ids.issuperset(report.elsewhere) for report in shards)):
        raise CannotRun(f"the shards for {title} do not divide one plan between them")
    name_causes(results)
    changes = {each.id: each for report in shards for each in report.gate or ()}
    return structs.replace(
        first,
        run=structs.replace(first.run, shard=None, started=min(report.run.started for report in shards)),
        results=results,
        search=reduce(joined, (report.search for report in shards if report.search), None),
        elsewhere=[name for name in first.elsewhere if name not in ids],
        allowance_reasons={name: why for report in shards for name, why in report.allowance_reasons.items()},
        gate=None if first.gate is None else [changes[name] for name in sorted(changes)],
    )


def merge(reports: Sequence[Report]) -> list[Report]:
    groups: dict[object, list[Report]] = {}
    for report in reports:
        # Shards must agree on their driver. Whole runs with different drivers are set side by side.
        driver = None if report.run.shard else (report.device.library_sha256, repr(report.device.environment))
        groups.setdefault((report.device.folder, driver), []).append(report)
    merged = [_join(shards) for shards in groups.values()]
    taken: set[str] = set()
    for report in merged:
        folder = safe_name(report.device.folder)
        while folder in taken:
            folder += "-2"
        taken.add(folder)
        report.device = structs.replace(report.device, folder=folder)
    return merged
