"""The oracle for a kernel with no reference: its pixels must not change with anything that is no input."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Runner, Subject
from clconform.harness.cases.arranging import plainly_stored, refilled
from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Case
from clconform.harness.cases.coverage import Coverage, fixed_cases
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.child import Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import TooLarge
from clconform.harness.oracles.expectation import Cause, Expectation, Oracle
from clconform.harness.oracles.reference import banded, values_in_words
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.references.causes import Influence, influences
from clconform.harness.references.habits import Habits
from clconform.harness.references.peer import Peer
from clconform.harness.references.rounding import Rounding, beyond
from clconform.harness.references.unjudged import UnjudgedRun, refusal_by_size, run_unjudged, selected
from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operation import Maths


class SelfOracle(Oracle):
    """A case must give the very pixels that it gives with other bytes around its images and in its destinations.

    Those in turn must be what the plainest layout gives, here and on the run's first device. A driver may use other
    instructions for another alignment or work-group, so there a difference that rounding can explain is only noted.
    """

    name = "other run"
    has_reference = False

    def __init__(
        self,
        session: DeviceSession,
        subject: Subject,
        variant: Variant,
        runner: Runner,
        timeouts: tuple[float, float],
        devices: Sequence[Found],
    ) -> None:
        """`timeouts` are the usual one, and the one for use once a case has hung."""
        self._session, self._variant, self._runner = session, variant, runner
        self._timeout, self._hurried_timeout = timeouts
        self._maths = Maths.of(variant.signature, session.traits)
        self._hung = self._work_groups_differed = False
        is_first = not devices or devices[0].record.folder == session.device.folder
        self._peer = None if is_first else Peer(session, devices[0], subject, variant, self._timeout)
        habits = Habits.of(runner.invocation(next(fixed_cases(variant, runner.limits, Coverage.EDGES)).case()))
        flushes = not session.traits.denormals or bool(self._peer and self._peer.flushes)
        self._rounding = Rounding(habits, subject.tolerance, flushes, self._run)
        self._any_work_group = not (habits.groups or habits.atomics)

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        return refusal_by_size(recipe, memory, self._runner.limits, self._session.device)

    def comparison(self) -> str:
        variant, limits = self._variant, self._runner.limits
        storage = {limits.storage_of(operand.name) for operand, _ in variant.operands}
        varied = {
            "offsets": "roi" in storage,
            "steps, the bytes around the ROI": bool(storage & {"roi", "pitched"}),
            "the work-group shape": self._work_groups_differed,
            "in-place use": limits.in_place == "also" and bool(limits.aliases(variant)),
            "earlier contents of the destination": True,
        }
        things = ", ".join(text for text, holds in varied.items() if holds)
        text = f"with no reference, pixels were compared across {things} and a repeat{values_in_words(variant)}"
        return text + (f"; and with those on {self._peer.name}" if self._peer and self._peer.compared else "")

    def notes(self) -> list[str]:
        explained = self._rounding.explained.items()
        notes = [f"pixels differ {topic} by up to {size:.3g}, which rounding can explain" for topic, size in explained]
        return [*notes, self._peer.note] if self._peer and self._peer.note else notes

    def _plain(self, case: Case) -> Case:
        work_group = DEFAULT_WORK_GROUP if self._any_work_group else case.work_group
        return plainly_stored(replace(case, work_group=work_group), self._runner.limits)

    def _local_sizes(self, case: Case) -> object:
        """A kernel or its binding may take no notice of the shape that a case suggests."""
        invocation = self._runner.invocation(case)
        return invocation and [launch.local_size for launch in invocation.launches]

    def _run(self, cases: Sequence[Case]) -> list[UnjudgedRun]:
        return run_unjudged(self._runner, cases, self._hurried_timeout if self._hung else self._timeout)

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        plain = [self._plain(case) for case in cases]
        alike = [None if _same_layout(case, x) else refilled(case) for case, x in zip(cases, plain, strict=True)]
        for case, other in zip(cases, plain, strict=True):
            if case.work_group != other.work_group and not self._work_groups_differed:
                self._work_groups_differed = self._local_sizes(case) != self._local_sizes(other)
        running = plain
        try:
            plain_runs = self._run(plain)
            running = [one or other for one, other in zip(alike, plain, strict=True)]
            others = iter(self._run([each for each in alike if each]))
        except (Died, TooLarge) as error:
            # The cases that died run in place of these, so that the death is blamed, counted and shrunk as any is.
            if isinstance(error, Died) and not error.resources:
                self.death, self._hung = self.death or error, self._hung or error.status == "timeout"
            return [self._anything(each) for each in running]
        alike_runs = [next(others) if each else run for each, run in zip(alike, plain_runs, strict=True)]
        peer_runs = self._peer.run(plain) if self._peer else [None] * len(cases)
        return list(map(self._expectation, plain_runs, alike_runs, peer_runs))

    def _anything(self, case: Case) -> Expectation:
        """Has this case run in place of the one that was asked about, for the sake of a fault that is not in pixels."""
        blank = [image.pixels(case.buffers) for image in case.destinations]
        expectation = banded(blank, 1, self._maths, lambda *rows: [_free(each) for each in rows])
        expectation.instead = case
        return expectation

    def _expectation(self, plain: UnjudgedRun, alike: UnjudgedRun, peer: UnjudgedRun | None) -> Expectation:
        if faulty := next((each for each in (alike, plain) if each.faults or each.declined), None):
            return self._anything(faulty.case)
        # The case is expected to give the other run's values wherever rounding cannot explain a difference.
        other, marks = plain, self._rounding.unexplained(alike.images, plain, "between layouts or work-groups")
        if peer and not _any(marks):
            other, marks = peer, self._unlike_peer(plain, peer)
        sides = zip(marks, other.images, alike.images, strict=True)
        answers = [own if where is None else np.where(where, theirs, own) for where, theirs, own in sides]
        skipped = [alike.untouched(number) & plain.untouched(number) for number in range(len(answers))]
        tolerances = [self._rounding.between_repeats(plain.case, each) for each in answers]

        def accept(*rows: Array) -> list[Accepted]:
            return list(map(_accepted, rows[: len(answers)], rows[len(answers) :], tolerances))

        return banded([*answers, *skipped], plain.case.row_period, self._maths, accept)

    def _unlike_peer(self, own: UnjudgedRun, theirs: UnjudgedRun) -> list[Array | None]:
        assert self._peer
        topic = f"from those on {self._peer.name}"
        return self._rounding.unexplained(own.images, theirs, topic, self._peer.with_nudged_constants)

    def cause(self, case: Case) -> Cause | None:
        with suppress(Died, TooLarge):
            found = self._influences(case) or {Influence.REPEAT.value: Influence.REPEAT}
            kinds = " and ".join(each for each in Influence if each in found.values())
            return Cause(
                f"the pixels of {self._variant.operation.name} change with {kinds}",
                f"what changes the pixels: {'; '.join(found)}",
            )
        return None

    def _influences(self, case: Case) -> dict[str, Influence]:
        [first], plain = self._run([case]), self._plain(case)

        def differs(other: Case) -> bool:
            [run] = self._run([other])
            if first.declined or run.declined:
                return False
            if not _same_layout(case, other):
                return _any(self._rounding.unexplained(first.images, run))
            pairs = zip(first.images, run.images, strict=True)
            return any((beyond(self._rounding.between_repeats(case, x), x, y) & selected(case)).any() for x, y in pairs)

        if found := influences(case, self._runner.limits, self._any_work_group, differs):
            return found
        if differs(plain):
            return {"the plainest layout in place of this one": Influence.LAYOUT}
        if self._peer and (theirs := self._peer.run([plain])[0]) and _any(self._unlike_peer(first, theirs)):
            return {f"the device. The other run was on {self._peer.name}, and either may be wrong": Influence.DEVICE}
        return {}


def _any(marks: list[Array | None]) -> bool:
    return any(each is not None for each in marks)


def _same_layout(one: Case, other: Case) -> bool:
    sizes = [[buffer.size for buffer in case.buffers] for case in (one, other)]
    return list(one.images) == list(other.images) and one.work_group == other.work_group and sizes[0] == sizes[1]


def _free(pixels: Array) -> Accepted:
    return Accepted.anything(np.ones(pixels.shape, bool), pixels.copy())


def _accepted(answer: Array, skipped: Array, tolerance: Tolerance) -> Accepted:
    """Where the kernel seems to have written nothing, it may write any value but the one that will lie there."""
    accepted = Accepted.exactly(answer) if tolerance == Tolerance() else tolerance.around(answer)
    if not skipped.any():
        return accepted
    low, high = np.array(limits(answer.dtype), answer.dtype)
    rejected = accepted.rejected_values()
    below, above = ((bits(rejected) + step).view(answer.dtype) for step in (-1, 1))
    below, above = np.minimum(below, above), np.maximum(below, above)
    nan = skipped | accepted.may_be_nan if answer.dtype.kind == "f" else None
    first = Accepted(np.where(skipped, low, accepted.lo), np.where(skipped, below, accepted.hi), nan, answer)
    return first | Accepted(np.where(skipped, above, accepted.lo), np.where(skipped, high, accepted.hi), nan, answer)
