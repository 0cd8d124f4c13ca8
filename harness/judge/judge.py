"""The one judge, for every target and for CPU OpenCV. It changes nothing that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.devices.output import Output
from clconform.harness.judge.diagnosis import symptoms
from clconform.harness.judge.judgement import Byte, Element, Judgement, Topic
from clconform.harness.judge.stray import stray_writes
from clconform.harness.oracles.differences import measure
from clconform.harness.oracles.expectation import Band, Expectation
from clconform.reference.accuracy.rounding import bits, signalling
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.depths import Array
from clconform.reports.formats.records import Fault

_DIAGNOSED_BANDS = 4  # in one case, since each asks the model again


@dataclass(frozen=True)
class Judge:
    allowances: Sequence[Allowance] = ()
    suggestions: Sequence[Allowance] = ()  # not in force; the judgement notes which would have helped
    measure: bool = True  # also find the worst error and count the unchecked elements
    differences: bool = False  # and the least tolerance that would pass
    diagnose: bool = True  # note the symptoms of wrong values

    def __call__(self, case: Case, expectation: Expectation, output: Output) -> Judgement:
        judgement = Judgement()
        with np.errstate(all="ignore"):
            self._destinations(case, expectation, output, judgement)
        for kind, byte in stray_writes(case, output.buffers):
            judgement.faults.setdefault(kind, byte)
        if output.overrun:
            judgement.faults.setdefault(Fault.OUTSIDE, Byte(*output.overrun))
        for diagnostic in output.diagnostics:
            text = diagnostic.text
            if Fault(diagnostic.kind) is Fault.UNSET_MEMORY and any(
                diagnostic.buffer == each.buffer.number for each in case.scratch
            ):
                continue
            if diagnostic.buffer is not None and diagnostic.buffer < len(case.buffers):
                names = [image.name for image in case.images if image.buffer.number == diagnostic.buffer]
                text += f"\nBuffer {diagnostic.buffer} holds {' and '.join(names)}."
            judgement.faults.setdefault(Fault(diagnostic.kind), text)
        return judgement

    def _destinations(self, case: Case, expectation: Expectation, output: Output, total: Judgement) -> None:
        mask = case.mask.pixels(case.buffers) if case.mask else None
        written = [image.pixels(output.buffers) for image in case.destinations]
        last: tuple[Band, Judgement] | None = None
        judge, diagnosed = self, 0
        for band in expectation:
            # In a large case most bands repeat the one before, and so earn the same verdict.
            if last is None or band.answers is not last[0].answers or not _repeats(case, written, mask, last[0], band):
                last = band, Judgement()
                selected = None if mask is None else mask[band.rows] != 0
                for number, pixels in enumerate(written):
                    judge._values(case, band, number, pixels[band.rows], selected, last[1])
                if last[1].diagnosed and (diagnosed := diagnosed + 1) == _DIAGNOSED_BANDS:
                    judge = replace(self, diagnose=False)
            total.add(last[1])

    def _values(
        self, case: Case, band: Band, number: int, after: Array, selected: Array | None, judgement: Judgement
    ) -> None:
        accepted, image = band.answers.accepted[number], case.destinations[number]
        judgement.elements += after.size if selected is None else _count(selected) * after.shape[2]
        if accepted.is_exact and selected is None and after.tobytes() == accepted.lo.tobytes():
            return
        actual = after.copy()
        wrong = ~accepted.contains(actual)
        if selected is not None:
            wrong &= selected
            _check_masked_off(case, band, number, actual, selected, judgement)
        if self.measure and not accepted.is_exact:
            counted = True if selected is None else selected
            judgement.unchecked += _count(accepted.unchecked() & counted)
            if (deviations := accepted.deviations(actual)) is not None:
                judgement.deviations += _count(deviations & counted)
        any_wrong = wrong.any()
        if self.measure and (any_wrong or not accepted.is_exact):
            judgement.worst = max(judgement.worst, accepted.worst_error(actual, selected))
        if self.differences:
            judged = ~accepted.unchecked() & (True if selected is None else selected)
            before = image.pixels(case.buffers)[band.rows] if any_wrong and case.starts_blank(image) else None
            judgement.differences |= measure(accepted, actual, before, judged, wrong, image, band.rows.start)
        if not any_wrong:
            return
        _, maths, sources, kept, asked_again = band.answers
        whole = case.src.parent if case.variant.operands[0][0].reads_parent else case.src
        claim = Claim(
            case.variant.operation.original or case.variant.operation,
            maths,
            sources,
            case.params,
            number,
            accepted,
            actual,
            kept,
            whole.pixels(case.buffers),
        )
        wrong = _excuse(claim, wrong, self.allowances, "allowed", judgement)
        if not (count := _count(wrong)):
            return
        judgement.wrong += count
        _excuse(claim, wrong, self.suggestions, "excusable", judgement)
        if self.diagnose:
            judgement.diagnosed += count
            for name, present in symptoms(claim, wrong, asked_again).items():
                judgement.note("symptom", name, present)
        # In place, a value left alone cannot be told from one computed wrongly.
        untouched = (
            case.starts_blank(image) and (bits(actual) == bits(image.pixels(case.buffers)[band.rows]))[wrong].all()
        )
        kind = Fault.NEVER_WRITTEN if untouched else Fault.WRONG_VALUE
        judgement.note("kind", kind, count)
        judgement.faults.setdefault(kind, _first(wrong, band, number))


def _repeats(case: Case, written: list[Array], mask: Array | None, earlier: Band, band: Band) -> bool:
    images = written if mask is None else [*written, mask, *(each.pixels(case.buffers) for each in case.destinations)]
    return all(pixels[earlier.rows].tobytes() == pixels[band.rows].tobytes() for pixels in images)


def _check_masked_off(case: Case, band: Band, number: int, after: Array, selected: Array, judgement: Judgement) -> None:
    before = case.destinations[number].pixels(case.buffers)[band.rows]
    changed = (bits(before) != bits(after)) & ~selected
    if not changed.any():
        return
    if band.answers.accepted[number].lo.dtype.kind == "f":
        # A kernel may put a masked-off float back, and a device may make a signalling NaN quiet on the way.
        changed &= ~(signalling(before) & np.isnan(after))
    if changed.any():
        judgement.faults.setdefault(Fault.MASKED_OFF, _first(changed, band, number))


def _first(marks: Array, band: Band, number: int) -> Element:
    row, col, channel = (int(index) for index in np.unravel_index(marks.argmax(), marks.shape))
    return Element(number, band.rows.start + row, col, channel)


def _count(marks: Array) -> int:
    return int(np.count_nonzero(marks))


def _excuse(claim: Claim, wrong: Array, allowances: Sequence[Allowance], topic: Topic, judgement: Judgement) -> Array:
    """Returns the elements that stay wrong."""
    for allowance in allowances:
        excused = wrong & allowance.excuses(claim)
        judgement.note(topic, allowance.name, _count(excused))
        wrong = wrong & ~excused
        if not wrong.any():
            break
    return wrong
