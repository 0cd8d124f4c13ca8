"""Finds bytes that changed outside the images that a kernel may write."""

import ctypes
from collections.abc import Iterator, Sequence

import numpy as np

from clconform.harness.cases.case import Case, Image
from clconform.harness.judge.judgement import Byte
from clconform.reference.depths import Array
from clconform.reports.formats.records import Fault

_PIECE = 2**18  # bytes that are compared at a time, which then stay in the processor's cache
_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


def stray_writes(case: Case, after: Sequence[Array]) -> Iterator[tuple[Fault, Byte]]:
    """The first such byte in each buffer."""
    writable = {image.buffer.number: image for image in case.images[case.variant.destinations[0] :]}
    for number, (old, new) in enumerate(zip(case.buffers, after, strict=True)):
        image = writable.get(number)
        if image is None and len(old) <= _PIECE and old.tobytes() == new.tobytes():  # by far the most common
            continue
        offset = _first_outside(image, old, new) if image else _first_difference(old, new, 0, len(old))
        if offset is not None:
            yield Fault.OUTSIDE if image else Fault.SOURCE, Byte(number, offset)


def _first_difference(old: Array, new: Array, start: int, stop: int) -> int | None:
    # On a long stretch this takes little more than half the time of any comparison that Python or NumPy offers.
    if stop - start > _PIECE and not _memcmp(old.ctypes.data + start, new.ctypes.data + start, stop - start):
        return None
    while start < stop:
        end = min(start + _PIECE, stop)
        # Unlike ==, startswith takes memory as it is, which saves a copy.
        if not old.data[start:end].tobytes().startswith(new.data[start:end]):
            return start + int((old[start:end] != new[start:end]).argmax())
        start = end
    return None


def _first_outside(image: Image, old: Array, new: Array) -> int | None:
    lines, length = image.lines
    first_end = image.offset + length
    last_end = first_end + (lines - 1) * image.step
    if (offset := _first_difference(old, new, 0, image.offset)) is not None:
        return offset
    if (offset := _first_in_gaps(old, new, range(first_end, last_end, image.step), image.step - length)) is not None:
        return offset
    return _first_difference(old, new, last_end, len(old))


def _first_in_gaps(old: Array, new: Array, starts: range, width: int) -> int | None:
    """Each gap lies between two lines of an image."""
    if width > _PIECE:
        offsets = (_first_difference(old, new, start, start + width) for start in starts)
        return next((offset for offset in offsets if offset is not None), None)
    for first in range(0, len(starts), _PIECE // width) if width else ():
        some = starts[first : first + _PIECE // width]
        before = np.ndarray((len(some), width), np.uint8, old, some.start, (some.step, 1))
        after = np.ndarray(before.shape, np.uint8, new, some.start, before.strides)
        if before.tobytes() != after.tobytes():
            line, offset = map(int, np.argwhere(before != after)[0])
            return some[line] + offset
    return None
