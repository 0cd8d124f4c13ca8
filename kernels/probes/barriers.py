"""Probes of `barrier`, in which work items pass values to each other, and of the fences."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local, PackedArgument
from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes import stand_ins
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.builtins.answers import exactly
from clconform.reference.builtins.rows import Builtin
from clconform.reference.builtins.synchronisation import BARRIER, FENCES
from clconform.reference.depths import C_TYPES, Array

_UINT = C_TYPES["uint"]
_GROUPS = 6
_COUNT = 3  # an argument, so that the compiler cannot know it
_ODD_SIZE = 7
_LOCAL, _GLOBAL = "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"


class _Exchange(NamedTuple):
    lines: tuple[str, ...]  # `me` is the work item's number in its group of `size`
    result: Callable[[Array], Array]  # r from x, with a row for each work-group
    through_global: bool = False  # the kernel leaves x in `shared`


def _mirrored(x: Array) -> Array:
    return x[:, ::-1]


def _next(x: Array, steps: int = 1) -> Array:
    return np.roll(x, -steps, axis=1)


def _after_loop(x: Array) -> Array:
    for turn in range(_COUNT):
        x = 3 * x + _next(x, turn + 1)
    return x


def _by_group(*choices: Array) -> Array:
    """Work-groups take turns at the choices."""
    return np.choose(np.arange(_GROUPS)[:, None] % len(choices), choices)


_EXCHANGES = {
    "local": _Exchange(("room[me] = x[i];", f"barrier({_LOCAL});", "r[i] = room[size - 1 - me];"), _mirrored),
    "global": _Exchange(
        ("shared[i] = x[i];", f"barrier({_GLOBAL});", "r[i] = shared[i - me + size - 1 - me];"), _mirrored, True
    ),
    "both": _Exchange(
        (
            "local uint declared[256];",
            "declared[me] = shared[i] = x[i];",
            f"barrier({_LOCAL} | {_GLOBAL});",
            "r[i] = declared[size - 1 - me] + 3 * shared[i - me + (me + 1) % size];",
        ),
        lambda x: _mirrored(x) + 3 * _next(x),
        True,
    ),
    "loop": _Exchange(
        (
            "uint value = x[i];",
            "for (int turn = 0; turn < count; turn++) {",
            "    room[me] = value;",
            f"    barrier({_LOCAL});",
            "    value = 3 * value + room[(me + turn + 1) % size];",
            f"    barrier({_LOCAL});",
            "}",
            "r[i] = value;",
        ),
        _after_loop,
    ),
    "branch": _Exchange(
        (
            "uint value = room[me] = x[i], way = get_group_id(0) % count;",
            "if (way == 0) {",
            f"    barrier({_LOCAL});",
            "    value += 3 * room[size - 1 - me];",
            "} else if (way == 1) {",
            f"    barrier({_LOCAL});",
            "    value -= room[(me + 1) % size];",
            "}",
            "r[i] = value;",
        ),
        lambda x: _by_group(x + 3 * _mirrored(x), x - _next(x), x),
    ),
    "early-return": _Exchange(
        (
            "r[i] = room[me] = x[i];",
            "if (get_group_id(0) % count == 2) return;",
            f"barrier({_LOCAL});",
            "if (me < count) {",
            f"    if (count == {_COUNT}) r[i] = room[size - 1 - me];",
            "    else if (count == 1) room[me] = 0;",
            "}",
        ),
        lambda x: _by_group(*[np.where(np.arange(x.shape[1]) < _COUNT, _mirrored(x), x)] * 2, x),
    ),
}


def _buffers(x: Array, r: Array, shared: Array | None) -> list[ProbeBuffer]:
    results = {"r": r} if shared is None else {"r": r, "shared": shared}
    return [ProbeBuffer.of("x", x), *(ProbeBuffer.result(name, exactly(e), _UINT) for name, e in results.items())]


class BarrierProbe(Probe):
    shares_entry = False

    def __init__(self, form: str) -> None:
        super().__init__(BARRIER, "uint", form)
        self.exchange = _EXCHANGES[form]

    def stand_in(self, found: Found) -> str:
        return stand_ins.BARRIER

    def kernel(self) -> ProbeKernel:
        memory = "global uint *shared" if self.exchange.through_global else "local uint *room"
        lines = ("uint me = get_local_id(0), size = get_local_size(0);", *self.exchange.lines)
        return ProbeKernel(("global const uint *x", "global uint *r", memory, "int count"), lines, shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        # Only a large group has work items that a GPU runs apart, but a small one makes a shorter reproducer.
        for size in (min(_ODD_SIZE, setting.group_size), setting.group_size):
            x = RandomBits("barriers", size).between(_GROUPS * size, 0, 9999).astype(_UINT).reshape(_GROUPS, size)
            buffers = _buffers(x, self.exchange.result(x), x if self.exchange.through_global else None)
            memory: PackedArgument = 2 if self.exchange.through_global else Local(size * _UINT.itemsize)
            arguments = [0, 1, memory, np.int32(_COUNT).tobytes()]
            yield ProbeCase(buffers, x.size, arguments, size, independent=False, about=f"a work-group has {size} items")


class FenceProbe(Probe):
    """What other work items see of a fence is not defined without a race, so each looks only at its own memory."""

    def kernel(self) -> ProbeKernel:
        is_local = self.form == "local"
        fence = f"{self.builtin.name}({_LOCAL if is_local else _GLOBAL});"
        lines = (
            f"volatile {self.form} uint *own = {f'room + i % {GROUP_SIZE}' if is_local else 'shared + i'};",
            "*own = ~x[i];",
            fence,
            "uint first = *own;",
            f"if (first & 1) {fence}",
            "*own = x[i];",
            fence,
            "r[i] = first + 3 * *own;",
        )
        memory = "local uint *room" if is_local else "global uint *shared"
        return ProbeKernel(("global const uint *x", "global uint *r", memory), lines)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        x, is_local = RandomBits("fences").patterns(2 * GROUP_SIZE, _UINT), self.form == "local"
        arguments: list[PackedArgument] | None = [0, 1, Local(GROUP_SIZE * _UINT.itemsize)] if is_local else None
        yield ProbeCase(_buffers(x, ~x + 3 * x, None if is_local else x), len(x), arguments)


def _fences(row: Builtin) -> list[Probe]:
    return [FenceProbe(row, "uint", space) for space in ("global", "local")]


PROBES = [
    ProbeSet(BARRIER, lambda: map(BarrierProbe, _EXCHANGES)),
    *(ProbeSet(row, partial(_fences, row)) for row in FENCES),
]
