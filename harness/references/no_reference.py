"""The oracle for a kernel with no reference: its pixels must not change with anything that is no input."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Runner, Subject, Unsupported
from clconform.harness.cases.arranging import plainly_stored, refilled
from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.child import Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import BuildFailed, TooLarge
from clconform.harness.oracles.differences import distance
from clconform.harness.oracles.expectation import Cause, Expectation, Oracle
from clconform.harness.oracles.reference import banded, values_in_words
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.references.causes import Influence, influences
from clconform.harness.references.rounding import Habits, latitude, nudged
from clconform.harness.references.trial import Trial, refusal_by_size, run_trials, selected
from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operation import Maths

_COMPARED_BYTES = 2**17  # larger cases are not run on another device
_NUDGED_BYTES = 2**22
_SENSITIVITY = 4  # rounding explains a difference of up to so many times that which a nudge makes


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
        self._maths, self._stated = Maths.of(variant.signature, session.traits), subject.tolerance
        self._habits = Habits.of(subject.own_program(variant) if isinstance(subject, Binding) else None)
        self._flushes = not session.traits.denormals
        self._rounded: dict[str, float] = {}  # the largest difference that was put down to rounding, by what differed
        self._notes: dict[str, None] = {}
        self._hung = self._work_groups_differed = False
        self._peer: Runner | None = None
        self._peer_name, self._peer_compared = "", False
        if devices and devices[0].record.folder != session.device.folder:
            self._open_peer(subject, devices[0])

    def _open_peer(self, subject: Subject, found: Found) -> None:
        self._peer_name = found.record.title
        peer = self._session.beside(found)
        self._flushes |= not peer.traits.denormals
        try:
            self._peer = subject.prepare(peer, self._variant)
        except (Unsupported, BuildFailed, Died):
            self._notes[f"not compared with {self._peer_name}, where the kernel does not run"] = None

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
        return text + (f"; and with those on {self._peer_name}" if self._peer_compared else "")

    def notes(self) -> list[str]:
        rounded = [
            f"pixels differ {between} by up to {size:.3g}, which rounding can explain"
            for between, size in self._rounded.items()
        ]
        return [*rounded, *self._notes]

    @property
    def _any_work_group(self) -> bool:
        return not (self._habits.groups or self._habits.atomics)

    def _plain(self, case: Case, runner: Runner) -> Case:
        work_group = DEFAULT_WORK_GROUP if self._any_work_group else case.work_group
        return plainly_stored(replace(case, work_group=work_group), runner.limits)

    def _local_sizes(self, case: Case) -> object:
        """A kernel or its binding may take no notice of the shape that a case suggests."""
        invocation = self._runner.invocation(case)
        return invocation and [launch.local_size for launch in invocation.launches]

    def _run(self, cases: Sequence[Case]) -> list[Trial]:
        return run_trials(self._runner, cases, self._hurried_timeout if self._hung else self._timeout)

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        plain = [self._plain(case, self._runner) for case in cases]
        alike = [None if _same_layout(case, x) else refilled(case) for case, x in zip(cases, plain, strict=True)]
        for case, other in zip(cases, plain, strict=True):
            if case.work_group != other.work_group and not self._work_groups_differed:
                self._work_groups_differed = self._local_sizes(case) != self._local_sizes(other)
        running = plain
        try:
            plain_trials = self._run(plain)
            running = [one or other for one, other in zip(alike, plain, strict=True)]
            others = iter(self._run([each for each in alike if each]))
        except (Died, TooLarge) as error:
            # The cases that died run in place of these, so that the death is blamed, counted and shrunk as any is.
            if isinstance(error, Died) and not error.resources:
                self.death, self._hung = self.death or error, self._hung or error.status == "timeout"
            return [self._anything(each) for each in running]
        alike_trials = [next(others) if each else trial for each, trial in zip(alike, plain_trials, strict=True)]
        return list(map(self._expectation, cases, plain_trials, alike_trials, self._on_peer(cases)))

    def _on_peer(self, cases: Sequence[Case]) -> list[Trial | None]:
        """A fault on the other device is found by that device's own test."""
        if self._peer is None:
            return [None] * len(cases)
        small = [self._plain(case, self._peer) for case in cases if case.size <= _COMPARED_BYTES]
        try:
            trials = iter(run_trials(self._peer, small, self._timeout))
        except (Died, TooLarge, Unsupported):
            self._notes[f"some cases were not compared with {self._peer_name}, where the kernel failed on them"] = None
            self._peer = None
            return [None] * len(cases)
        found = [next(trials) if case.size <= _COMPARED_BYTES else None for case in cases]
        return [each if each and not (each.faults or each.declined) else None for each in found]

    def _anything(self, case: Case) -> Expectation:
        """Has this case run in place of the one that was asked about, for the sake of a fault that is not in pixels."""
        blank = [image.pixels(case.buffers) for image in case.destinations]
        expectation = banded(blank, 1, self._maths, lambda *rows: [_free(each) for each in rows])
        expectation.instead = case
        return expectation

    def _expectation(self, case: Case, plain: Trial, alike: Trial, peer: Trial | None) -> Expectation:
        if faulty := next((each for each in (alike, plain) if each.faults or each.declined), None):
            return self._anything(faulty.case)
        answers = self._settled(alike.images, plain, "between layouts or work-groups")
        if peer:
            self._peer_compared = True
            if all(one is other for one, other in zip(answers, alike.images, strict=True)):
                answers = self._settled(answers, peer._replace(case=plain.case), f"from those on {self._peer_name}")
        skipped = [alike.untouched(number) & plain.untouched(number) for number in range(len(answers))]
        tolerances = [self._between_repeats(case, each) for each in answers]

        def accept(*rows: Array) -> list[Accepted]:
            return list(map(_accepted, rows[: len(answers)], rows[len(answers) :], tolerances))

        return banded([*answers, *skipped], case.row_period, self._maths, accept)

    def _between_repeats(self, case: Case, answer: Array) -> Tolerance:
        """The order of atomic additions changes from run to run, and with it the rounding of a sum of floats."""
        is_unsteady = self._habits.atomics and answer.dtype.kind == "f"
        return self._stated or (latitude(case, answer, self._habits) if is_unsteady else Tolerance())

    def _settled(self, images: list[Array], other: Trial, between: str) -> list[Array]:
        """These images, with the other's values wherever they differ by more than rounding can explain."""
        unexplained = self._unexplained(images, other, between)
        return [
            np.where(x, theirs, own) if np.any(x) else own
            for x, theirs, own in zip(unexplained, other.images, images, strict=True)
        ]

    def _unexplained(self, images: list[Array], other: Trial, between: str = "") -> list[Array | bool]:
        found: list[Array | bool] = []
        for number, (own, theirs) in enumerate(zip(images, other.images, strict=True)):
            if own is theirs or np.array_equal(bits(own), bits(theirs)):
                found.append(False)
                continue
            tolerance = self._stated or latitude(other.case, theirs, self._habits)
            beyond = _beyond(tolerance, theirs, own, self._flushes and own.dtype == np.float32) & selected(other.case)
            if beyond.any() and self._habits.floats and not self._stated and other.case.size <= _NUDGED_BYTES:
                beyond &= distance(own, theirs) > _SENSITIVITY * self._sensitivity(other.case, number)
            if between and not beyond.any():
                differing = (bits(own) != bits(theirs)) & selected(other.case)
                if size := float(distance(own[differing], theirs[differing]).max(initial=0)):
                    self._rounded[between] = max(self._rounded.get(between, 0), size)
            found.append(beyond)
        return found

    def _sensitivity(self, case: Case, number: int) -> Array | float:
        """How far each element moves when the inputs move by a rounding error, as it does at a threshold."""
        with suppress(Died):
            first, *others = self._run([case, *nudged(case)])
            if others and not any(each.declined for each in (first, *others)):
                farthest: Array = np.max([distance(first.images[number], x.images[number]) for x in others], axis=0)
                return farthest
        return 0.0

    def cause(self, case: Case) -> Cause | None:
        with suppress(Died, TooLarge):
            [first] = self._run([case])
            if first.declined:
                return None

            def differs(other: Case) -> bool:
                [trial] = self._run([other])
                if trial.declined:
                    return False
                if _same_layout(case, other):
                    pairs = zip(first.images, trial.images, strict=True)
                    return any((_beyond(self._between_repeats(case, x), x, y) & selected(case)).any() for x, y in pairs)
                return any(map(np.any, self._unexplained(first.images, trial)))

            found = influences(case, self._runner.limits, self._any_work_group, differs)
            if not found and differs(self._plain(case, self._runner)):
                found = {"the plainest layout in place of this one": Influence.LAYOUT}
            if (
                not found
                and (peer := self._on_peer([case])[0])
                and any(map(np.any, self._unexplained(first.images, peer)))
            ):
                found = {
                    f"the device: the other run was on {self._peer_name}, and either may be wrong": Influence.DEVICE
                }
            found = found or {Influence.REPEAT.value: Influence.REPEAT}
            kinds = " and ".join(each for each in Influence if each in found.values())
            return Cause(f"the pixels change with {kinds}", f"what changes the pixels: {'; '.join(found)}")
        return None


def _same_layout(one: Case, other: Case) -> bool:
    sizes = [[buffer.size for buffer in case.buffers] for case in (one, other)]
    return list(one.images) == list(other.images) and one.work_group == other.work_group and sizes[0] == sizes[1]


def _beyond(tolerance: Tolerance, ideal: Array, actual: Array, flushes: bool = False) -> Array:
    """Only the elements that differ get bounds, which for all of a large image would take too much memory."""
    beyond: Array = bits(ideal) != bits(actual)
    for rows in np.array_split(np.arange(len(ideal)), min(len(ideal), ideal.size // 2**20 + 1)):
        band = slice(rows[0], rows[-1] + 1)
        marks = beyond[band].copy()
        beyond[band][marks] = ~tolerance.around(ideal[band][marks], flushes).contains(actual[band][marks])
    return beyond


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
