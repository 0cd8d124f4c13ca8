"""What sets one case apart from others. Cases that share a circumstance tend to share a fault."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.recipe import Recipe


class Circumstance(StrEnum):
    """Each reads as the end of a finding's title."""

    IN_PLACE = "only in place"
    LARGE = "only with large sizes, steps or offsets"
    WORK_GROUP = "only with work-groups other than 16 x 4"
    IN_A_ROI = "only in a ROI"


Trait = Circumstance | tuple[str, object]


def circumstances(recipe: Recipe) -> set[Circumstance]:
    first = recipe.images[0]
    held = {
        Circumstance.IN_PLACE: recipe.geometry.alias is not None,
        Circumstance.LARGE: max(first.rows, first.cols) > 515 or max(first.step, first.offset) >= 2**16,
        Circumstance.WORK_GROUP: recipe.geometry.work_group != DEFAULT_WORK_GROUP,
        Circumstance.IN_A_ROI: any(image.offset or image.step != image.lines[1] for image in recipe.images),
    }
    return {circumstance for circumstance, holds in held.items() if holds}


def _parameter_traits(recipe: Recipe) -> Iterator[Trait]:
    """A real number seldom comes twice, but a host often picks its code by whether the number is whole."""
    for name, value in recipe.params.items():
        if isinstance(value, float):
            yield f"{name} is whole", value.is_integer()
        elif isinstance(value, int | str):
            yield f"{name} is", value


class Resemblance:
    """Learns which sizes, circumstances and parameters have been seen in bad cases alone."""

    def __init__(self) -> None:
        self._bad: Counter[Trait] = Counter()
        self._good: set[Trait] = set()

    @staticmethod
    def _traits(recipe: Recipe) -> set[Trait]:
        sizes = {("rows", recipe.geometry.rows), ("columns", recipe.geometry.cols)}
        return {*sizes, *circumstances(recipe), *_parameter_traits(recipe)}

    def learn(self, recipe: Recipe, bad: bool) -> None:
        (self._bad if bad else self._good).update(self._traits(recipe))

    def suspicion(self, recipe: Recipe) -> int:
        """How often the case's traits have been seen in bad cases, leaving out those that a good case had too."""
        return sum(self._bad[trait] for trait in self._traits(recipe) - self._good) if self._bad else 0

    def looks_bad(self, recipe: Recipe) -> bool:
        return self.suspicion(recipe) > 0
