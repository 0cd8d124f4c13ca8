"""Finds the smallest launch of a probe's own small kernel that still fails, and stores it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clconform.harness.devices.child import Died
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.process import BuildFailed
from clconform.harness.devices.stored_launches import stored_invocation
from clconform.harness.probes import programs
from clconform.harness.probes.judging import Outcome
from clconform.harness.probes.probe import Place, ProbeCase
from clconform.harness.probes.runner import ProbeRunner
from clconform.harness.probes.wording import accepted_at
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.builtins.c_types import element_of
from clconform.reports.formats.records import Fault
from clconform.reports.formats.saved_case import Packed, ProbeCheck, ProbeData, SavedProbe

_TRIES = 3  # a race does not show every time
_SHORT_TIMEOUT = 3


class Reproduction(NamedTuple):
    runner: ProbeRunner
    outcome: Outcome
    needs: str  # what the fault was seen to need, in words


def _smaller(outcome: Outcome, place: Place | None, plain: ProbeCase | None) -> Iterator[tuple[ProbeCase, str]]:
    """The smallest first. `plain` is one work item with simpler values."""
    case, size = outcome.case, outcome.case.group_size
    if case.reduced and place:
        yield case.reduced(place), ""
    if case.independent and (place is None or case.buffers[place.buffer].per_item):
        row = place.row if place else 0
        if plain:
            yield plain, ""
        yield case.of_items(np.array([row])), ""
        many = "it does not show with one work item"
        if size > 1 and place:
            yield case.of_items(np.full(size, row)), many
        if size > 1:
            yield case.of_items(np.arange(size) + row // size * size), many
    yield case, ""


def reproduce(found_by: ProbeRunner, outcome: Outcome, plain: ProbeCase | None) -> Reproduction | None:
    """Each candidate is built and run just as the C file would do it. None if the fault shows only in its batch."""
    kernel = found_by.kernel
    sources = {programs.alone(kernel): ""}
    if kernel.shares_entry:
        sources[programs.alone_out_of_line(kernel)] = "it does not show where the call is inlined"
    for source, needs_source in sources.items():
        runner = found_by.with_source(source)
        if outcome.kind is Fault.TIMEOUT:  # a far smaller launch that takes this long has hung too
            runner = replace(runner, timeout=min(runner.timeout, _SHORT_TIMEOUT))
        with suppress(BuildFailed, Died):
            for case, needs in _smaller(outcome, outcome.shown, plain):
                for _ in range(1 if case.independent else _TRIES):
                    if outcome.kind in (again := runner.run(case)).faults:
                        return Reproduction(runner, again, "; ".join(filter(None, (needs, needs_source))))
    return None


def _bit_ranges(accepted: Accepted) -> list[tuple[int, int]]:
    """The accepted values of one element, as ranges of its bits read as an unsigned number."""
    ranges: list[tuple[int, int]] = []
    for each in accepted.alternatives():
        dtype, sign = each.lo.dtype, 1 << (8 * each.lo.itemsize - 1)
        low, high = (int(end.view(f"u{dtype.itemsize}")[0]) for end in (each.lo, each.hi))
        if dtype.kind == "f":
            infinity = int(np.array(np.inf, dtype).view(f"u{dtype.itemsize}"))
            ranges += [(infinity + 1, sign - 1), (sign + infinity + 1, 2 * sign - 1)] if each.may_be_nan[0] else []
            if not np.isnan(each.lo[0]):
                ranges += [(sign, low), (0, high)] if low >= sign > high else [(min(low, high), max(low, high))]
        elif each.nan is not None and each.nan[0]:
            ranges.append((0, 2 * sign - 1))
        else:
            ranges += [(low, high)] if low <= high else [(low, 2 * sign - 1), (0, high)]
    return list(dict.fromkeys(ranges))


def saved_probe(invocation: Invocation, outcome: Outcome | None, text: list[str], guarded: bool = False) -> SavedProbe:
    """With no outcome, the program only has to be built."""
    saved = SavedProbe(text=text, kernel=stored_invocation(invocation.source, invocation.launches), guarded=guarded)
    if outcome is None:
        return saved
    saved.buffers = [
        ProbeData(name=each.name, element=element_of(each.values.dtype), contents=Packed.of(contents.tobytes()))
        for each, contents in zip(outcome.case.buffers, invocation.buffers, strict=True)
    ]
    if place := outcome.shown:
        buffer = outcome.case.buffers[place.buffer]
        index = place.row * buffer.values.shape[1] + place.lane
        saved.check = ProbeCheck(buffer=place.buffer, index=index, ranges=_bit_ranges(accepted_at(buffer, place)))
    return saved
