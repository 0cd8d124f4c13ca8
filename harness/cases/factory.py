"""Makes the recipes of one variant's cases, choosing whatever it is not told."""

import math
import random
import zlib
from collections.abc import Sequence

import numpy as np

from clconform.harness.cases import values
from clconform.harness.cases.draws import Draws, fixed_draws
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import Chooser, edge, params_from
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.cases.window_values import window_values
from clconform.reference.depths import Array, DType
from clconform.reference.footprints import Reduction, Window
from clconform.reference.operands import Params

Ranges = tuple[str, str, str]  # of the first source's values, of the others', and how those relate to the first

# The rows of a larger image repeat, so that the model need not work through all of them. The period is a prime,
# which no tile or overflowing index lines up with.
_REPEATING_PIXELS = 2**17
_ROW_PERIODS = (7, 13, 29, 61, 131, 263, 541, 1087, 2179, 4363, 8731)


def has_windows(variant: Variant) -> bool:
    """Whether each result depends on the pixels around its place."""
    return isinstance(variant.operation.footprint, Window) and not variant.operation.pointwise and bool(variant.sources)


class CaseFactory:
    """Its choices depend on the draws, the variant and the `purpose` alone."""

    def __init__(self, variant: Variant, limits: Limits, draws: Draws, purpose: str) -> None:
        self.variant, self.limits, self.draws, self.seed = variant, limits, draws, draws.seed
        self.aliases = limits.aliases(variant)
        # random() is the one method whose sequence Python promises to keep.
        self._random = random.Random(f"{draws.seed}/{variant.id}/{purpose}").random

    def below(self, limit: int = 2**20) -> int:
        return int(self._random() * limit)

    def pick[T](self, choices: Sequence[T]) -> T:
        return choices[int(self._random() * len(choices))]

    def number(self) -> float:
        return self.pick(self.draws.numbers)

    def integer(self, low: int, high: int) -> int:
        """In a wide range, half of the values lie near zero or the nearer limit, where they would else be rare."""
        if high - low > 64 and self.below(2):
            middle, reach = min(max(0, low), high), 2 ** self.below((high - low).bit_length())
            low, high = max(low, middle - reach), min(high, middle + reach)
        return min(low + self.below(high - low + 1), high)

    def params(self, geometry: Geometry, choose: Chooser | None = None) -> Params:
        if choose is None and self.limits.few_params:
            choose = self._one_of_two_sets()
        choose = choose or (lambda param, context: param.drawn(self, context))
        return params_from(self.variant, self.limits, (geometry.rows, geometry.cols), choose)

    @property
    def own_edge(self) -> int:
        """The one index of the parameters' edges that this variant uses, if it can afford only a few sets."""
        return zlib.crc32(self.variant.id.encode())

    def _one_of_two_sets(self) -> Chooser:
        if self.below(2):
            return edge(self.own_edge)
        # A new factory makes the same draws each time. Those of the fixed cases serve seed 0 too.
        again = CaseFactory(self.variant, self.limits, self.draws if self.seed else fixed_draws(), "parameters")
        return lambda param, context: param.drawn(again, context)

    def reach(self, params: Params) -> int:
        footprint = self.variant.operation.footprint
        return footprint.reach(params) if isinstance(footprint, Window) else 0

    def modest_params(self, geometry: Geometry) -> Params:
        """Drawn ones, unless they would make a large case much larger, as a wide border round one column does."""
        drawn, simplest = self.params(geometry), self.params(geometry, edge(0))
        # A wide window would not make it larger, but it would make it many times slower.
        if _row_period(geometry) and self.reach(drawn) > max(self.reach(simplest), 1):
            return simplest
        with_drawn, with_simplest = (
            Recipe(self.variant, self.limits, geometry, each, ()) for each in (drawn, simplest)
        )
        return drawn if with_drawn.size <= 1.25 * with_simplest.size else simplest

    def geometry(self, rows: int, cols: int, margins: Margins | None = None, in_place: bool = False) -> Geometry:
        """Each image gets its own margins unless they are given, and one in six is continuous."""
        around = tuple(
            margins or (self.pick(self.draws.margins) if self.below(6) else Margins()) for _ in self.variant.operands
        )
        aliased = self.aliases and (in_place or self.limits.in_place == "only")
        alias = self.pick(self.aliases) if aliased else None
        return Geometry(*self.limits.size_from(rows, cols), around, alias, self.below())

    def values(self, dtype: DType, value_range: str, count: int) -> Array:
        source = window_values if has_windows(self.variant) else values.values
        return source(self.seed, dtype, value_range, self.below(), count)

    def recipe(
        self,
        geometry: Geometry,
        params: Params | None = None,
        sources: Sequence[Array] = (),
        mask: int | Array | None = None,
        ranges: Ranges | None = None,
    ) -> Recipe:
        """`sources` and `mask` are repeated or cut to fill their images."""
        params = self.params(geometry) if params is None else params
        ranges = ranges or self._usual_ranges()
        period = None if sources else _row_period(geometry)
        inputs: list[Array] = []
        for position in self.variant.inputs:
            operand, pixel = self.variant.operands[position]
            rows, cols = operand.size(geometry.rows, geometry.cols, params)
            shape = (min(rows, period or rows), cols, pixel.channels)
            if operand.is_mask:
                flat = values.mask_values(self.seed, self.below(), math.prod(shape)) if mask is None else np.uint8(mask)
            elif position < len(sources):
                flat = sources[position]
            elif inputs and ranges[2] != "unrelated" and inputs[0].shape == shape:
                flat = values.related(self.seed, inputs[0].ravel(), pixel.dtype, ranges[2], self.below())
            else:
                flat = self.values(pixel.dtype, ranges[bool(inputs)], math.prod(shape))
            inputs.append(values.confined(values.filling(flat, shape), operand.values))
        return Recipe(self.variant, self.limits, geometry, params, inputs)

    def _usual_ranges(self) -> Ranges:
        """Where many pixels meet in one result, a single NaN or huge value would hide all the others."""
        is_reduction = isinstance(self.variant.operation.footprint, Reduction)
        return self.pick(("small", "small", "ordinary")) if is_reduction else "blend", "blend", "unrelated"

    def holding(self, elements: Sequence[Array], choose: Chooser | None = None) -> Recipe:
        """A case whose sources hold these elements in order, repeated to fill the last row, with no mask."""
        pixels = -(-len(elements[0]) // self.variant.src.channels)
        # An odd width past any vector's, so that both whole vectors and tails see the values.
        cols = 67 if pixels < 2**14 else 515
        geometry = self.geometry(-(-pixels // cols), cols)
        return self.recipe(geometry, self.params(geometry, choose), elements, mask=255)


def _row_period(geometry: Geometry) -> int | None:
    if geometry.rows * geometry.cols <= _REPEATING_PIXELS:
        return None
    return next(period for period in _ROW_PERIODS if period * geometry.cols >= 2**13)
