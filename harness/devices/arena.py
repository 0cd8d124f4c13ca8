"""Shared memory in which many cases' buffers travel together.

Each buffer lies between two moats. A kernel that overruns an exact-size buffer then leaves a trace there,
instead of corrupting the driver's heap and crashing some later case.
"""

import mmap
import os
from collections.abc import Sequence
from functools import cache
from itertools import cycle

import numpy as np

from clconform.harness.devices.output import Output as Output
from clconform.harness.devices.protocol import Region
from clconform.reports.errors import CannotRun

MOAT = 1024
_OUTER_MOAT = 2**16
_USUAL_SIZE = 2**24
_KEPT_SIZE = 2**27  # fresh pages cost more than all else that is done with a large case
# Each of a case's buffers has its own filler, so that a kernel that copies one moat to another is seen.
_FILLERS = [bytes([0x95 + 11 * number & 0xFF]) * MOAT for number in range(16)]


class Arena:
    def __init__(self) -> None:
        self.descriptor = os.memfd_create("clconform-arena")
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
        self, groups: Sequence[Sequence[bytes | memoryview]], alignment: int = 128, reach: int = 0
    ) -> list[list[Region]]:
        """A group is one case's buffers. `reach` is how far past the last a stray write should still be harmless."""
        layout, end = [], _OUTER_MOAT
        for buffers in groups:
            regions = []
            for buffer in buffers:
                start = -(-(end + MOAT) // alignment) * alignment
                end = start + len(buffer) + MOAT
                regions.append((start, len(buffer)))
            layout.append(regions)
        self.used = end + max(_OUTER_MOAT, reach)
        if self.used > len(self._memory) or self.used <= _KEPT_SIZE < len(self._memory):
            self._resize(max(self.used, _USUAL_SIZE))
        memory = self._memory
        for buffers, regions in zip(groups, layout, strict=True):
            for buffer, (start, size), filler in zip(buffers, regions, cycle(_FILLERS)):
                memory[start - MOAT : start] = filler
                memory[start : start + size] = buffer
                memory[start + size : start + size + MOAT] = filler
        return layout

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
