"""Saves calls of a pointwise model, which cannot tell where a pixel lies or which case it is from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.cases.values import PERIOD
from clconform.harness.oracles.expectation import Answers
from clconform.harness.users_code import users_code
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.depths import Array
from clconform.reference.operands import Params
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

_SMALL_ELEMENTS = 2**12  # on a larger case, the model's arithmetic costs more than calling it
_STRIP_ELEMENTS = 2**15


class Strip:
    """Small cases of one variant, laid end to end as one row of pixels. The model is asked once for all of them."""

    def __init__(self, maths: Maths, cases: list[Case]) -> None:
        self._maths, self.cases = maths, cases
        self._sizes = [(case.dst.rows, case.dst.cols) for case in cases]
        self._counts = [rows * cols for rows, cols in self._sizes]
        self._starts = [0, *accumulate(self._counts)]

    def answers(self, index: int) -> Answers | None:
        """For one of the cases. None if the model has a mistake, which is then best shown on that case alone."""
        if self._accepted is None:
            return None
        start, stop, (rows, cols) = self._starts[index], self._starts[index + 1], self._sizes[index]

        def own_part(row: Array) -> Array:
            return row[0, start:stop].reshape(rows, cols, -1)

        accepted = [each.rearranged(own_part) for each in self._accepted]
        return Answers(accepted, self._maths, [own_part(row) for row in self._sources])

    @cached_property
    def _sources(self) -> list[Array]:
        rows = []
        for position in self.cases[0].variant.model_inputs:
            images = [case.images[position].pixels(case.buffers) for case in self.cases]
            rows.append(np.concatenate(images, axis=None).reshape(1, self._starts[-1], -1))
            rows[-1].flags.writeable = False
        return rows

    def _params(self) -> Params:
        """Each parameter as an array that has, for each pixel, the value in that pixel's case."""
        return {
            name: np.repeat([case.params[name] for case in self.cases], self._counts, 0).reshape(
                1, self._starts[-1], -1
            )
            for name in self.cases[0].params
        }

    @cached_property
    def _accepted(self) -> list[Accepted] | None:
        first = self.cases[0]
        try:
            accepted = users_code("", first.variant.operation.accepted, self._maths, self._sources, self._params())
        except CannotRun:
            return None
        shapes = [(1, self._starts[-1], image.type.channels) for image in first.destinations]
        return accepted if [each.lo.shape for each in accepted] == shapes else None


def strips_of(maths: Maths, cases: Sequence[Case]) -> Iterator[Strip]:
    """The cases that are worth joining, if their operation allows it."""
    if len(cases) < 2 or not (variant := cases[0].variant).pixels_stand_alone:
        return
    if variant.operation.params and not variant.operation.broadcasts:
        return
    groups: list[list[Case]] = []
    room = 0
    for case in cases:
        dst = case.dst
        if (elements := dst.rows * dst.cols * dst.type.channels) > _SMALL_ELEMENTS:
            continue
        if elements > room:
            groups.append([])
            room = _STRIP_ELEMENTS
        groups[-1].append(case)
        room -= elements
    yield from (Strip(maths, group) for group in groups if len(group) > 1)


def first_period(sources: Sequence[Array]) -> list[Array]:
    """Large images are cut from pools of values that repeat. If all of these do, one period of each, as a row."""
    if not sources or (count := len(sources[0]) * sources[0].shape[1]) < 2 * PERIOD:
        return []
    rows = [source.reshape(1, count, -1) for source in sources]
    repeat = all(row[:, PERIOD:].tobytes() == row[:, :-PERIOD].tobytes() for row in rows)
    return [row[:, :PERIOD] for row in rows] if repeat else []
