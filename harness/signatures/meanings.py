"""What one kernel argument means, in the words of `--arg`. A mapping is printed and stored in the same words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from clconform.harness.signatures.expressions import names_in, require_valid
from clconform.reference.operands import Role
from clconform.reference.pixels import PixelType
from clconform.reports.errors import CannotRun
from clconform.reports.formats.image_codes import ADDRESSING_MODES, FILTER_MODES

IMAGE_ROLES = {
    "source": Role.IN,
    "mask": Role.MASK,
    "destination": Role.OUT,
    "in-out": Role.IN_OUT,
    "scratch": Role.SCRATCH,
}
ROLES = (*IMAGE_ROLES, "table", "local", "null")
SAMPLER_FLAGS = (*FILTER_MODES, *ADDRESSING_MODES, "normalized")
SAME_STEP = "same_step"  # the rows of all images with this flag are the same number of pixels apart
_FLAGS = ("any", "planar", SAME_STEP, *SAMPLER_FLAGS)


@dataclass(frozen=True)
class Meaning:
    """Each part may be missing. Sizes, ranges, values and margins are expressions."""

    role: str = ""
    size: tuple[str, ...] = ()  # columns and rows, or a length
    type: PixelType | None = None
    margin: str = ""
    range: tuple[str, ...] = ()  # the lowest and highest value
    values: tuple[str, ...] = ()  # one value, or one for each lane or entry
    flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        head = self.role + (f"[{','.join(self.size)}]" if self.size else "")
        parts = head, str(self.type or ""), self.margin and f"margin={self.margin}", "..".join(self.range)
        return ":".join(filter(None, (*parts, ",".join(self.values), *self.flags)))

    @property
    def names(self) -> set[str]:
        """Those that its values are worked out from."""
        return {name for each in self.values for name in names_in(each)}

    @property
    def is_parameter(self) -> bool:
        """Whether a reference must be told its value, which is no size, step or offset."""
        return self.role in ("", "table") and not self.names and bool(self.range or self.values)


def value_of(*expressions: str) -> Meaning:
    return Meaning(values=expressions)


def _listed(text: str) -> tuple[str, ...]:
    """Splits at the commas that are outside brackets."""
    parts = [""]
    for piece in text.split(","):
        if parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += "," + piece
        else:
            parts.append(piece)
    for part in parts[1:]:
        require_valid(part)
    return tuple(parts[1:])


def _part(word: str, so_far: Meaning) -> Meaning:
    if match := re.fullmatch(rf"({'|'.join(ROLES)})?(?:\[(.+)\])?", word):
        size = _listed(match[2]) if match[2] else so_far.size
        if len(size) > 2:
            raise CannotRun("a size is [COLS,ROWS] or [LENGTH]. Volumes cannot be checked")
        return replace(so_far, role=match[1] or so_far.role, size=size)
    if word in _FLAGS:
        return replace(so_far, flags=(*so_far.flags, word))
    if re.fullmatch(r"(CV_)?\d+[USF]C\d+", word.upper()):
        return replace(so_far, type=pixel_type(word))
    if word.startswith("margin="):
        require_valid(margin := word.removeprefix("margin="))
        return replace(so_far, margin=margin)
    if word.count("..") == 1:
        for end in (ends := tuple(word.split(".."))):
            require_valid(end)
        return replace(so_far, range=ends)
    return replace(so_far, values=_listed(word))


@cache
def parse_meaning(text: str) -> Meaning:
    meaning = Meaning()
    for word in "".join(text.split()).split(":"):
        meaning = _part(word, meaning)
    if meaning.range and meaning.values:
        raise CannotRun("give a range or values, not both")
    return meaning


def stated_meanings(args: Mapping[str, str], entry: str | None) -> dict[str, Meaning]:
    """The user's for one kernel. A name such as `blur.radius` is for that kernel alone, and comes before `radius`."""
    meanings = {}
    for key in sorted(args, key=lambda key: "." in key):
        kernel, _, name = key.rpartition(".")
        try:
            if not args[key].strip(": "):
                raise CannotRun("give a value, a range or a role")
            meaning = parse_meaning(args[key])
        except CannotRun as error:
            raise CannotRun(f"--arg {key}: {error}") from None
        if kernel in ("", entry):
            meanings[name] = meaning
    return meanings


def pixel_type(text: str) -> PixelType:
    try:
        return PixelType.parse(text)
    except ValueError as error:
        raise CannotRun(str(error)) from None


class Grid(NamedTuple):
    """How many work items a launch has in each dimension, in the words of `--grid`."""

    extents: tuple[str, ...] = ()
    fit: str = ""  # `exact`, or `rounded` up to whole work-groups

    def __str__(self) -> str:
        return ":".join(filter(None, (",".join(self.extents), self.fit)))


@cache
def parse_grid(text: str | None) -> Grid:
    grid = Grid()
    for word in [] if text is None else "".join(text.split()).split(":"):
        grid = grid._replace(fit=word) if word in ("exact", "rounded") else grid._replace(extents=_listed(word))
    if len(grid.extents) > 3:
        raise CannotRun(f"--grid has at most three dimensions, not {text!r}")
    return grid
