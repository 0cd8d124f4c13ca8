"""Compares what a probe's launch left in its buffers with the right answers."""

from dataclasses import dataclass, field

import numpy as np

from clconform.harness.devices.output import Output
from clconform.harness.probes.probe import Place, ProbeBuffer, ProbeCase
from clconform.reference.accuracy.rounding import bits
from clconform.reference.builtins.answers import Answer, Tolerance
from clconform.reference.builtins.rows import Aspect
from clconform.reference.depths import Array
from clconform.reports.formats.records import Fault


@dataclass
class Outcome:
    """Of one case."""

    case: ProbeCase
    faults: dict[Fault, str] = field(default_factory=dict)  # with what the driver said, if anything
    got: dict[int, Array] = field(default_factory=dict)  # the rows of each buffer that is wrong
    wrong: dict[int, Array] = field(default_factory=dict)  # and which of their elements are
    elements: int = 0
    unchecked: int = 0
    deviations: int = 0
    error: float = 0  # the worst, in the units of `tolerance`
    tolerance: Tolerance | None = None
    worst: Place | None = None  # the wrong element with that error, if it is wrong

    @property
    def kind(self) -> Fault:
        return next(kind for kind in Fault if kind in self.faults)

    @property
    def wrong_count(self) -> int:
        return sum(int(np.count_nonzero(each)) for each in self.wrong.values())

    @property
    def shown(self) -> Place | None:
        """The wrong element that says most."""
        for buffer, wrong in self.wrong.items():
            return self.worst or Place(buffer, *divmod(int(wrong.argmax()), wrong.shape[1]))
        return None

    @property
    def aspect(self) -> Aspect | None:
        place = self.shown
        return self.case.lane_aspects.get(place.lane, self.case.aspect) if place else self.case.aspect


def judge(case: ProbeCase, output: Output) -> Outcome:
    outcome = Outcome(case, {Fault(each.kind): each.text for each in output.diagnostics})
    if output.overrun:
        number, offset = output.overrun
        outcome.faults.setdefault(Fault.INVALID_ACCESS, f"write to byte {offset} of {case.buffers[number].name}")
    with np.errstate(all="ignore"):
        for number, (buffer, contents) in enumerate(zip(case.buffers, output.buffers, strict=True)):
            _judge_buffer(outcome, number, buffer, buffer.used(contents))
    return outcome


def _judge_buffer(outcome: Outcome, number: int, buffer: ProbeBuffer, got: Array) -> None:
    if buffer.answer is None:
        kind, wrong = Fault.SOURCE, bits(got) != bits(buffer.values[:, : buffer.lanes])
    else:
        kind, wrong = Fault.WRONG_VALUE, _wrong_values(outcome, number, buffer.answer, got)
    if wrong.any():
        outcome.faults.setdefault(kind, "")
        outcome.got[number], outcome.wrong[number] = got.copy(), wrong


def _wrong_values(outcome: Outcome, number: int, answer: Answer, got: Array) -> Array:
    accepted = answer.accepted
    actual = np.ascontiguousarray(got).reshape(accepted.lo.shape)
    outcome.elements += actual.size
    outcome.unchecked += answer.unchecked
    if actual.tobytes() == accepted.best.tobytes() and not answer.tolerance:
        return np.zeros(got.shape, bool)
    # Most elements lie in the first range. Only the others are held against its alternatives.
    wrong = ~answer.first_range.contains(actual)
    excused = np.zeros_like(wrong)
    if accepted.also is not None and wrong.any():
        others = Answer(accepted.also).changed(lambda array: array[wrong])
        excused[wrong] = others.accepted.contains(actual[wrong])
        wrong &= ~excused
    if (deviations := accepted.deviations(actual)) is not None:
        outcome.deviations += int(np.count_nonzero(deviations))
    if answer.tolerance:
        errors = answer.tolerance.errors(actual).reshape(-1)
        errors[excused.reshape(-1) | ~np.isfinite(errors)] = 0
        worst = int(errors.argmax())
        if errors[worst] >= outcome.error:
            place = Place(number, *divmod(worst, got.shape[1]))
            too_large = wrong.flat[worst] and errors[worst] > (answer.tolerance.allowed or np.inf)
            outcome.error, outcome.tolerance = float(errors[worst]), answer.tolerance
            outcome.worst = place if too_large else None
    return wrong.reshape(got.shape)


def judged_by(outcome: Outcome, other: ProbeCase) -> Outcome:
    """The same results, held against another case's answers for the same inputs."""
    again = Outcome(other)
    with np.errstate(all="ignore"):
        for number, got in outcome.got.items():
            _judge_buffer(again, number, other.buffers[number], got)
    return again
