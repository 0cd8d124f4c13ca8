"""The one judge, for every target and for CPU OpenCV."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.devices.arena import Output
from clconform.harness.engine.diagnosis import symptoms
from clconform.harness.engine.expectation import Band, Expectation
from clconform.reference.accuracy.rounding import bits, signalling
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.pixels import Array

INVALID_ACCESS = "invalid access"
DATA_RACE = "data race"
OUTSIDE = "wrote outside the ROI"
SOURCE = "changed a source"
MASKED_OFF = "wrote a masked-off pixel"
NEVER_WRITTEN = "never written"
WRONG_VALUE = "wrong value"
DEATHS = ("crash", "timeout", "build-error")  # the last is OpenCV's, which builds as it goes
# The gravest first.
KINDS = (*DEATHS, OUTSIDE, INVALID_ACCESS, DATA_RACE, "unset memory", SOURCE, MASKED_OFF, NEVER_WRITTEN, WRONG_VALUE)
STRAY = frozenset((OUTSIDE, SOURCE))


class Element(NamedTuple):
    output: int
    row: int
    col: int
    channel: int


class Byte(NamedTuple):
    buffer: int
    offset: int  # negative, or past the end, if the kernel left the buffer


@dataclass(slots=True)
class Judgement:
    """The verdict on one case, or the sum of many."""

    faults: dict[str, Element | Byte | str] = field(default_factory=dict)  # the first of each kind
    elements: int = 0
    wrong: int = 0
    unchecked: int = 0
    deviations: int = 0
    worst: tuple[float, float] = (0.0, 0.0)  # the error, and what was allowed there
    # Elements by what was noticed about them: ("allowed" | "excusable" | "symptom" | "kind", a name).
    notes: Counter[tuple[str, str]] | None = None

    def note(self, topic: str, name: str, count: int) -> None:
        if count:
            self.notes = self.notes or Counter()
            self.notes[topic, name] += int(count)

    def noted(self, topic: str) -> dict[str, int]:
        return {name: count for (each, name), count in sorted((self.notes or {}).items()) if each == topic}

    def add(self, other: "Judgement") -> None:
        self.faults = other.faults | self.faults
        self.elements += other.elements
        self.wrong += other.wrong
        self.unchecked += other.unchecked
        self.deviations += other.deviations
        self.worst = max(self.worst, other.worst)
        if other.notes:
            self.notes = (self.notes or Counter()) + other.notes


@dataclass(frozen=True)
class Judge:
    allowances: Sequence[Allowance] = ()
    suggestions: Sequence[Allowance] = ()  # not in force; the judgement notes which would have helped
    measure: bool = True  # also find the worst error and count the unchecked elements

    def __call__(self, expectation: Expectation, output: Output) -> Judgement:
        """Overwrites the destination ROIs in `output`, so that one comparison can then check all the rest."""
        case, judgement = expectation.case, Judgement()
        with np.errstate(all="ignore"):
            for band in expectation.bands():
                for number, image in enumerate(case.destinations):
                    after = image.pixels(output.buffers)[band.rows]
                    before = image.pixels(case.buffers)[band.rows]
                    self._values(expectation, band, number, after, before, judgement)
                    np.copyto(after, before, where=_may_differ(band, number, before, after))
        for number, (before, after) in enumerate(zip(case.buffers, output.buffers, strict=True)):
            if (offset := _first_difference(before, after)) is not None:
                _stray(case, Byte(number, offset), judgement)
        if output.overrun:
            judgement.faults.setdefault(OUTSIDE, Byte(*output.overrun))
        for diagnostic in output.diagnostics:
            judgement.faults.setdefault(diagnostic.kind, diagnostic.text)
        return judgement

    def _values(
        self,
        expectation: Expectation,
        band: Band,
        number: int,
        after: Array,
        before: Array,
        judgement: Judgement,
    ) -> None:
        accepted, selected = band.answers[number], band.selected
        judgement.elements += after.size if selected is None else _count(selected) * after.shape[2]
        if accepted.is_exact and selected is None and after.tobytes() == accepted.lo.tobytes():
            return
        actual = after.copy()
        wrong = ~accepted.contains(actual)
        if selected is not None:
            wrong &= selected
        if self.measure and not accepted.is_exact:
            counted = True if selected is None else selected
            judgement.unchecked += _count(accepted.unchecked() & counted)
            if (deviations := accepted.deviations(actual)) is not None:
                judgement.deviations += _count(deviations & counted)
        any_wrong = wrong.any()
        if self.measure and (any_wrong or not accepted.is_exact):
            judgement.worst = max(judgement.worst, accepted.worst_error(actual, selected))
        if not any_wrong:
            return
        case = expectation.case
        operation = case.variant.operation
        claim = Claim(operation, expectation.maths, band.sources, case.params, number, accepted, actual, band.rows)
        wrong = _excuse(claim, wrong, self.allowances, "allowed", judgement)
        if not (count := _count(wrong)):
            return
        judgement.wrong += count
        _excuse(claim, wrong, self.suggestions, "excusable", judgement)
        for name, present in symptoms(claim, wrong).items():
            judgement.note("symptom", name, present)
        # In place, a value left alone cannot be told from one computed wrongly.
        poisoned = case.destinations[number].buffer.number >= len(case.inputs)
        kind = NEVER_WRITTEN if poisoned and (bits(actual) == bits(before))[wrong].all() else WRONG_VALUE
        judgement.note("kind", kind, count)
        row, col, channel = (int(index) for index in np.unravel_index(wrong.argmax(), wrong.shape))
        judgement.faults.setdefault(kind, Element(number, band.rows.start + row, col, channel))


def _may_differ(band: Band, number: int, before: Array, after: Array) -> Array | bool:
    """The elements of a destination that need not keep their bytes."""
    if band.selected is None:
        return True
    if band.answers[number].lo.dtype.kind != "f":
        return band.selected
    # A kernel may put a masked-off float back, and a device may make a signalling NaN quiet on the way.
    free: Array = band.selected | (signalling(before) & np.isnan(after))
    return free


def _count(marks: Array) -> int:
    return int(np.count_nonzero(marks))


def _excuse(claim: Claim, wrong: Array, allowances: Sequence[Allowance], topic: str, judgement: Judgement) -> Array:
    """Returns the elements that stay wrong."""
    for allowance in allowances:
        excused = wrong & allowance.excuses(claim)
        judgement.note(topic, allowance.name, _count(excused))
        wrong = wrong & ~excused
        if not wrong.any():
            break
    return wrong


def _first_difference(before: Array, after: Array) -> int | None:
    piece = 2**18
    for start in range(0, before.size, piece):
        old, new = before[start : start + piece], after[start : start + piece]
        if old.tobytes() != new.tobytes():
            return start + int((old != new).argmax())
    return None


def _stray(case: Case, byte: Byte, judgement: Judgement) -> None:
    kind = SOURCE
    for image in case.destinations:
        if image.buffer.number == byte.buffer:
            row, within = divmod(byte.offset - image.offset, image.step)
            kind = MASKED_OFF if 0 <= row < image.rows and within < image.cols * image.type.size else OUTSIDE
    judgement.faults.setdefault(kind, byte)
