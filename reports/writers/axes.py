"""Which table, row and column a test belongs in. Only the spelling of its type decides that."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

_PIXEL_TYPE = re.compile(r"(\d{1,2})([USF])C(\d{1,2})")
_FLOATS = ("half", "float", "double")
_SCALARS = ("uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", *_FLOATS)
_VECTOR_TYPE = re.compile(rf"({'|'.join(_SCALARS)})(\d{{0,2}})")
_KINDS = {"U": "unsigned integer", "S": "signed integer", "F": "float"}


class Table(IntEnum):
    PIXELS = 0  # types such as 8UC3
    FLOATS = 1  # OpenCL C's, such as float4
    INTEGERS = 2  # with the floats, they would be too wide for a screen
    OTHERS = 3  # such as an image object's channel order and channel type


class Column(NamedTuple):
    order: tuple[int, ...]
    group: str  # the heading over several columns
    label: str
    name: str  # as test ids spell it
    meaning: str = ""


class Place(NamedTuple):
    table: Table
    row: str  # what follows the operation's name in the row's heading
    column: Column


@cache
def place_of(type_label: str) -> Place:
    """A label with several types, such as 8UC3-16S-to-32F, goes by its first."""
    first, _, rest = type_label.partition("-")
    if pixel := _PIXEL_TYPE.fullmatch(first):
        bits, kind, channels = pixel.groups()
        meaning = f"{bits}-bit {_KINDS[kind]}, {channels} channel{'' if channels == '1' else 's'}"
        order = (kind == "F", int(bits), kind == "S", int(channels))
        return Place(Table.PIXELS, "", Column(order, bits + kind, f"C{channels}", first, meaning))
    if vector := _VECTOR_TYPE.fullmatch(first):
        scalar, width = vector[1], vector[2] or "1"
        meaning = f"a vector of {width} {scalar}s" if vector[2] else f"one {scalar}"
        table = Table.FLOATS if scalar in _FLOATS else Table.INTEGERS
        return Place(table, "", Column((_SCALARS.index(scalar), int(width)), scalar, width, first, meaning))
    second = rest.partition("-")[0]
    return Place(Table.OTHERS, first if second else "", Column((), "", second or first, second or first))
