"""The ways in which a kernel can show that a guess at its mapping is wrong."""

from enum import Enum
from typing import NamedTuple


class Symptom(Enum):
    """Each value ends the sentence "On a plain image it...", with the image's name for {}."""

    DIED = "crashes or hangs"
    BEFORE = "reaches before the start of `{}`"
    PAST = "reaches past the end of `{}`"
    TABLE = "reaches outside a table"
    FLOATS = "reaches outside `{}` at one end of the range that was guessed for its floats"
    UNWRITTEN = "leaves part of `{}` unwritten"
    CHANGED = "writes to `{}`"
    USES_OLD = "gives a result that depends on what `{}` held before"
    IGNORES_MASK = "writes where `{}` is zero"
    UNREAD = "does not read all of `{}`"
    PADDED = "gives another result when its rows are padded, as `{}` says that they are"
    # These only choose between guesses. With no better guess, the tests will show what is wrong, if anything is.
    MOVED = "gives another result when `{}` has an offset"
    SCATTERED = "writes all over `{}` with half of the grid"
    SPREAD = "takes a corner of `{}` to pixels all over"


class Problem(NamedTuple):
    symptom: Symptom
    image: str = ""  # the kernel's name for it
    slight: bool = False  # it misses by a few rows or columns, which a wrong type, unit or grid would not
