"""Guesses the values of a kernel's size arguments, and its grid. The two go together."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from clconform.harness.signatures import names
from clconform.harness.signatures.meanings import IMAGE_ROLES, Grid, Meaning, value_of
from clconform.harness.signatures.reading import Reading
from clconform.reference.operands import same_size
from clconform.reference.pixels import PixelType

_SWAPPED = {"cols": "rows", "rows": "cols"}


def units(pixel: PixelType) -> dict[int, str]:
    """The size of each unit that a step or offset may have, and the ending that asks for it.

    Bytes come first: given for elements they lead out of the buffer, and the opposite mistake would not show.
    """
    found: dict[int, str] = {}
    for size, ending in ((1, ""), (pixel.dtype.itemsize, "_in_channels"), (pixel.size, "_in_pixels")):
        found.setdefault(size, ending)
    return found


def _owners(reading: Reading, roles: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Whose size a bare width may be, and whose the grid may have. Each is a prefix for `cols` and `rows`."""
    dst = next(name for name, role in roles.items() if role in ("destination", "in-out"))
    if not reading.variant:
        size = reading.stated[dst].size
        is_an_area = len(size) > 1 or any("cols" in each or "rows" in each for each in size)
        return [""], [f"{dst}.", ""] if is_an_area else [""]
    operands, sources = reading.variant.operands, [name for name, role in roles.items() if role == "source"]
    rule = operands[reading.variant.destinations[0]][0].size
    if not sources or rule is operands[0][0].size is same_size:
        return [f"{dst}."], [f"{dst}."]
    ones = {param.name: 1 for param in reading.variant.operation.params}
    owners = [f"{dst}.", f"{sources[0]}."] if rule(64, 64, ones) != rule(128, 128, ones) else [f"{sources[0]}."]
    # The kernel under test takes a bare width for that of the image with no size of its own. Its reference should too.
    return owners[::-1] if reading.is_reference and rule is not same_size else owners, owners


def _grids(reading: Reading, owner: str, factor: str) -> Sequence[tuple[str, ...]]:
    if reading.grid.extents and not reading.is_reference:
        return [reading.grid.extents]
    cols, rows = f"{owner}cols{factor}", f"{owner}rows"
    lines = [(f"{owner}cols*{rows}{factor}",), (cols,), (rows,)]
    guessed = [(cols, rows), (rows, cols)] if reading.code.uses_dimension(1) else lines
    return [reading.grid.extents, *guessed] if reading.grid.extents else guessed


def scaled_grids(grid: Grid) -> Iterator[Grid]:
    """Those of a kernel whose work items take several pixels each, or whose work-groups overlap."""
    endings = [pair for n in (2, 4, 8, 16) for pair in ((f"/{n}", ""), ("", f"/{n}"), (f"/{n}", f"/{n}"))]
    for pair in (*endings, ("*2", "*2")):
        yield Grid(tuple(extent + ending for extent, ending in zip(grid.extents, pair, strict=False)))


def launches(
    reading: Reading, measures: Mapping[str, names.Measure], roles: Mapping[str, str], pixel: PixelType
) -> Iterator[tuple[dict[str, Meaning], Grid]]:
    """The likeliest first. `pixel` is the type of the first image."""
    first = next(name for name, role in roles.items() if role in IMAGE_ROLES)
    factors = ["", f"*{first}.channels"] if pixel.channels > 1 else [""]
    pairs = {each.name for each in reading.declared if each.type and each.type.lanes == 2}
    # A step that names no image is first tried with no padding, where it does not matter which images it serves.
    steps = [pixel.size // unit for unit in units(pixel)] if names.Measure("step") in measures.values() else [1]
    # Where sizes are named after x and y, x may as well be the row.
    by_axis = [name for name, each in measures.items() if each.what in _SWAPPED and names.names_an_axis(name)]
    for swapped, usual, covered, factor, step in product([[], by_axis], *_owners(reading, roles), factors, steps):
        sizes = {}
        for name, (what, owner) in measures.items():
            whose = f"{owner}." if owner else usual
            if what in _SWAPPED:
                sizes[name] = value_of(whose + (_SWAPPED[what] if name in swapped else what))
            elif what == "count" and name in pairs:
                sizes[name] = value_of(f"{whose}cols", f"{whose}rows")
            elif what == "count":
                sizes[name] = value_of(f"{whose}cols*{whose}rows{factor}")
            elif what == "channels":
                sizes[name] = value_of(f"{owner or first}.channels")
            elif not owner:
                sizes[name] = value_of(f"{usual}cols*{step}".removesuffix("*1"))
        yield from ((sizes, Grid(each)) for each in _grids(reading, covered, factor))
