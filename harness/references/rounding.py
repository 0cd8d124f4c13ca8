"""Tells the differences between two runs of one kernel that rounding can explain from those that it cannot."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.devices.child import Died
from clconform.harness.oracles.differences import distance
from clconform.harness.oracles.reference import largest_finite
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.references.habits import Habits
from clconform.harness.references.nudges import nudged_cases
from clconform.harness.references.unjudged import UnjudgedRun, selected
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array

_ROUGH_ERROR = 2**-7
_NUDGED_BYTES = 2**22  # a larger case is too slow to run many times
_SENSITIVITY = 4  # rounding explains a difference of up to so many times that which a nudge makes
_CHAOTIC = 0.01  # a result that nudged constants move by this share of the largest value can be anything


@dataclass
class Rounding:
    habits: Habits
    stated: Tolerance | None  # the user's, which takes the place of all that is worked out here
    flushes: bool  # a device in play may take single-precision denormals for zero
    run: Callable[[Sequence[Case]], list[UnjudgedRun]]
    explained: dict[str, float] = field(default_factory=dict)  # the largest difference so far, by what was compared

    def between_repeats(self, case: Case, answer: Array) -> Tolerance:
        """The order of atomic additions changes from run to run, and with it the rounding of a sum of floats."""
        is_unsteady = self.habits.atomics and answer.dtype.kind == "f"
        return self.stated or (self._latitude(case, answer) if is_unsteady else Tolerance())

    def unexplained(
        self,
        images: Sequence[Array],
        other: UnjudgedRun,
        topic: str = "",
        with_nudged_constants: Callable[[Case], list[UnjudgedRun]] | None = None,
    ) -> list[Array | None]:
        """For each destination, where it differs by more than rounding can explain; None if nowhere."""
        case, found = other.case, list[Array | None]()
        for number, (own, theirs) in enumerate(zip(images, other.images, strict=True)):
            if own is theirs or np.array_equal(bits(own), bits(theirs)):
                found.append(None)
                continue
            tolerance = self.stated or self._latitude(case, theirs)
            marks = beyond(tolerance, theirs, own, self.flushes and own.dtype == np.float32) & selected(case)
            may_nudge = self.habits.floats and not self.stated and case.size <= _NUDGED_BYTES
            if may_nudge and marks.any():
                moved = _farthest(number, lambda: self.run([case, *nudged_cases(case)]))
                marks &= distance(own, theirs) > _SENSITIVITY * moved
            if may_nudge and marks.any() and with_nudged_constants:
                moved = _farthest(number, lambda: self.run([case]) + with_nudged_constants(case))
                marks &= (distance(own, theirs) > _SENSITIVITY * moved) & (moved <= _CHAOTIC * largest_finite(own))
            if topic and not marks.any():
                differing = (bits(own) != bits(theirs)) & selected(case)
                if size := float(distance(own[differing], theirs[differing]).max(initial=0)):
                    self.explained[topic] = max(self.explained.get(topic, 0), size)
            found.append(marks if marks.any() else None)
        return found

    def _latitude(self, case: Case, answer: Array) -> Tolerance:
        """How far other instructions, or another order of atomic additions, can move a result of this case."""
        # An image of any type may have been computed in single precision.
        relative = _ROUGH_ERROR if self.habits.rough else Tolerance.usual(np.dtype(np.float32)).rtol
        if answer.dtype.kind != "f":
            top = largest_finite(answer) if self.habits.floats else 0
            # In an image of zeros and ones, a step of one is no small difference.
            return Tolerance(1 + relative * top if top > 1 else 0)
        sources = [case.images[position].pixels(case.buffers) for position in case.variant.model_inputs]
        # Where terms cancel, the error is in proportion to the terms and not to the result.
        scale = max(largest_finite(each) for each in (answer, *sources) if each.dtype.kind == "f")
        relative = max(relative, Tolerance.usual(answer.dtype).rtol)
        if self.habits.atomics:
            # Each of the terms of a sum adds a rounding error, and the errors partly cancel.
            terms = max((each.size for each in sources), default=1) / answer.size
            relative = max(relative, terms**1.5 * float(np.finfo(answer.dtype).eps))
        return Tolerance(min(relative * scale, float(np.finfo(np.float64).max)))


def _farthest(number: int, run: Callable[[], list[UnjudgedRun]]) -> Array | float:
    """How far each element of a destination moves from the first of some runs to any other."""
    with suppress(Died):
        first, *others = (each.images[number] for each in run() if not each.declined)
        return reduce(np.maximum, (distance(first, each) for each in others), np.zeros(first.shape))
    return 0.0


def beyond(tolerance: Tolerance, ideal: Array, actual: Array, flushes: bool = False) -> Array:
    """Only the elements that differ get bounds, which for all of a large image would take too much memory."""
    found: Array = bits(ideal) != bits(actual)
    height = max(1, 2**20 // ideal[0].size)
    for band in (slice(top, top + height) for top in range(0, len(ideal), height)):
        marks = found[band].copy()
        found[band][marks] = ~tolerance.around(ideal[band][marks], flushes).contains(actual[band][marks])
    return found
