"""Probes of the work-item functions, in a launch of one dimension."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clconform.harness.probes.probe import Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.reference.builtins.answers import exactly
from clconform.reference.builtins.synchronisation import WORK_ITEM_FUNCTIONS, WorkItemFunction
from clconform.reference.depths import C_TYPES

# By form. Few kernels ask for a dimension that no launch has, so a fault there is named apart.
_DIMENSIONS = {"": (0, 1, 2), "dimension-3": (3,)}
_GROUPS, _SIZE = 5, 48


class WorkItemProbe(Probe):
    """It asks for each dimension twice: by a constant, and by a number that the compiler cannot know."""

    shares_entry = False

    def __init__(self, row: WorkItemFunction, form: str) -> None:
        super().__init__(row, "uint", form)
        self.row, self.dimensions = row, _DIMENSIONS[form]

    def kernel(self) -> ProbeKernel:
        given = [*map(str, self.dimensions), *(f"dimensions[{index}]" for index in range(len(self.dimensions)))]
        lines = [
            f"r[i * {len(given)} + {lane}] = {self.row.name}({'' if self.row.beyond is None else each});"
            for lane, each in enumerate(given)
        ]
        return ProbeKernel(("global const uint *dimensions", "global uint *r"), tuple(lines), shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        size, dtype = min(_SIZE, setting.group_size), C_TYPES["uint"]
        dimensions = np.array([self.dimensions], dtype)
        answer = exactly(self.row.values(_GROUPS * size, size, np.tile(dimensions, 2)).astype(dtype))
        buffers = [
            ProbeBuffer("dimensions", dimensions, per_item=False),
            ProbeBuffer.result("r", answer, dtype, 2 * dimensions.size),
        ]
        about = f"there are {_GROUPS} work-groups of {size} items, and r is for dimensions {self.dimensions * 2}"
        yield ProbeCase(buffers, _GROUPS * size, group_size=size, independent=False, about=about)


def _probes(row: WorkItemFunction) -> list[Probe]:
    return [WorkItemProbe(row, form) for form in _DIMENSIONS if not form or row.beyond is not None]


PROBES = [ProbeSet(row, partial(_probes, row)) for row in WORK_ITEM_FUNCTIONS]
