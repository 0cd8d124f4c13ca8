"""Says in a few lines what --fuzz tried."""

import re

from clconform.reports.formats.records import Report
from clconform.reports.writers.text import counted, some_of


def search_lines(report: Report, shown: int = 6) -> list[str]:
    if (search := report.search) is None:
        return ["the search ran no case, since no test was passing or in the baseline"] if report.run.fuzz else []

    def listed(counts: dict[str, int], in_order: bool = False) -> str:
        names = sorted(counts, key=_number) if in_order else sorted(counts, key=lambda name: -counts[name])
        return some_of([f"{name}: {counts[name]:,}" for name in names], shown)

    return [
        f"the search ran {counted(search.cases, 'more case')} in {search.seconds:.0f} s of the workers' time",
        f"by operation ({len(search.operations):,}), {listed(search.operations)}",
        f"by type ({len(search.types):,}), {listed(search.types)}",
        f"by longer side, {listed(search.sizes, in_order=True)}",
        f"by alignment of the destination in bytes, {listed(search.alignments, in_order=True)}",
        f"by work-group shape ({len(search.work_groups):,}), {listed(search.work_groups)}",
    ]


def _number(name: str) -> tuple[int, bool]:
    return int(re.sub(r"\D", "", name)[:9] or 0), name.startswith("over")
