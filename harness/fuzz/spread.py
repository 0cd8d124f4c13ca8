"""Counts how the search's cases spread over types, sizes and alignments."""

from collections import Counter
from collections.abc import Sequence

from clconform.harness.cases.recipe import Recipe
from clconform.reports.formats.records import Search

_SIDES = (16, 70, 256, 1000)
_WIDEST_ALIGNMENT = 16


def _size(recipe: Recipe) -> str:
    side = max(recipe.geometry[:2])
    return next((f"to {limit}" for limit in _SIDES if side <= limit), f"over {_SIDES[-1]}")


def _alignment(recipe: Recipe) -> str:
    offset = recipe.images[recipe.variant.destinations[0]].offset | _WIDEST_ALIGNMENT
    return str(offset & -offset)


def spread_of(recipes: Sequence[Recipe], seconds: float) -> Search:
    return Search(
        cases=len(recipes),
        seconds=seconds,
        operations=Counter(each.variant.operation.name for each in recipes),
        types=Counter(each.variant.signature.label for each in recipes),
        sizes=Counter(map(_size, recipes)),
        alignments=Counter(map(_alignment, recipes)),
        work_groups=Counter("{} x {}".format(*each.geometry.work_group) for each in recipes),
    )
