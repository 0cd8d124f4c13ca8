"""Which of a built-in's types the quick profile has."""

import zlib
from collections.abc import Sequence
from itertools import cycle, islice

from clconform.reference.builtins.c_types import EXTENSIONS


def quick_types(name: str, types: Sequence[tuple[str, int]], thorough: bool = True) -> set[tuple[str, int]]:
    """Of these elements and widths: each element as a scalar and as a vector, and each width on a type that every
    device has. If not `thorough`, each element at one width. The name decides where the rotation of widths starts."""
    elements = list(dict.fromkeys(element for element, _ in types))
    widths = list(dict.fromkeys(width for _, width in types if width > 1 or not thorough))
    turns = islice(cycle(widths), zlib.crc32(name.encode()) % 60, None)
    usual = [each for each in elements if each not in EXTENSIONS]
    order = [
        *islice(cycle(usual), max(len(usual), len(widths) if thorough else 0)),
        *(e for e in elements if e not in usual),
    ]
    scalars = {(element, 1) for element in elements if thorough}
    return (set(zip(order, turns, strict=False)) | scalars) & set(types)
