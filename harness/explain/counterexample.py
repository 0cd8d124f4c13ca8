"""One failing case that stands for a test's failure: confirmed, and then shrunk."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.checker import Checker, Observation
from clconform.harness.checking.supervisor import short_timeout
from clconform.harness.devices.process import TooLarge
from clconform.harness.judge.judgement import DEATHS, Element, Judgement, Place
from clconform.harness.shrink.reducer import Focus, shrink
from clconform.reports.formats.records import Fault

_REPEATS = 8
_SHRINK_SECONDS = 10


@dataclass(frozen=True)
class Counterexample:
    kind: Fault
    recipe: Recipe
    observation: Observation
    steady: bool = True  # it failed every time
    shrunk: bool = False

    @property
    def focus(self) -> Focus:
        """The wrong pixel, or the first one for a fault that has none."""
        return _focus(self.kind, self.observation) or (0, 0)


def unrepeated(checker: Checker, recipe: Recipe, judgement: Judgement, steady: bool) -> Counterexample:
    """For a fault that was seen before, and is not looked at again."""
    [prepared] = checker.prepare([recipe.case()])
    return Counterexample(judgement.kinds[0], recipe, Observation(*prepared, judgement, None), steady)


def confirm(
    checker: Checker, suspects: Mapping[Fault, Sequence[Recipe]], seen: Mapping[Fault, Place]
) -> Counterexample:
    """Run failing cases again, each alone. One may only have been hit by its neighbour's stray write."""
    for kind, recipes in suspects.items():
        for recipe in recipes:
            if kind in DEATHS:  # already seen in a process of its own, and slow to see again
                return unrepeated(checker, recipe, Judgement({kind: seen[kind]}), steady=True)
            repeats, case = _REPEATS if recipe.size < 2**17 else 2, recipe.case()
            observations = (checker.observe(case) for _ in range(repeats))
            if failing := [each for each in observations if each.judgement.faults]:
                shown = next((each for each in failing if kind in each.judgement.faults), failing[0])
                kind = kind if kind in shown.judgement.faults else shown.judgement.kinds[0]
                return Counterexample(kind, recipe, shown, steady=len(failing) == repeats)
    kind, recipes = next(iter(suspects.items()))
    return unrepeated(checker, recipes[0], Judgement({kind: f"{kind} the first time, but right when run again"}), False)


def _focus(kind: Fault, observation: Observation) -> Focus | None:
    where = observation.judgement.faults.get(kind)
    return None if where is None else (where.row, where.col) if isinstance(where, Element) else (0, 0)


def shrunk(checker: Checker, example: Counterexample, known: Callable[[Recipe], bool] | None = None) -> Counterexample:
    """`known` tells the cases that may show a known fault of the same kind, into which this one must not turn."""
    hangs = example.kind is Fault.TIMEOUT

    def still_fails(recipe: Recipe) -> Focus | None:
        with suppress(TooLarge):
            if not (known and known(recipe)):
                observation = checker.observe(recipe.case(), short_timeout(checker.timeout) if hangs else None)
                return _focus(example.kind, observation)
        return None

    # A hang is shrunk with a short time limit, and then confirmed with the real one.
    seconds = min(_SHRINK_SECONDS, max(checker.timeout / 2, 2)) if hangs else _SHRINK_SECONDS
    smallest = shrink(example.recipe, still_fails, example.focus, seconds, keep_values=known is not None)
    if example.kind in DEATHS:
        checker.runner.process.discard()
    if smallest is example.recipe:
        return replace(example, shrunk=True)
    return again(checker, replace(example, recipe=smallest, shrunk=True)) or example


def again(checker: Checker, example: Counterexample) -> Counterexample | None:
    """The same case as this checker's runner runs it, if that has the same fault."""
    observation = checker.observe(example.recipe.case())
    return replace(example, observation=observation) if example.kind in observation.judgement.faults else None
