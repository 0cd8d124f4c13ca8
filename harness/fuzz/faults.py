"""Tells one fault from another, by its kind and by what a case needs in order to show it."""

from collections.abc import Iterator
from typing import NamedTuple

from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.parameters import edge
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import STRIPES
from clconform.harness.checking.assignment import Assignment
from clconform.harness.checking.checker import Checker
from clconform.harness.checking.circumstances import circumstances
from clconform.harness.checking.run_cases import run_cases
from clconform.harness.checking.score import Numbered, Score
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.explain.counterexample import Counterexample, unrepeated
from clconform.harness.fuzz.narrowing import is_large, narrowed
from clconform.harness.judge.judgement import DEATHS, Judgement
from clconform.harness.run.run_test import case_groups
from clconform.reports.formats.records import Fault
from clconform.reports.gate.entries import kind_word

_VALUES, _SIZE, _COMES_AND_GOES = "values", "size", "comes-and-goes"
_PLAIN_VALUES = [("small", "small", "unrelated"), *[("unit", "small", "unrelated")] * 3]
# Which of these one fault shows as depends on where the bytes happen to lie, and on what they held.
_ALIKE = {
    Fault.NEVER_WRITTEN: kind_word(Fault.WRONG_VALUE),
    **dict.fromkeys((Fault.OUTSIDE, Fault.SOURCE, Fault.INVALID_ACCESS), "stray-access"),
}


class NamedFault(NamedTuple):
    kind: str
    needs: str
    example: Counterexample  # with its layout shrunk, and its values as they were

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.needs}"


class ListingScore(Score):
    """It also lists the cases that ran, and those that failed."""

    def __init__(self) -> None:
        super().__init__()
        self.recipes: list[Recipe] = []
        self.failures: list[tuple[Recipe, Judgement]] = []

    def add(self, case: Numbered, judgement: Judgement) -> None:
        super().add(case, judgement)
        self.recipes.append(case.recipe)
        if judgement.faults:
            self.failures.append((case.recipe, judgement))

    def worth_naming(self) -> list[tuple[Recipe, Judgement]]:
        """The smallest first. Deaths are slow to shrink, so one of each sort stands for the rest."""
        chosen: dict[object, tuple[Recipe, Judgement]] = {}
        for recipe, judgement in sorted(self.failures, key=lambda each: each[0].size):
            key = recipe if DEATHS.isdisjoint(judgement.faults) else _sort_of(recipe, judgement)
            chosen.setdefault(key, (recipe, judgement))
        return [*chosen.values(), *([self.unexplained[::-1]] if self.unexplained else [])]


def listing_supervisor(checker: Checker) -> tuple[Supervisor, ListingScore]:
    supervisor, score = Supervisor(checker), ListingScore()
    supervisor.score = score
    return supervisor, score


def _word(kind: Fault) -> str:
    return _ALIKE.get(kind, kind_word(kind))


def named_faults(checker: Checker, recipe: Recipe, seen: Judgement) -> Iterator[NamedFault]:
    observation = checker.observe(recipe.case())
    if not observation.judgement.faults:
        yield NamedFault(_word(seen.kinds[0]), _COMES_AND_GOES, unrepeated(checker, recipe, seen, steady=False))
    for word, kind in {_word(kind): kind for kind in observation.judgement.kinds}.items():
        example = narrowed(checker, Counterexample(kind, recipe, observation))
        yield NamedFault(word, _VALUES if _needs_its_values(checker, example) else _needs(example), example)


def _needs_its_values(checker: Checker, example: Counterexample) -> bool:
    """Where such a fault shows is a matter of luck, since it may hang on which values share a vector."""
    recipe = example.recipe
    if example.kind not in (Fault.WRONG_VALUE, Fault.NEVER_WRITTEN):
        return False
    factory = CaseFactory(recipe.variant, recipe.limits, fixed_draws(), "plain values")
    params = factory.params(recipe.geometry, edge(0))
    others = (factory.recipe(recipe.geometry, params, mask=STRIPES, ranges=ranges) for ranges in _PLAIN_VALUES)
    return not any(checker.observe(other.case()).judgement.wrong for other in others)


def _needs(example: Counterexample) -> str:
    recipe = example.recipe
    geometry, size = recipe.geometry, recipe.geometry[:2]
    # The margins of a source that reads its parent are pixels like any other.
    pairs = zip(geometry.margins, recipe.variant.operands, strict=True)
    margins = [each for each, (operand, _) in pairs if not operand.reads_parent]
    is_stray = example.kind in (Fault.INVALID_ACCESS, Fault.OUTSIDE, Fault.CRASH)
    needed = {
        "large": is_large(recipe),
        # An access past a buffer's end shows only where that lies at the end of a page, whatever its offsets are.
        "offsets": any(any(each._replace(to_page_end=0) if is_stray else each) for each in margins),
        "in-place": geometry.alias is not None and recipe.limits.in_place != "only",
        "work-group": geometry.work_group != DEFAULT_WORK_GROUP,
    }
    if any(needed.values()):
        return "+".join(name for name, holds in needed.items() if holds)
    depends_on = recipe.variant.operation.footprint.around(*example.focus, size, recipe.params)
    return _VALUES if recipe.limits.size_from(*depends_on[2:]) == size else _SIZE


class UsualFaults:
    """The faults that a test's usual cases show. The gate judges those, so the search passes over them."""

    def __init__(self, assignment: Assignment, checker: Checker) -> None:
        supervisor, score = listing_supervisor(checker)
        for group in case_groups(assignment, checker):
            run_cases(group(), supervisor, None, assignment.room)
        self._names: set[str] = set()
        self.fails = bool(score.kinds or score.unexplained)
        total = score.total
        self._symptoms = {name for name, count in total.noted("symptom").items() if count == total.diagnosed}
        # Naming a fault takes many runs, so it is put off until it is needed, and done for one case of each sort.
        failures = sorted(score.failures, key=lambda each: -each[0].size)
        self._unnamed = list({_sort_of(*failure): failure for failure in failures}.values())

    def include(self, fault: NamedFault, checker: Checker) -> bool:
        if fault.needs == _COMES_AND_GOES:
            return self.fails
        if fault.name == f"{_word(Fault.WRONG_VALUE)}:{_VALUES}" and self._symptoms:
            shown = fault.example.observation.judgement.noted("symptom")
            if self._symptoms.isdisjoint(shown):
                return False
        alike = [each for each in self._unnamed if fault.kind in map(_word, each[1].faults)]
        # A fault that the smallest image can show may need a few pixels more with other values.
        needs = {fault.needs, _COMES_AND_GOES, *([_VALUES] if fault.needs == _SIZE else [])}
        same = {f"{fault.kind}:{each}" for each in needs}
        while alike and self._names.isdisjoint(same):
            failure = alike.pop()
            self._unnamed = [each for each in self._unnamed if each is not failure]
            self._names.update(each.name for each in named_faults(checker, *failure))
        return not self._names.isdisjoint(same)


def _sort_of(recipe: Recipe, judgement: Judgement) -> object:
    rows, cols = recipe.geometry[:2]
    return frozenset(judgement.faults), frozenset(circumstances(recipe)), min(rows, 2), max(rows, cols).bit_length()
