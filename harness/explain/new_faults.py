"""Picks out the cases that show what is new about a failure that the baseline knows."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.circumstances import Resemblance
from clconform.harness.checking.score import Score, smallest_few
from clconform.reports.formats.records import Fault, Result
from clconform.reports.gate.entries import Entry, Tally, kind_word
from clconform.reports.gate.rules import new_kinds


class Suspects(NamedTuple):
    by_kind: dict[Fault, list[Recipe]]  # the most telling kind first
    # Whether a case looks like those that were already failing in the same way.
    known: Callable[[Recipe], bool] | None = None
    shrunk: bool = False  # they are as small as they can be already


def suspects_to_show(score: Score, result: Result, entry: Entry | None, groups: Sequence[Iterable[Recipe]]) -> Suspects:
    """`groups` gives the fixed and then the drawn cases again."""
    everything = {kind: score.suspects[kind] for kind in score.kinds}
    if entry is None or not entry.kinds:
        return Suspects(everything)
    now = Entry.of(result)
    if fresh := {kind: each for kind, each in everything.items() if kind_word(kind) in new_kinds(now, entry)}:
        return Suspects(fresh)
    for before, after, recipes in zip((entry.fixed, entry.drawn), (now.fixed, now.drawn), groups, strict=True):
        if before and after and before.can_judge(after) and (newly := before.newly_failing(after)):
            kind = next(kind for kind in Fault if kind_word(kind) in newly)
            return _newly_failing(kind, newly[kind_word(kind)], before, recipes)
    return Suspects(everything)


def _newly_failing(kind: Fault, newly: int, before: Tally, recipes: Iterable[Recipe]) -> Suspects:
    failed_before, resemblance = (before.failing or {}).get(kind_word(kind), 0), Resemblance()
    suspects: list[Recipe] = []
    for number, recipe in enumerate(recipes):
        if newly >> number & 1:
            suspects = smallest_few([*suspects, recipe])
        if not before.not_run >> number & 1:
            resemblance.learn(recipe, bad=bool(failed_before >> number & 1))
    return Suspects({kind: suspects}, resemblance.looks_bad if failed_before else None)
