"""Decides which test a round goes to, so that each gets a fair share and little time goes on building."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.checking.assignment import Assignment
from clconform.harness.fuzz.faults import UsualFaults
from clconform.harness.fuzz.rounds import Round
from clconform.harness.fuzz.steering import Steering
from clconform.harness.plan.tests import Test

_BUILDING_SHARE = 0.3
_LEAD_SECONDS = 0.25  # a test may have had so much more time than the one that has had the least
_SIMULATOR_WEIGHT = 6  # it runs few cases in its time, so it gets less


@dataclass(eq=False)
class Candidate:
    """One test on one device, and what the search has learned of it."""

    assignment: Assignment
    passed_usual: bool  # false if that is not known here
    seconds: float = 0
    reported: set[str] = field(default_factory=set)
    has_conflict: bool = False
    usual: UsualFaults | None = None
    steering: Steering | None = None

    @property
    def test(self) -> Test:
        return self.assignment.test

    @property
    def folder(self) -> str:
        return self.assignment.session.device.folder

    @property
    def is_red(self) -> bool:
        entry = self.assignment.entry
        return not self.reported.issubset(entry.search if entry else ())

    @property
    def simulated(self) -> bool:
        return self.assignment.session.device.kind == "simulator"

    @property
    def program(self) -> tuple[str, str]:
        return self.folder, self.test.unit


class Schedule:
    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self.candidates = list(candidates)
        self._started, self._building = time.monotonic(), 0.0
        self._current: tuple[tuple[str, str], tuple[int, int]] | None = None  # a program, and a work-group shape

    def place(self, one: Round) -> tuple[Candidate, Round]:
        """The round keeps to the program and shape at hand while building has had its share of the time."""
        pool = self.candidates
        if self._current and self._building > _BUILDING_SHARE * (time.monotonic() - self._started):
            program, shape = self._current
            pool, one = [each for each in pool if each.program == program] or pool, one._replace(work_group=shape)
        least = min(each.seconds for each in pool)
        by_operation: dict[str, list[Candidate]] = {}
        for each in pool:
            if each.seconds <= least + _LEAD_SECONDS:
                by_operation.setdefault(each.test.variant.operation.name, []).append(each)
        variants = list(by_operation.values())[one.operation % len(by_operation)]
        candidate = variants[one.variant % len(variants)]
        # Some drivers compile a whole batch again for each shape, which could pass the time limit of a case.
        return candidate, one._replace(work_group=DEFAULT_WORK_GROUP) if candidate.test.batch else one

    def charge(self, candidate: Candidate, one: Round, first_case: float, other_cases: float) -> None:
        """A round's first case includes whatever had to be built."""
        if self._current != (candidate.program, one.work_group):
            self._current, self._building = (candidate.program, one.work_group), self._building + first_case
        candidate.seconds += other_cases * (_SIMULATOR_WEIGHT if candidate.simulated else 1)
