"""Keeps count while a test's cases run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from clconform.harness.cases.case import Image
from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.circumstances import Circumstance, circumstances
from clconform.harness.devices.output import Declined
from clconform.harness.judge.judgement import DEATHS, Judgement
from clconform.reports.formats.records import CaseGroup, Fault

_SUSPECTS_KEPT = 6
_TELLING_SIDE = 150  # pixels; enough for two tiles or work-groups of any usual size
SMALL_BYTES = 2**20


@dataclass
class GroupScore:
    """Of the fixed cases, or of the drawn ones. In a mask, bit i stands for case i."""

    digest: int = 0
    count: int = 0
    declined: int = 0
    not_run: int = 0
    failing: dict[Fault, int] = field(default_factory=dict)
    wrong: int = 0
    error: float = 0

    def record(self) -> CaseGroup:
        return CaseGroup(
            digest=f"{self.digest:08x}",
            cases=self.count - self.declined,
            declined=self.declined,
            not_run=f"{self.not_run:x}",
            failing={kind.value: f"{self.failing[kind]:x}" for kind in Fault if kind in self.failing},
            wrong=self.wrong,
            error=self.error,
        )


class Numbered(NamedTuple):
    """A case, and its place among a test's."""

    group: GroupScore
    number: int
    recipe: Recipe


@dataclass
class Score:
    total: Judgement = field(default_factory=Judgement)
    ran: int = 0
    failed: int = 0
    plain_passes: int = 0  # cases that passed with no margin round any image
    declined: Counter[Declined] = field(default_factory=Counter)  # cases, by what the target said
    declined_elements: Counter[Declined] = field(default_factory=Counter)
    not_run: Counter[str] = field(default_factory=Counter)  # cases, by the reason
    suspects: dict[Fault, list[Recipe]] = field(default_factory=dict)  # a few small failing cases of each kind
    broadest: dict[Fault, Recipe] = field(default_factory=dict)  # the case that best shows each kind's pattern
    circumstances: set[Circumstance] | None = None  # what all failing cases have in common
    # A death that no single case brings back: what happened, and the first case that was running.
    unexplained: tuple[Judgement, Recipe] | None = None

    def add(self, case: Numbered, judgement: Judgement) -> None:
        group, number, recipe = case
        self.total.add(judgement)
        self.ran += 1
        group.wrong, group.error = group.wrong + judgement.wrong, max(group.error, judgement.worst[0])
        if judgement.faults:
            self.failed += 1
            found = circumstances(recipe)
            self.circumstances = found if self.circumstances is None else self.circumstances & found
        elif not any(map(any, recipe.geometry.margins)):
            self.plain_passes += 1
        for kind in judgement.faults:
            group.failing[kind] = group.failing.get(kind, 0) | 1 << number
            self.suspects[kind] = smallest_few([*self.suspects.get(kind, []), recipe])
            self.broadest[kind] = max(self.broadest.get(kind, recipe), recipe, key=_breadth)

    def leave_out(self, case: Numbered, reason: str) -> None:
        case.group.not_run |= 1 << case.number
        self.not_run[reason] += 1

    def decline(self, case: Numbered, declined: Declined) -> None:
        case.group.declined += 1
        self.declined[declined] += 1
        first = first_destination(case.recipe)
        self.declined_elements[declined] += first.rows * first.cols * first.type.channels

    @property
    def excused(self) -> dict[str, int]:
        """Elements, by the allowance that they needed or the reason why their case was declined."""
        return self.total.noted("allowed") | {each.reason: count for each, count in self.declined_elements.items()}

    @property
    def kinds(self) -> list[Fault]:
        """The most telling first."""
        found = self.total.kinds
        # A wrong value now and then happens to equal what the destination held before.
        if Fault.WRONG_VALUE in found and self.total.noted("kind").get(Fault.NEVER_WRITTEN, 0) < 4:
            found = [kind for kind in found if kind is not Fault.NEVER_WRITTEN]
        # A large case that kills the process says less than a small one that shows a fault.
        return sorted(found, key=lambda kind: kind in DEATHS and self.suspects[kind][0].size > SMALL_BYTES)


def first_destination(recipe: Recipe) -> Image:
    return recipe.images[recipe.variant.destinations[0]]


def _breadth(recipe: Recipe) -> tuple[int, int]:
    """A picture gains from many rows and many columns, up to a point. After that, the cheaper case is better."""
    image = first_destination(recipe)
    return min(image.rows, _TELLING_SIDE) * min(image.cols, _TELLING_SIDE), -recipe.size


def smallest_few(recipes: list[Recipe]) -> list[Recipe]:
    ranked = sorted(recipes, key=lambda each: each.size)
    return ranked[:1] + [each for each in ranked[1:_SUSPECTS_KEPT] if each.size < SMALL_BYTES]
