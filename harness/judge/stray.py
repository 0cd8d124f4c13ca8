"""Finds bytes that changed outside the images that a kernel may write."""

from collections.abc import Iterator, Sequence

import numpy as np

from clconform.harness.cases.case import Case, Image
from clconform.harness.judge.judgement import Byte
from clconform.reference.depths import Array
from clconform.reports.formats.records import Fault

_PIECE = 2**18  # bytes that are compared at a time, which then stay in the processor's cache


def stray_writes(case: Case, after: Sequence[Array]) -> Iterator[tuple[Fault, Byte]]:
    """The first such byte in each buffer."""
    writable = {image.buffer.number: image for image in case.images[len(case.inputs) :]}
    for number, (old, new) in enumerate(zip(case.buffers, after, strict=True)):
        image = writable.get(number)
        offset = _first_outside(image, old, new) if image else _first_difference(old, new)
        if offset is not None:
            yield Fault.OUTSIDE if image else Fault.SOURCE, Byte(number, offset)


def _first_difference(old: Array, new: Array) -> int | None:
    """An index along the first axis."""
    count = max(1, _PIECE * len(old) // max(old.size, 1))
    for start in range(0, len(old), count):
        before, after = old[start : start + count], new[start : start + count]
        if before.tobytes() != after.tobytes():
            return start + int(np.argwhere(before != after)[0, 0])
    return None


def _first_outside(image: Image, old: Array, new: Array) -> int | None:
    (lines, length), step = image.lines, image.step
    first_end = image.offset + length
    last_end = first_end + (lines - 1) * step
    if image.offset and (offset := _first_difference(old[: image.offset], new[: image.offset])) is not None:
        return offset
    if lines > 1 and step > length:
        old_gaps, new_gaps = (each[first_end:last_end].reshape(-1, step)[:, : step - length] for each in (old, new))
        if (line := _first_difference(old_gaps, new_gaps)) is not None:
            return first_end + line * step + int((old_gaps[line] != new_gaps[line]).argmax())
    offset = _first_difference(old[last_end:], new[last_end:]) if last_end < len(old) else None
    return None if offset is None else last_end + offset
