"""How what a search found goes together with the results of the usual cases."""

from collections import Counter

from msgspec import structs

from clconform.reports.formats.records import Result, Search, SearchFaults

_SPREADS = ("operations", "types", "sizes", "alignments", "work_groups")


def usual_part(result: Result) -> Result:
    """The result as it was before the search, in all that a baseline records."""
    if result.search is None or result.failure is None:
        return result
    kinds = result.search.usual_kinds
    failure = structs.replace(result.failure, kinds=kinds) if kinds else None
    return structs.replace(result, status=result.search.usual_status, failure=failure, search=None)


def with_fault(result: Result, fault: str, found: Result, show: bool) -> Result:
    """With `show`, the search's failure takes the place of the one that the result had."""
    before = result.search or SearchFaults(
        faults=[], usual_status=result.status, usual_kinds=result.failure.kinds if result.failure else []
    )
    search = structs.replace(before, faults=sorted({*before.faults, fault}))
    shown = found if show else result
    return structs.replace(result, search=search, status=shown.status, failure=shown.failure)


def joined(one: Search | None, other: Search) -> Search:
    one = one or Search()
    spreads = {name: dict(Counter(getattr(one, name)) + Counter(getattr(other, name))) for name in _SPREADS}
    return Search(cases=one.cases + other.cases, seconds=round(one.seconds + other.seconds, 3), **spreads)
