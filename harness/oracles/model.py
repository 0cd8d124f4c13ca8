"""The oracle that asks an operation's NumPy model, a few rows at a time where its footprint allows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from clconform.harness.cases.case import Case, describe_case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.oracles.cost import bytes_needed
from clconform.harness.oracles.expectation import USUAL_ROOM, Answers, Band, Expectation, Oracle
from clconform.harness.oracles.strips import Strip, first_period, strips_of
from clconform.harness.users_code import users_code
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.depths import Array
from clconform.reference.footprints import Mapped, Reduction, Running, Window
from clconform.reference.operands import Border, Region
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

TALL_BAND_MEMORY = 2**27  # bytes
_BAND_ELEMENTS = 2**15  # the model's temporaries then stay in the processor's cache


def model_sources(case: Case) -> list[Any]:
    """The pixels of each source and then of each in-out image, or a `Region` where the parent counts too."""
    variant = case.variant
    return [
        (case.images[at].region if variant.operands[at][0].reads_parent else case.images[at].pixels)(case.buffers)
        for at in variant.model_inputs
    ]


@dataclass(frozen=True)
class ModelOracle(Oracle):
    maths: Maths
    name: str = "NumPy"
    memory: int = field(default=2 * USUAL_ROOM, compare=False)  # the bytes that a worker may take

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        joined = {
            case: partial(self._band_in_strip, strip, index)
            for strip in strips_of(self.maths, cases)
            for index, case in enumerate(strip.cases)
        }
        # A case exists a little over three times, and its answers may take some of the memory that is left.
        return [
            Expectation(joined.get(case) or partial(self._bands, case), max(self.memory // 2 - 2 * case.size, 0))
            for case in cases
        ]

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        in_bands = isinstance(recipe.variant.operation.footprint, Window | Mapped | Reduction)
        if in_bands or bytes_needed(lambda case: next(self._bands(case)), recipe) <= memory:
            return ""
        return "the model needs whole images, and would pass --memory-limit; give the operation a footprint"

    def _band_in_strip(self, strip: Strip, index: int) -> Iterable[Band]:
        case, answers = strip.cases[index], strip.answers(index)
        return [Band(slice(0, case.dst.rows), answers)] if answers else self._bands(case)

    def _bands(self, case: Case) -> Iterator[Band]:
        variant, dst = case.variant, case.dst
        footprint = variant.operation.footprint
        sources = model_sources(case)
        period = case.row_period
        height = max(1, _BAND_ELEMENTS // (dst.cols * dst.type.channels * period)) * period
        if isinstance(footprint, Window):
            return self._window_bands(case, sources, footprint.reach(case.params), height)
        if isinstance(footprint, Mapped | Running):
            # Taller bands are quicker, but their temporaries would not fit the lowest limits.
            return self._mapped_bands(case, sources, height * (4 if self.memory >= TALL_BAND_MEMORY else 1))
        return self._whole_bands(case, sources, height)

    def _window_bands(self, case: Case, sources: list[Any], reach: int, height: int) -> Iterator[Band]:
        """The model takes a band and the rows within its reach for a whole image, and the spare rows are dropped."""
        rows, height = case.dst.rows, height * -(-4 * reach // height) if reach else height
        # A source whose size does not follow the case's is a table, of which every band needs the whole.
        rules = [case.variant.operands[position][0].size for position in case.variant.model_inputs]
        follow = [rule(1, 1, case.params) != rule(2, 1, case.params) for rule in rules]
        answers = None
        for top in range(0, rows, height):
            start, stop = max(top - reach, 0), min(top + height + reach, rows)
            kept = slice(top - start, min(top + height, rows) - start)
            part = [
                _cut(source, start, stop, rows, reach) if follows else source
                for source, follows in zip(sources, follow, strict=True)
            ]
            if answers is None or answers.kept != kept or not all(map(_same, part, answers.sources)):
                accepted = self._ask_band(case, part, stop - start)
                answers = Answers([each.rows(kept) for each in accepted] if reach else accepted, self.maths, part, kept)
            yield Band(slice(top, top + height), answers)

    def _ask_band(self, case: Case, sources: list[Any], rows: int) -> list[Accepted]:
        if not (case.variant.pixels_stand_alone and (period := first_period(sources))):
            return self._ask(case, self.maths, sources, rows)
        accepted = self._ask(case, self.maths, period, *period[0].shape[:2])
        return [each.rearranged(lambda row: np.resize(row, (rows, case.dst.cols, row.shape[2]))) for each in accepted]

    def _mapped_bands(self, case: Case, sources: list[Any], height: int) -> Iterator[Band]:
        carried: dict[int, Any] = {}
        for top in range(0, case.dst.rows, height):
            rows = slice(top, min(top + height, case.dst.rows))
            maths = replace(self.maths, rows=rows, size=(case.dst.rows, case.dst.cols), carried=carried)
            # A view of the source in another order is slow to read, and an answer is read several times.
            accepted = [
                each.rearranged(np.ascontiguousarray) for each in self._ask(case, maths, sources, rows.stop - top)
            ]
            yield Band(rows, Answers(accepted, maths, sources))

    def _whole_bands(self, case: Case, sources: list[Any], height: int) -> Iterator[Band]:
        """The model runs once. Its answer is still cut up, to keep the judge's temporaries small."""
        accepted = self._ask(case, self.maths, sources)
        rows = max(image.rows for image in case.destinations)
        height = height if len({image.rows for image in case.destinations}) == 1 else rows
        asked_again: dict[object, Any] = {}
        for top in range(0, rows, height):
            band = slice(top, top + height)
            yield Band(band, Answers([each.rows(band) for each in accepted], self.maths, sources, band, asked_again))

    def _ask(self, case: Case, maths: Maths, sources: list[Any], rows: int = 0, cols: int = 0) -> list[Accepted]:
        """`rows` and `cols` give the size of the answer, where that is not the destination's."""
        operation = case.variant.operation
        try:
            accepted = users_code(f"the model of {operation.name}", operation.accepted, maths, sources, case.params)
        except CannotRun as error:
            raise CannotRun(f"{error}\non this input:\n{describe_case(case)}") from None
        for answer, image in zip(accepted, case.destinations, strict=True):
            if answer.lo.shape != (wanted := (rows or image.rows, cols or image.cols, image.type.channels)):
                raise CannotRun(f"the model of {operation.name} gave shape {answer.lo.shape}, not {wanted}")
        return accepted


def _cut(source: Array | Region, start: int, stop: int, rows: int, reach: int) -> Array | Region:
    """Some rows of a source. One with more rows than the destination keeps that many more."""
    if isinstance(source, Region):
        top, bottom, left, right = source.border
        inside = Region(source.parent, Border(top + start, bottom + rows - stop, left, right))
        return inside.grown(Border(reach, reach, reach, reach))
    part = np.ascontiguousarray(source[start : stop + len(source) - rows])
    part.flags.writeable = False
    return part


def _same(one: Array | Region, other: Array | Region) -> bool:
    if isinstance(one, Region) and isinstance(other, Region):
        return one.border == other.border and _same(one.parent, other.parent)
    return isinstance(one, np.ndarray) and isinstance(other, np.ndarray) and one.tobytes() == other.tobytes()
