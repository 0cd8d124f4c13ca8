"""Probes of cl_khr_subgroups. The device chooses how large a sub-group is, and which work items are in it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local, PackedArgument
from clconform.harness.probes.probe import Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.builtins.answers import exactly
from clconform.reference.builtins.c_types import extensions_for
from clconform.reference.builtins.rows import Builtin
from clconform.reference.builtins.sub_groups import COLLECTIVES, QUERIES, Collective
from clconform.reference.depths import C_TYPES, Array

_SIZE = 100  # of a work-group; on most devices its last sub-group is then smaller than the others
_GROUPS = 16
_INT = C_TYPES["int"]
# What must be true of each query's `value`, by the counts that the kernel makes over its work-group.
_CONDITIONS = {
    "get_sub_group_size": "value == members",
    "get_max_sub_group_size": "value >= members && value == room[0].y",
    "get_num_sub_groups": "value == last + 1",
    "get_enqueued_num_sub_groups": "value == last + 1",
    "get_sub_group_id": "(value == 0 || before > 0) && value < get_num_sub_groups()",
    "get_sub_group_local_id": "value < members && alike == 1",
}


class SubGroupProbe(Probe):
    shares_entry = False
    options = ("-cl-std=CL3.0",)  # OpenCL C 1.2 has no sub-groups

    def lacking(self, found: Found) -> str:
        return "" if found.record.opencl_version >= (3, 0) else "the device has no OpenCL C 3.0"

    def _kernel(self, parameters: list[str], lines: list[str]) -> ProbeKernel:
        extensions = ("cl_khr_subgroups", *extensions_for([self.type]))
        return ProbeKernel(tuple(parameters), tuple(lines), extensions, self.options, shares_entry=False)


def _all_true(name: str, items: int) -> ProbeBuffer:
    return ProbeBuffer(name, np.zeros((items, 1), _INT), exactly(np.ones((items, 1), _INT)))


class QueryProbe(SubGroupProbe):
    def kernel(self) -> ProbeKernel:
        lines = [
            f"uint id = get_sub_group_id(), value = {self.builtin.name}();",
            "uint members = 0, alike = 0, before = 0, last = 0;",
            "room[get_local_id(0)] = (uint2)(id, value);",
            "barrier(CLK_LOCAL_MEM_FENCE);",
            "for (size_t k = 0; k < get_local_size(0); k++) {",
            "    members += room[k].x == id, alike += room[k].x == id && room[k].y == value;",
            "    before += room[k].x + 1 == id, last = room[k].x > last ? room[k].x : last;",
            "}",
            f"holds[i] = {_CONDITIONS[self.builtin.name]};",
        ]
        return self._kernel(["global int *holds", "local uint2 *room"], lines)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        size = min(_SIZE, setting.group_size)
        about = f"in work-groups of {size}, this must hold: {_CONDITIONS[self.builtin.name]}"
        yield ProbeCase([_all_true("holds", 2 * size)], 2 * size, [0, Local(8 * size)], size, False, about=about)


class CollectiveProbe(SubGroupProbe):
    """Each sub-group takes its operands from a row of `x`. Which results it gets depends on its size, so `r` starts
    with those for every size, and a work item writes there only what differs. `done` shows that it has looked."""

    def __init__(self, row: Collective, element: str) -> None:
        super().__init__(row, element)
        self.row, self.dtype = row, C_TYPES[element]

    def kernel(self) -> ProbeKernel:
        type, name, kind = self.type, self.row.name, self.row.kind
        parameters = [f"global const {type} *x", f"global {type} *r", "global int *done"]
        column = {"reduce": "size - 1", "broadcast": "row * 7 % size", "barrier": "size - 1 - lane"}.get(kind, "lane")
        lines = [
            "uint lane = get_sub_group_local_id(), size = get_sub_group_size(), width = get_local_size(0);",
            f"uint row = (get_group_id(0) + get_sub_group_id()) % {_GROUPS}, column = {column};",
            f"{type} own = x[row * width + lane];",
        ]
        if kind == "barrier":
            parameters.append(f"local {type} *room")
            lines += [
                "uint first = get_sub_group_id() * get_max_sub_group_size();",
                "room[first + lane] = own;",
                f"{name}(CLK_LOCAL_MEM_FENCE);",
                f"{type} got = room[first + column];",
            ]
        else:
            call = f"{name}(own, column)" if kind == "broadcast" else f"{name}(own)"
            lines.append(f"{type} got = {call}{' != 0' if self.row.combiner in ('all', 'any') else ''};")
        lines += ["if (got != r[row * width + column]) r[row * width + column] = got;", "done[i] = 1;"]
        return self._kernel(parameters, lines)

    def _operands(self, random: RandomBits, size: int) -> Array:
        count, combiner = _GROUPS * size, self.row.combiner
        if combiner in ("all", "any"):
            # In each row one operand decides, at some place or at none.
            places = random.between(_GROUPS, 0, 2 * size) >> random.between(_GROUPS, 0, 5)
            decides = (np.arange(size) == places[:, None]).ravel()
            true = random.choices(count, np.array([1, -1, 2, 256, 2**16, -(2**31)], self.dtype))
            return np.where(decides == (combiner == "any"), true, 0)
        if self.dtype.kind == "f":  # a sum of these is exact in any order, even in halves
            return (random.between(count, -16, 16) / 4).astype(self.dtype)
        values = random.patterns(count, self.dtype)
        return values >> 7 if combiner == "add" and self.dtype.kind == "i" else values  # it must not overflow

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        size = min(_SIZE, setting.group_size)
        for drawn in (False, True):
            x = self._operands(RandomBits("sub-groups", drawn and str(setting.seed)), size).reshape(_GROUPS, size)
            results = self.row.results(x).reshape(-1, 1)
            buffers = [
                ProbeBuffer.of("x", x),
                ProbeBuffer("r", results, exactly(results), per_item=False),
                _all_true("done", x.size),
            ]
            arguments: list[PackedArgument] | None = (
                [0, 1, 2, Local(x[0].nbytes)] if self.row.kind == "barrier" else None
            )
            about = f"x and r have rows of {size}, and a sub-group uses the start of one"
            yield ProbeCase(buffers, x.size, arguments, size, independent=False, drawn=drawn, about=about)


def _query(row: Builtin) -> list[Probe]:
    return [QueryProbe(row, "uint")]


def _collectives(row: Collective) -> list[Probe]:
    return [CollectiveProbe(row, element) for element in row.elements]


PROBES = [
    *(ProbeSet(row, partial(_query, row)) for row in QUERIES),
    *(ProbeSet(row, partial(_collectives, row)) for row in COLLECTIVES),
]
