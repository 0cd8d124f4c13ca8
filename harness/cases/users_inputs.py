"""Cases from the user's own pictures and sizes."""

from bisect import bisect
from collections.abc import Iterator

import numpy as np

from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Geometry
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import edge
from clconform.harness.cases.picture_files import Picture
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import AT_END, STRIPES, TELLING
from clconform.harness.cases.variant import Variant
from clconform.reference.operands import Params, Size
from clconform.reports.errors import CannotRun

_SIMULATED_PIXELS = 2**14  # a simulator takes seconds over so many


def users_cases(variant: Variant, limits: Limits, most_bytes: int, simulated: bool) -> Iterator[Recipe]:
    """Two for each picture and size: one with plain buffers, and one with margins and other parameters."""
    factory = CaseFactory(variant, limits, fixed_draws(), "the user's inputs")

    def affordable(what: str, geometry: Geometry, params: Params) -> bool:
        """The user asked for this case, so it is an error if it cannot run."""
        needed = Recipe(variant, limits, geometry, params, ()).size
        if needed > most_bytes:
            raise CannotRun(
                f"{what} takes {needed >> 20:,} MiB of buffers in {variant.id}, and --memory-limit "
                f"leaves room for {most_bytes >> 20:,}"
            )
        return not simulated or geometry.rows * geometry.cols <= _SIMULATED_PIXELS

    for plain in (True, False):
        margins = AT_END if plain else None
        for rows, cols in limits.sizes:
            geometry = factory.geometry(rows, cols, margins)
            params = factory.params(geometry, edge(0)) if plain else factory.modest_params(geometry)
            if affordable(f"the size {cols}x{rows}", geometry, params):
                yield factory.recipe(geometry, params, mask=STRIPES, ranges=TELLING[1])
        for picture in limits.pictures:
            geometry = factory.geometry(*_size_for(picture, factory), margins)
            params = factory.params(geometry, edge(0)) if plain else factory.modest_params(geometry)
            if affordable(picture.name, geometry, params):
                yield _showing(picture, factory, geometry, params)


def _size_for(picture: Picture, factory: CaseFactory) -> Size:
    """That of the largest case whose first source fits in the picture, and which the kernel can take."""
    if not factory.variant.sources:
        raise CannotRun(f"{factory.variant.id} has no source that could hold {picture.name}")
    rule, params = factory.variant.operands[0][0].size, factory.params(factory.geometry(1, 1), edge(0))

    def extent(axis: int) -> int:
        most, multiple = picture.pixels.shape[axis], factory.limits.size_multiple[axis]
        fitting = bisect(range(1, most + 1), most, key=lambda side: rule(side, side, params)[axis])
        return fitting // multiple * multiple

    return extent(0), extent(1)


def _showing(picture: Picture, factory: CaseFactory, geometry: Geometry, params: Params) -> Recipe:
    """Each source holds the picture, moved a little further, so that no two are the same."""
    sources = []
    for position in factory.variant.sources:
        operand, pixel = factory.variant.operands[position]
        rows, cols = operand.size(geometry.rows, geometry.cols, params)
        pixels = picture.as_type(pixel, operand.values)
        pixels = pixels.take(np.arange(rows) + 3 * position, 0, mode="wrap")
        sources.append(pixels.take(np.arange(cols) + 5 * position, 1, mode="wrap"))
    return factory.recipe(geometry, params, sources, mask=STRIPES)
