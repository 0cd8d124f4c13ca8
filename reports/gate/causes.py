"""Gives all failures that one fault in a built-in causes the same title, so that they read as one finding."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from clconform.reports.formats.records import Culprit, Result

DENORMALS = "denormals are flushed to zero, although the device reports that it keeps them"
_WIDTHS = (1, 2, 3, 4, 8, 16)
_ELEMENTS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double", "half")
_NAMED = 8
_WIDESPREAD = 3  # if more built-ins than this flush denormals, the device does


def _listed(items: Sequence[str]) -> str:
    *first, last = items if len(items) <= _NAMED else [*items[: _NAMED - 1], f"{len(items) - _NAMED + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last


def _place(type: str) -> tuple[int, int]:
    """Of the element among the elements, and of the width among the widths."""
    match = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", type)
    if not match or match[1] not in _ELEMENTS:
        return len(_ELEMENTS), 0
    return _ELEMENTS.index(match[1]), _WIDTHS.index(int(match[2] or 1))


def _types(types: Collection[str]) -> list[str]:
    """Three or more widths in a row are given by their ends."""
    parts, ordered = [], sorted(types, key=lambda each: (_place(each), each))
    for _, run in groupby(enumerate(ordered), key=lambda each: (_place(each[1])[0], _place(each[1])[1] - each[0])):
        names = [name for _, name in run]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return parts


def title_of(culprits: Sequence[Culprit], tested: Collection[str] = ()) -> str:
    """`tested` has the types on which these built-ins ran."""
    names, types = sorted({each.name for each in culprits}), {each.type for each in culprits}
    first = max(culprits, key=lambda each: each.error)
    if first.way == "denormals" and len(names) > _WIDESPREAD:
        return DENORMALS
    if first.way == "batch":
        return (
            f"a kernel that picks one of many functions is miscompiled, in probes of {_listed(names)} that pass alone"
        )
    parts = _types(types)
    where = f"all {len(types)} types tested" if len(parts) > _NAMED and types == set(tested) else _listed(parts)
    forms = sorted({each.form for each in culprits})
    which = f" ({_listed(forms)})" if all(forms) else ""
    return f"{_listed(names)} on {where}{which}: {DENORMALS if first.way == 'denormals' else first.symptom}"


def _groups(culprits: Sequence[Culprit]) -> list[list[Culprit]]:
    """Those of one built-in that fail in the same way belong together, and so do any that share a mark."""
    groups: list[tuple[set[object], list[Culprit]]] = []
    for each in culprits:
        own = (each.way,) if each.way in ("denormals", "batch") else (each.op, each.way, *each.needs)
        keys: set[object] = {own, *each.marks}
        related = [group for group in groups if not keys.isdisjoint(group[0])]
        groups = [group for group in groups if keys.isdisjoint(group[0])]
        members = [*(member for _, before in related for member in before), each]
        groups.append((keys.union(*(before for before, _ in related)), members))
    return [members for _, members in groups]


def _plainest(culprits: Sequence[Culprit]) -> dict[int, Culprit]:
    """For the id of each, the failure of that built-in on that type that has the fewest of its needs, and no others."""
    alike: dict[object, list[Culprit]] = {}
    for each in culprits:
        alike.setdefault((each.op, each.type, each.way), []).append(each)
    found = {}
    for some in alike.values():
        for each in some:
            plainer = (other for other in some if set(other.needs) < set(each.needs))
            found[id(each)] = min(plainer, key=lambda other: len(other.needs), default=each)
    return found


def name_causes(results: Sequence[Result]) -> None:
    """A worker knows only its own test, so this is done when all results are in."""
    failures = [each.failure for each in sorted(results, key=lambda each: each.id) if each.failure]
    titles: dict[int, str] = {}
    culprits = [each.culprit for each in failures if each.culprit]
    plainest = _plainest(culprits)
    for group in _groups([each for each in culprits if plainest[id(each)] is each]):
        ops = {each.op for each in group}
        title = title_of(group, {each.type for each in results if each.op in ops and each.status != "unsupported"})
        titles |= {id(each): title for each in group}
    for failure in failures:
        if failure.culprit:
            failure.cause = titles[id(plainest[id(failure.culprit)])]
