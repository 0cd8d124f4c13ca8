"""Probes of the atomic functions on edge values, where each work item has memory of its own."""

from collections.abc import Iterator
from functools import partial

from clconform.harness.devices.discovery import Found
from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeKernel, ProbeSet
from clconform.kernels.probes import stand_ins
from clconform.kernels.probes.contention import ContentionProbe
from clconform.kernels.probes.functions import FunctionProbe
from clconform.kernels.probes.spaces import quick_overloads
from clconform.reference.builtins.atomics import ROWS, Atomic
from clconform.reference.builtins.rows import Overload

_SPACES = ("global", "local")


class AtomicProbe(FunctionProbe):
    row: Atomic

    def stand_in(self, found: Found) -> str:
        return stand_ins.ATOMICS.get(self.builtin.name, "")

    def kernel(self) -> ProbeKernel:
        type, (arguments, results) = self.type, self.row.operands(self.overload)
        parameters = [f"global const {type} *{each.name}" for each in arguments]
        parameters += [f"global {type} *{each.name}" for each in results]
        cell = "stored[i]" if self.form == "global" else f"room[i % {GROUP_SIZE}]"
        given = ", ".join([f"&{cell}", *(f"{each.name}[i]" for each in arguments[1:])])
        lines = [f"{cell} = old[i];", f"returned[i] = {self.row.name}({given});"]
        if self.form == "local":
            parameters.append(f"local {type} *room")
            lines.append(f"stored[i] = {cell};")
        return ProbeKernel(tuple(parameters), tuple(lines), self.row.extensions(type, self.form))


def _probes(row: Atomic) -> Iterator[Probe]:
    quick = quick_overloads(row.name, [(element, 1) for element in row.elements], _SPACES)
    for space in _SPACES:
        for element in row.elements:
            in_quick = (element, 1, space) in quick
            yield AtomicProbe(row, Overload(element, 1, space), in_quick)
            # A kernel with a barrier is slow to compile, so the quick profile has one for each built-in.
            yield ContentionProbe(row, element, space, space == "global" or element == row.elements[-1])


PROBES = [ProbeSet(row, partial(_probes, row)) for row in ROWS]
