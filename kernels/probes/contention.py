"""Probes of the atomic functions where many work items change the same memory.

Each kernel uses its function to hand out numbered tickets, and counts how often each ticket is taken. In whatever
order the work items run, every ticket is taken once, unless a change is lost or a returned value is wrong.
A team is all those who share the tickets: the whole launch in global memory, and a work-group in local memory.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local, PackedArgument
from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeBuffer, ProbeCase, ProbeKernel, Setting
from clconform.kernels.probes import stand_ins
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.builtins.answers import exactly, same_bits
from clconform.reference.builtins.atomics import Atomic
from clconform.reference.builtins.c_types import integer_like
from clconform.reference.depths import C_TYPES, Array

_ITEMS, _FEW_ITEMS = 2048, 2 * GROUP_SIZE
# A processor's threads overlap only in a long launch. Where work items try again, it would take a GPU too long.
_MANY_ITEMS = 2**15
_TURNS = 16  # tickets for each work item
_LAUNCHES, _DENSE_LAUNCHES = 2, 32  # a race does not show every time
_STEPS = {"add": 3, "sub": -3, "inc": 1, "dec": -1, "cmpxchg": 1, "max": 1, "min": -1}
_FACTOR = 0x9E3779B1

# In these, T is the type and U the unsigned integer of its size. The call is on `cell`, or on one after it.
_COUNT = (
    "for (int turn = 0; turn < {turns}; turn++) {{",
    "    {U} ticket = ({sign}(({U}){name}(cell{operand}) - ({U}){first})) / {size};",
    "    if (ticket < total) taken[ticket]++;",
    "}}",
)
# A try fails only if another work item has won, so the number of tries has a bound.
_GUESS = (
    "{T} seen = {first};",
    "for (uint won = 0, tries = 0; won < {turns} && tries < total; tries++) {{",
    "    {T} guess = seen; {U} ticket = {sign}(({U})guess - ({U}){first});",
    "    seen = {name}(cell, {compare}guess + {step});",
    "    if (seen == guess && ticket < total) taken[ticket]++, won++, seen += {step};",
    "}}",
)
_CLAIM_BITS = (
    "for (uint won = 0, ticket = 0; won < {turns} && ticket < total; ticket++) {{",
    "    {U} bit = ({U})1 << ticket % {bits}, gone = {flip}{name}(cell + ticket / {bits}, ({T}){flip}bit);",
    "    if (!(gone & bit)) taken[ticket]++, won++;",
    "    else if (!~gone) ticket |= {bits} - 1;",
    "}}",
)
# Each work item puts its own tickets in, and last of all a 0, so that none stays behind.
_SWAP = (
    "for (uint turn = 1; turn <= {turns} + 1; turn++) {{",
    "    {U} ticket = ({U}){name}(cell, ({T})(turn > {turns} ? 0 : i * {turns} % total + turn)) - 1;",
    "    if (ticket < total) taken[ticket]++;",
    "}}",
)
# Flipping bits hands out no tickets. The second cell follows the first one's square, by way of the returned values.
_FLIP = (
    "for (uint turn = 0; turn < {turns}; turn++) {{",
    "    {U} ticket = i * {turns} % total + turn, x = ticket * ticket * {factor}u, old = {name}(cell, ({T})x);",
    "    {name}(cell + 1, ({T})(old * old ^ (old ^ x) * (old ^ x)));",
    "    taken[ticket]++;",
    "}}",
)
_LINES = {
    **dict.fromkeys(("add", "sub", "inc", "dec"), _COUNT),
    **dict.fromkeys(("cmpxchg", "min", "max"), _GUESS),
    **dict.fromkeys(("and", "or"), _CLAIM_BITS),
    "xchg": _SWAP,
    "xor": _FLIP,
}


class _Cells(NamedTuple):
    """Of one team."""

    before: Array
    after: Array


class ContentionProbe(Probe):
    def __init__(self, row: Atomic, element: str, space: str, in_quick: bool) -> None:
        super().__init__(row, element, f"{space}-contended", in_quick)
        self.row, self.space, self.dtype = row, space, C_TYPES[element]
        self.shares_entry = space == "global"
        self.step, self.bits = _STEPS.get(row.change, 0), 8 * self.dtype.itemsize
        # A count soon passes the value where a sign changes, or where a carry crosses the middle of a long.
        self.first = {"uint": 2**31, "ulong": 2**32}.get(element, 0) - 100 * self.step

    def stand_in(self, found: Found) -> str:
        return stand_ins.ATOMICS.get(self.builtin.name, "")

    def kernel(self) -> ProbeKernel:
        type, change = self.type, self.row.change
        words = {
            "name": self.row.name,
            "T": type,
            "U": integer_like(type, signed=False),
            "turns": _TURNS,
            "first": f"{self.first}u" if type == "uint" else self.first,
            "step": self.step,
            "size": abs(self.step),
            "sign": "-" if self.step < 0 else "",
            "operand": f", ({type}){abs(self.step)}" if change in ("add", "sub") else "",
            "compare": "guess, " if change == "cmpxchg" else "",
            "bits": self.bits,
            "flip": "~" if change == "and" else "",
            "factor": _FACTOR,
        }
        lines = [line.format(**words) for line in _LINES[change]]
        parameters = [f"global {type} *cell", "global uchar *taken", "global const uint *sizes"]
        if self.space == "global":
            lines.insert(0, "uint total = sizes[0];")
        else:
            parameters = [f"global {type} *kept", *parameters[1:], f"local {type} *cell"]
            lines = [
                "uint total = sizes[0], cells = sizes[1], team = get_group_id(0); taken += team * total;",
                "if (!get_local_id(0)) for (uint k = 0; k < cells; k++) cell[k] = kept[team * cells + k];",
                "barrier(CLK_LOCAL_MEM_FENCE);",
                *lines,
                "barrier(CLK_LOCAL_MEM_FENCE);",
                "if (!get_local_id(0)) for (uint k = 0; k < cells; k++) kept[team * cells + k] = cell[k];",
            ]
        extensions = self.row.extensions(type, self.space)
        return ProbeKernel(tuple(parameters), tuple(lines), extensions, shares_entry=self.shares_entry)

    def _cells(self, total: int) -> _Cells:
        change, unsigned = self.row.change, np.dtype(f"u{self.dtype.itemsize}")
        if self.step:
            return _Cells(*(np.array([self.first + each * self.step], self.dtype) for each in (0, total)))
        if change == "xchg":
            return _Cells(np.zeros(1, self.dtype), np.zeros(1, self.dtype))
        if change == "xor":
            first = RandomBits("contention").patterns(1, unsigned)
            last = first ^ np.bitwise_xor.reduce(np.arange(total, dtype=unsigned) ** 2 * _FACTOR)
            return _Cells(*(np.concatenate([each, each * each]).view(self.dtype) for each in (first, last)))
        gone = np.packbits(np.arange(total + -total % self.bits) < total, bitorder="little").view(self.dtype)
        return _Cells(np.zeros_like(gone), gone) if change == "or" else _Cells(~np.zeros_like(gone), ~gone)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        can_be_long = self.space == "global" and _LINES[self.row.change] not in (_GUESS, _CLAIM_BITS)
        items = _FEW_ITEMS if setting.few else _MANY_ITEMS if can_be_long else _ITEMS
        size = setting.group_size if self.space == "local" and not setting.few else min(GROUP_SIZE, setting.group_size)
        teams = items // size if self.space == "local" else 1
        total = items // teams * _TURNS
        cells = self._cells(total)
        before, after = (np.tile(each, teams)[:, None] for each in cells)
        taken = np.zeros((teams * total, 1), np.uint8)
        buffers = [
            ProbeBuffer("cell" if self.space == "global" else "kept", before, same_bits(after), per_item=False),
            ProbeBuffer("taken", taken, exactly(taken + 1), per_item=False),
            ProbeBuffer("sizes", np.array([[total, len(cells.before)]], np.uint32), per_item=False),
        ]
        room = Local(cells.before.nbytes)
        arguments: list[PackedArgument] | None = [0, 1, 2, room] if self.space == "local" else None
        about = f"{items // teams} work items share {total} tickets, and each ticket must be taken once"
        for _ in range(1 if setting.few else _DENSE_LAUNCHES if setting.dense else _LAUNCHES):
            yield ProbeCase(buffers, items, arguments, size, independent=False, about=about)
