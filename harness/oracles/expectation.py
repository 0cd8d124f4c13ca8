"""What an oracle expects of one case."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from clconform.harness.cases.case import Case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.devices.child import Died
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.operation import Maths

USUAL_ROOM = 2**25  # bytes


class Answers(NamedTuple):
    """The right values for some rows of each destination, and how the model was asked for them."""

    accepted: list[Accepted]
    maths: Maths
    sources: Sequence[Any]
    kept: slice = slice(None)  # which rows of the model's result these are
    # The bands that are cut from one answer share this, so that a diagnosis asks the model again only once.
    asked_again: dict[object, Any] | None = None


class Band(NamedTuple):
    """Some rows of the destinations. Bands that follow one another share their answers if those are the same."""

    rows: slice
    answers: Answers


class Expectation:
    """Iterating gives its bands, from the top. They are worked out when they are first needed."""

    instead: Case | None = None  # it is for this case, which is to run in place of the one that was asked about
    narrower: "Expectation | None" = None  # it is worked out already, and whatever passes it would pass this too
    passed: bytes | None = None  # the buffers of a small case, once they have passed with no allowance

    def __init__(self, compute: Callable[[], Iterable[Band]], room: int = USUAL_ROOM) -> None:
        """Answers that take more than `room` bytes are not kept, but computed again each time."""
        self._compute, self._room = compute, room
        self._kept: list[Band] | None = None

    def __iter__(self) -> Iterator[Band]:
        return self._computed() if self._kept is None else iter(self._kept)

    def _computed(self) -> Iterator[Band]:
        kept: list[Band] = []
        room = self._room
        for band in self._compute():
            is_new = not kept or band.answers is not kept[-1].answers
            # Rows cut from an answer for the whole image hold no memory of their own.
            if is_new and band.answers.kept != band.rows:
                room -= sum(each.most_bytes for each in band.answers.accepted)
            if room >= 0:
                kept.append(band)
            else:
                kept.clear()
            yield band
        if room >= 0:
            self._kept = kept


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
    blank = [(number, image) for number, image in enumerate(case.destinations) if case.starts_blank(image)]
    if not blank:
        return case
    buffers = list(case.buffers)
    for _, image in blank:
        buffers[image.buffer.number] = buffers[image.buffer.number].copy()
    answers = None
    for band in expectation:
        if band.answers is not answers:
            answers = band.answers
            rejected = [answers.accepted[number].rejected_values() for number, _ in blank]
        for (_, image), values in zip(blank, rejected, strict=True):
            image.pixels(buffers).view(values.dtype)[band.rows] = values
    for _, image in blank:
        buffers[image.buffer.number].flags.writeable = False
    return Case(case.variant, buffers, case.images, case.params, case.work_group, case.row_period)
