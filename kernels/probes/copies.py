"""Probes of the asynchronous copies, `wait_group_events` and `prefetch`. None of them needs a barrier."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local, PackedArgument
from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes.coverage import quick_types
from clconform.kernels.probes.inputs import quiet
from clconform.kernels.probes.random_bits import RandomBits
from clconform.kernels.probes.spaces import lacking_local_memory
from clconform.reference.builtins.answers import same_bits
from clconform.reference.builtins.c_types import ELEMENTS, WIDTHS, CType, extensions_for
from clconform.reference.builtins.rows import Builtin
from clconform.reference.builtins.synchronisation import COPY, PREFETCH, STRIDED_COPY, WAIT
from clconform.reference.depths import Array

_GROUPS = 2
_ROOM = 72  # vectors in local memory; more than a work-group has items
_SPAN = 256  # vectors of global memory for each group, so that a buffer of any type ends at a guard page
_COUNTS_AND_STRIDES = ((5, 2), (1, 7), (GROUP_SIZE, 1), (_ROOM - 2, 3), (3, 100))
_READ_ROOM = (
    f"for (size_t k = get_local_id(0); k < {_ROOM}; k += get_local_size(0)) in_local[group * {_ROOM} + k] = room[k];"
)


class VectorProbe(Probe):
    def __init__(self, row: Builtin, vector: CType, in_quick: bool = True) -> None:
        super().__init__(row, str(vector), "", in_quick)
        self.vector, self.extensions = vector, extensions_for([vector.element])

    def vectors(self, name: str, *shape: int) -> Array:
        count = int(np.prod(shape)) * self.vector.lanes
        return quiet(RandomBits("copies", name).patterns(count, self.vector.dtype)).reshape(*shape, -1)

    def result(self, name: str, values: Array) -> ProbeBuffer:
        return ProbeBuffer.result(name, same_bits(values), self.vector.dtype, self.vector.lanes)


class LocalCopyProbe(VectorProbe):
    shares_entry = False

    @property
    def room(self) -> Local:
        return Local(_ROOM * self.vector.room * self.vector.dtype.itemsize)

    def lacking(self, found: Found) -> str:
        return lacking_local_memory(found, self.room.size)

    def launch(self, buffers: list[ProbeBuffer], values: list[int], setting: Setting, about: str = "") -> ProbeCase:
        size = min(GROUP_SIZE, setting.group_size)
        arguments: list[PackedArgument] = [*range(len(buffers)), self.room, *(np.uint32(e).tobytes() for e in values)]
        return ProbeCase(buffers, _GROUPS * size, arguments, size, independent=False, about=about)


class CopyProbe(LocalCopyProbe):
    """It fills local memory, copies some vectors over part of that, and copies the same part out again.

    One kernel has both directions, since each kernel is slow to compile. In global memory the part lies at the end of
    the group's span.
    """

    def kernel(self) -> ProbeKernel:
        name, type = self.builtin.name, self.type
        one, stride = (", 1", ", stride") if self.builtin is STRIDED_COPY else ("", "")
        wait = "wait_group_events(1, &event);"
        lines = (
            f"size_t group = get_group_id(0), first = (group + 1) * {_SPAN} - 1 - (count - 1) * stride;",
            f"event_t event = {name}(room, x + group * {_SPAN}, {_ROOM}{one}, 0);",
            wait,
            f"event = {name}(room + 1, x + first, count{stride}, 0);",
            wait,
            _READ_ROOM,
            f"event = {name}(in_global + first, room + 1, count{stride}, 0);",
            wait,
        )
        buffers = f"global const {type} *x", f"global {type} *in_local", f"global {type} *in_global"
        parameters = (*buffers, f"local {type} *room", "uint count", "uint stride")
        return ProbeKernel(parameters, lines, self.extensions, shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        x, lanes = self.vectors("x", _GROUPS, _SPAN), self.vector.lanes
        for count, given in _COUNTS_AND_STRIDES[: 1 if setting.few else None]:
            stride = given if self.builtin is STRIDED_COPY else 1
            part = slice(_SPAN - 1 - (count - 1) * stride, _SPAN, stride)
            in_local, before, after = x[:, :_ROOM].copy(), np.full_like(x, 77), np.full_like(x, 77)
            in_local[:, 1 : 1 + count] = after[:, part] = x[:, part]
            before[:, part] = same_bits(x[:, part]).rejected.view(x.dtype)
            rows = ProbeBuffer.of("in_global", before, lanes)
            in_global = ProbeBuffer(rows.name, rows.values, same_bits(after), rows.lanes)
            buffers = [_shared(ProbeBuffer.of("x", x, lanes)), self.result("in_local", in_local), in_global]
            yield self.launch(buffers, [count, stride], setting, f"count = {count}, stride = {stride}")


def _shared(buffer: ProbeBuffer) -> ProbeBuffer:
    return ProbeBuffer(buffer.name, buffer.values, lanes=buffer.lanes, per_item=False)


class WaitProbe(LocalCopyProbe):
    """Three copies fill local memory. The last has no event of its own, but shares that of the second."""

    def kernel(self) -> ProbeKernel:
        type, third = self.type, _ROOM // 3
        copies = [f"{COPY.name}(room + {k * third}, x + group * {_ROOM} + {k * third}, {third}" for k in range(3)]
        lines = (
            "size_t group = get_group_id(0);",
            "event_t events[2];",
            f"events[0] = {copies[0]}, 0);",
            f"events[1] = {copies[1]}, 0);",
            f"events[1] = {copies[2]}, events[1]);",
            "wait_group_events(2, events);",
            _READ_ROOM,
        )
        parameters = f"global const {type} *x", f"global {type} *in_local", f"local {type} *room"
        return ProbeKernel(parameters, lines, shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        x = self.vectors("x", _GROUPS, _ROOM)
        yield self.launch([ProbeBuffer.of("x", x, self.vector.lanes), self.result("in_local", x)], [], setting)


class PrefetchProbe(VectorProbe):
    def kernel(self) -> ProbeKernel:
        lines = (f"prefetch(x + i - i % {GROUP_SIZE}, i % {GROUP_SIZE} + 1);", "r[i] = x[i];")
        return ProbeKernel((f"global const {self.type} *x", f"global {self.type} *r"), lines, self.extensions)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        x = self.vectors("x", GROUP_SIZE if setting.few else _GROUPS * _SPAN)
        yield ProbeCase([ProbeBuffer.of("x", x, self.vector.lanes), self.result("r", x)], len(x))


def _on_every_type(kind: type[VectorProbe], row: Builtin) -> Iterator[Probe]:
    types = [(element, width) for element in ELEMENTS for width in WIDTHS]
    quick = quick_types(row.name, types)
    return (kind(row, CType(*each), each in quick) for each in types)


PROBES = [
    *(ProbeSet(row, partial(_on_every_type, CopyProbe, row)) for row in (COPY, STRIDED_COPY)),
    ProbeSet(WAIT, lambda: [WaitProbe(WAIT, CType("uint"))]),
    ProbeSet(PREFETCH, partial(_on_every_type, PrefetchProbe, PREFETCH)),
]
