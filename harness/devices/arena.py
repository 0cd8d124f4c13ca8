"""Shared memory in which many cases' buffers travel together.

Each buffer lies between two moats. A kernel that overruns an exact-size buffer then leaves a trace there,
instead of corrupting the driver's heap and crashing some later case.
"""

import mmap
import os
from collections.abc import Sequence
from functools import cache
from itertools import chain, cycle, islice

import numpy as np

from clconform.harness.devices.memory_files import memory_file
from clconform.harness.devices.output import Output
from clconform.harness.devices.protocol import Region
from clconform.reports.errors import CannotRun

MOAT = 1024
_OUTER_MOAT = 2**16
_GRID = 2**16
_USUAL_SIZE = 2**24
# Mapping pages anew costs more than all else that is done with a large case. So the arena grows to this size at once,
# and stays there. Only the pages that are used take memory.
_KEPT_SIZE = 2**28
# Each of a case's buffers has its own filler, so that a kernel that copies one moat to another is seen.
_FILLERS = [bytes([0x95 + 11 * number & 0xFF]) * MOAT for number in range(16)]


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def _between_moats(sizes: list[int], alignment: int) -> list[int]:
    starts, end = [], _OUTER_MOAT
    for size in sizes:
        starts.append(_round_up(end + MOAT, alignment))
        end = starts[-1] + size + MOAT
    return starts


def _between_guards(sizes: list[int], alignment: int, reach: int) -> list[int]:
    """A buffer ends with a page if that leaves its start aligned, and otherwise begins with one.

    Buffers lie on a grid in order of size, so that the child has few pages to protect anew for each run.
    """
    gap = 2 * max(_OUTER_MOAT, reach)  # so that a stray access is nearest to the buffer that it missed
    starts, end = [0] * len(sizes), 0
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        size = sizes[index]
        starts[index] = _round_up(end + gap, _GRID) + (0 if size % alignment else -size % mmap.PAGESIZE)
        end = starts[index] + size
    return starts


class Arena:
    def __init__(self) -> None:
        self.descriptor = memory_file("arena")
        self._resize(_USUAL_SIZE)
        self.used = 0

    def _resize(self, size: int) -> None:
        try:
            os.ftruncate(self.descriptor, size)
            self._memory = mmap.mmap(self.descriptor, size)
        except OSError as error:
            raise CannotRun(f"no room for {size >> 20} MiB of shared memory: {error}") from error
        self._bytes = np.frombuffer(self._memory, np.uint8)

    def pack(
        self,
        groups: Sequence[Sequence[bytes | memoryview]],
        alignment: int = 128,
        reach: int = 0,
        guarded: bool = False,
    ) -> list[list[Region]]:
        """A group is one case's buffers. `reach` is how far past the last a stray write should still be harmless.

        With `guarded`, unused pages lie between the buffers, for the child to make unreadable.
        """
        sizes = [len(buffer) for buffers in groups for buffer in buffers]
        starts = _between_guards(sizes, alignment, reach) if guarded else _between_moats(sizes, alignment)
        regions = list(zip(starts, sizes, strict=True))
        remaining = iter(regions)
        layout = [list(islice(remaining, len(buffers))) for buffers in groups]
        end = sum(max(regions, default=(_OUTER_MOAT, 0))) + MOAT
        self.used = _round_up(end + max(_OUTER_MOAT, reach), mmap.PAGESIZE)
        if self.used > len(self._memory) or self.used <= _KEPT_SIZE < len(self._memory):
            self._resize(max(self.used, _KEPT_SIZE))
        memory = self._memory
        for buffers, regions in zip(groups, layout, strict=True):
            for buffer, (start, size), filler in zip(buffers, regions, cycle(_FILLERS)):
                memory[start - MOAT : start] = filler
                memory[start : start + size] = buffer
                memory[start + size : start + size + MOAT] = filler
        return layout

    def parts(self, layout: list[list[Region]], alignment: int, largest: int) -> list[Region]:
        """What a device must copy, in pieces of at most `largest` bytes: all of it, or else each buffer apart."""
        if self.used <= largest:
            return [(0, self.used)]
        parts = []
        for start, size in chain.from_iterable(layout):
            before = min(MOAT, largest - size) // alignment * alignment
            parts.append((start - before, min(before + size + MOAT, largest)))
        return parts

    def clear(self) -> None:
        """Fill it with zeros, so that what a stray read gets does not depend on earlier cases."""
        self._memory.madvise(mmap.MADV_REMOVE)

    def unpack(self, regions: list[Region]) -> Output:
        memory, output = self._memory, Output([self._bytes[start : start + size] for start, size in regions])
        for number, (start, size) in enumerate(regions):
            filler = _FILLERS[number % len(_FILLERS)]
            if memory[start + size : start + size + MOAT] != filler:
                output.overrun = (
                    number,
                    size + int((self._bytes[start + size :][:MOAT] != filler[0]).argmax()),
                )
            elif memory[start - MOAT : start] != filler:
                output.overrun = (
                    number,
                    -1 - int((self._bytes[start - MOAT : start][::-1] != filler[0]).argmax()),
                )
        return output


@cache
def shared_arena() -> Arena:
    """One serves all of this process's children, since they take turns."""
    return Arena()
