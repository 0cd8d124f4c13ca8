"""What an oracle expects of one case."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.cases.recipe import Recipe
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.operation import Maths

_KEPT_ELEMENTS = 2**21  # beyond this, answers are computed again rather than stored


class Answers(NamedTuple):
    """The right values for some rows of each destination, and how the model was asked for them."""

    accepted: list[Accepted]
    maths: Maths
    sources: Sequence[Any]
    kept: slice = slice(None)  # which rows of the model's result these are


class Band(NamedTuple):
    """Some rows of the destinations. Bands that follow one another share their answers if those are the same."""

    rows: slice
    answers: Answers


class Expectation:
    """Iterating gives its bands, from the top."""

    def __init__(self, compute: Callable[[], Iterable[Band]]) -> None:
        kept: list[Band] = []
        elements = 0
        for band in compute():
            is_new = not kept or band.answers is not kept[-1].answers
            # Rows cut from an answer for the whole image hold no memory of their own.
            if is_new and band.answers.kept != band.rows:
                elements += band.answers.accepted[0].lo.size
            if elements > _KEPT_ELEMENTS:
                self._bands = compute
                return
            kept.append(band)
        self._bands = lambda: kept

    def __iter__(self) -> Iterator[Band]:
        return iter(self._bands())


class Oracle(Protocol):
    @property
    def name(self) -> str:
        """What findings call it."""
        ...

    def expect(self, cases: Sequence[Case]) -> list[Expectation]: ...

    def refusal(self, recipe: Recipe, memory: int) -> str:
        """Why it cannot afford this case with so many bytes to work in, if it cannot."""
        ...


def poisoned(case: Case, expectation: Expectation) -> Case:
    """A copy whose destinations hold values that the oracle rejects, so that a pixel never written cannot pass."""
    buffers = list(case.buffers)
    for number, image in enumerate(case.destinations):
        if not case.starts_blank(image):
            continue
        buffer = buffers[image.buffer.number] = buffers[image.buffer.number].copy()
        pixels, answers = image.pixels(buffers), None
        for band in expectation:
            if band.answers is not answers:
                answers = band.answers
                with np.errstate(all="ignore"):
                    rejected = answers.accepted[number].rejected_values()
            pixels.view(rejected.dtype)[band.rows] = rejected
        buffer.flags.writeable = False
    return replace(case, buffers=buffers)
