"""What an oracle expects of one case."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.devices.child import Died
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

    instead: Case | None = None  # it is for this case, which is to run in place of the one that was asked about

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


class Cause(NamedTuple):
    title: str  # of the finding
    detail: str


class Oracle:
    name: str  # what findings call it
    has_reference = True  # it knows the right values, and not only which must agree
    has_tolerance = False  # the user can widen what it accepts
    death: Died | None = None  # the first that it saw while it ran the subject itself

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        raise NotImplementedError

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        """Why it cannot afford this case with so many bytes to work in, if it cannot.

        `ran_before` is what the baseline says of the case, if it says anything.
        """
        return ""

    def comparison(self) -> str:
        """What values were compared with, and how, unless that was the operation's model."""
        return ""

    def notes(self) -> list[str]:
        """What it saw that is no failure."""
        return []

    def cause(self, case: Case) -> Cause | None:
        """Why the values of this case are wrong, if it can find that out."""
        return None

    def require_telling(self) -> None:
        """Raises CannotRun if it has accepted so much that a pass would mean nothing."""


def poisoned(case: Case, expectation: Expectation) -> Case:
    """A copy whose destinations hold values that the oracle rejects, so that a pixel never written cannot pass."""
    if expectation.instead:
        return expectation.instead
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
