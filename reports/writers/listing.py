"""Bytes as lines of text that a reproducer can expand without a library.

A line is either hexadecimal digits, or `repeat COUNT DISTANCE`: COUNT more bytes, each a copy of the one
DISTANCE before it. A large buffer is mostly filler, so its listing stays short.
"""

import numpy as np

from clconform.reports.formats.layout import Bytes

BYTES_PER_LINE = 48
MIN_REPEAT = 32
# One fill byte; one pixel of any type; and the period of the noise that the harness pads buffers with.
DISTANCES = (1, 96, 4093)


def listing(data: Bytes) -> list[str]:
    lines: list[str] = []
    done = 0
    repeats = [repeat for distance in DISTANCES for repeat in _repeats(data, distance)]
    for start, end, distance in sorted(repeats):
        if end - max(start, done) >= MIN_REPEAT:
            lines += _hexadecimal(data[done:start])
            lines.append(f"repeat {end - max(start, done)} {distance}")
            done = end
    return lines + _hexadecimal(data[done:])


def _repeats(data: Bytes, distance: int) -> list[tuple[int, int, int]]:
    """Start, end and distance of each long run of bytes that equal the byte `distance` before."""
    same = data[distance:] == data[:-distance]
    runs = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2) + distance
    return [(start, end, distance) for start, end in runs[runs[:, 1] - runs[:, 0] >= MIN_REPEAT].tolist()]


def _hexadecimal(data: Bytes) -> list[str]:
    digits, width = data.tobytes().hex(), 2 * BYTES_PER_LINE
    return [digits[start : start + width] for start in range(0, len(digits), width)]
