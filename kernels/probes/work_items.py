"""Probes of the work-item functions, in a launch of one dimension."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clconform.harness.probes.probe import Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.reference.builtins.answers import exactly
from clconform.reference.builtins.synchronisation import WORK_ITEM_FUNCTIONS, WorkItemFunction
from clconform.reference.depths import C_TYPES

_DIMENSIONS = (0, 1, 2, 3)
_GROUPS, _SIZE = 5, 48


class WorkItemProbe(Probe):
    """It asks for each dimension twice: by a constant, and by a number that the compiler cannot know."""

    shares_entry = False

    def __init__(self, row: WorkItemFunction) -> None:
        super().__init__(row, "uint")
        self.row = row

    def kernel(self) -> ProbeKernel:
        given = [*map(str, _DIMENSIONS), *(f"dimension[{each}]" for each in _DIMENSIONS)]
        lines = [
            f"r[i].s{lane} = {self.row.name}({'' if self.row.beyond is None else each});"
            for lane, each in enumerate(given)
        ]
        return ProbeKernel(("global const uint *dimension", "global uint8 *r"), tuple(lines), shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        size, dtype = min(_SIZE, setting.group_size), C_TYPES["uint"]
        dimensions = np.array([_DIMENSIONS], dtype)
        answer = exactly(self.row.values(_GROUPS * size, size, np.tile(dimensions, 2)).astype(dtype))
        buffers = [ProbeBuffer("dimension", dimensions, per_item=False), ProbeBuffer.result("r", answer, dtype, 8)]
        about = f"there are {_GROUPS} work-groups of {size} items, and the lanes ask for dimensions 0 to 3, twice"
        yield ProbeCase(buffers, _GROUPS * size, group_size=size, independent=False, about=about)


def _probes(row: WorkItemFunction) -> list[Probe]:
    return [WorkItemProbe(row)]


PROBES = [ProbeSet(row, partial(_probes, row)) for row in WORK_ITEM_FUNCTIONS]
