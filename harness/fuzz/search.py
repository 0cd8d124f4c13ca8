"""One worker's search: the failures of earlier searches first, and then rounds of drawn cases until time is up."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from clconform.harness.bindings.subject import Unsupported
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.checking.checker import Checker
from clconform.harness.checking.run_cases import run_cases
from clconform.harness.checking.score import GroupScore, Numbered, Score
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.explain.counterexample import shrunk
from clconform.harness.explain.finding import describe_conflict, explain
from clconform.harness.explain.new_faults import Suspects
from clconform.harness.fuzz import news
from clconform.harness.fuzz.faults import ListingScore, NamedFault, UsualFaults, listing_supervisor, named_faults
from clconform.harness.fuzz.narrowing import slips_from
from clconform.harness.fuzz.rounds import Round, factory_for, recipes_of, rounds
from clconform.harness.fuzz.schedule import Candidate, Schedule
from clconform.harness.fuzz.spread import spread_of
from clconform.harness.fuzz.steering import Steering, can_steer
from clconform.harness.fuzz.stored import restored, stored
from clconform.reports.formats.fuzz_failures import StoredFailure

_STEERED_CASES = 8  # in each round of a test whose results need not be exact


class Searcher:
    def __init__(self, candidates: Sequence[Candidate], tell: Callable[[news.News], None]) -> None:
        self._schedule, self._tell = Schedule(candidates), tell
        self._deadline = 0.0

    def run(self, seconds: float, earlier: Iterable[StoredFailure], stream: random.Random) -> None:
        self._deadline = time.monotonic() + seconds
        by_key = {(each.folder, each.test.id): each for each in self._schedule.candidates}
        for failure in earlier:
            if candidate := by_key.get((failure.device, failure.id)):
                with self._unless_unbuildable(candidate):
                    self._try_again(candidate, failure)
        for drawn in rounds(stream):
            if not self._schedule.candidates:
                return
            candidate, one = self._schedule.place(drawn)
            with self._unless_unbuildable(candidate):
                self._run_round(candidate, one)
            if time.monotonic() > self._deadline:
                return

    @contextmanager
    def _unless_unbuildable(self, candidate: Candidate) -> Iterator[None]:
        """The usual cases have reported a test that cannot be built, so the search leaves it out."""
        try:
            yield
        except (Unsupported, BuildFailed, Died):
            self._schedule.candidates = [each for each in self._schedule.candidates if each is not candidate]

    def _checkers(self, candidate: Candidate) -> tuple[Checker, Checker | None]:
        checker, second = candidate.assignment.checkers()
        checker.runner.process.turn_to(candidate)
        return checker, None if candidate.has_conflict else second

    def _try_again(self, candidate: Candidate, failure: StoredFailure) -> None:
        started, (checker, second) = time.monotonic(), self._checkers(candidate)
        recipe = restored(failure.recipe, candidate.test.variant, checker.runner.limits)
        supervisor, score = listing_supervisor(checker)
        run_cases([recipe] if recipe else [], supervisor, None, candidate.assignment.room)
        self._follow_up(candidate, score, checker, second)
        self._tell(news.Figures(failure.device, spread_of(score.recipes, time.monotonic() - started)))
        if not score.failures:
            self._tell(news.FaultGone(failure.device, failure.id, failure.fault))

    def _run_round(self, candidate: Candidate, one: Round) -> None:
        started, folder = time.monotonic(), candidate.folder
        checker, second = self._checkers(candidate)
        factory = factory_for(one, candidate.test.variant, checker.runner.limits)
        recipes = recipes_of(one, factory, candidate.simulated)
        (supervisor, score), opencv = listing_supervisor(checker), Supervisor(second) if second else None
        run_cases(islice(recipes, 1), supervisor, opencv, candidate.assignment.room)
        built = time.monotonic()
        run_cases(recipes, supervisor, opencv, candidate.assignment.room)
        if score.total.worst[1] and can_steer(factory.variant) and not candidate.simulated:
            _steer(candidate, factory, checker, score)
        self._follow_up(candidate, score, checker, second)
        if opencv and (opencv.score.kinds or opencv.score.unexplained):
            conflict = describe_conflict(opencv, candidate.assignment.opencv.version, Counter())
            self._tell(news.ConflictFound(folder, candidate.test.id, conflict))
            candidate.has_conflict = True
        self._schedule.charge(candidate, one, built - started, time.monotonic() - built)
        self._tell(news.Figures(folder, spread_of(score.recipes, time.monotonic() - started)))

    def _follow_up(self, candidate: Candidate, score: ListingScore, checker: Checker, second: Checker | None) -> None:
        for recipe, judgement in score.worth_naming():
            for fault in named_faults(checker, recipe, judgement):
                if fault.name not in candidate.reported and not _is_usual(candidate, fault, checker):
                    candidate.reported.add(fault.name)
                    self._report(candidate, fault, checker, second)
            # A failure is left unnamed only if it can no longer change the verdict.
            if time.monotonic() > self._deadline and candidate.is_red:
                return

    def _report(self, candidate: Candidate, fault: NamedFault, checker: Checker, second: Checker | None) -> None:
        # Where a test has other faults, simpler values could turn this one into one of those.
        keep_values = not candidate.passed_usual or len(candidate.reported) > 1
        example = fault.example if keep_values or not fault.example.steady else shrunk(checker, fault.example)
        score = Score()
        score.add(Numbered(GroupScore(), 0, example.recipe), example.observation.judgement)
        known = slips_from(checker, example) if keep_values else None
        suspects = Suspects({example.kind: [example.recipe]}, known, shrunk=example.shrunk)
        assignment = replace(candidate.assignment, entry=None, seen=Counter())
        result = explain(assignment, assignment.blank_result(), score, checker, second, lambda *_: suspects)
        self._tell(news.FaultFound(candidate.folder, fault.name, result, stored(example.recipe)))


def _is_usual(candidate: Candidate, fault: NamedFault, checker: Checker) -> bool:
    if candidate.passed_usual:
        return False
    candidate.usual = candidate.usual or UsualFaults(candidate.assignment, checker)
    candidate.passed_usual = not candidate.usual.fails
    return candidate.usual.include(fault, checker)


def _steer(candidate: Candidate, factory: CaseFactory, checker: Checker, score: Score) -> None:
    steering = candidate.steering = candidate.steering or Steering(factory.seed)
    for number in range(_STEERED_CASES):
        recipe = steering.next_recipe(factory)
        observation = checker.observe(recipe.case())
        steering.learn(recipe, observation)
        if not (observation.output and observation.output.declined):
            score.add(Numbered(GroupScore(), number, recipe), observation.judgement)
