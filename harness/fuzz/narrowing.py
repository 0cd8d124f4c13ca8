"""Shrinks a failing case's layout without letting it turn into another fault that small images have."""

from collections.abc import Callable
from dataclasses import replace

from clconform.harness.cases.layout import Margins
from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.checker import Checker
from clconform.harness.explain.counterexample import Counterexample, again, shrunk
from clconform.harness.judge.judgement import DEATHS
from clconform.reference.footprints import Rectangle

_LARGEST_SMALL_SIDE = 70  # the fixed cases try every width up to this
# A fault of small sides that is also the fault of a large one recurs, as one in a vector's tail does. So it shows at
# one of these middling lengths too, of which there are enough for any period up to 64.
_MIDDLING = (range(36, 101), range(36, _LARGEST_SMALL_SIDE + 1))


def narrowed(checker: Checker, example: Counterexample) -> Counterexample:
    """Its values stay as they are, since simpler ones could show another fault too."""
    example = _without_margins(checker, example) or example
    for axis in (0, 1):
        for lengths in _MIDDLING:
            if example.recipe.geometry[:2][axis] > lengths[-1]:
                example = _cut(checker, example, axis, lengths) or example
    return shrunk(checker, example, known=slips_from(checker, example))


def is_large(recipe: Recipe) -> bool:
    return max(recipe.geometry[:2]) > max(_LARGEST_SMALL_SIDE, *recipe.limits.size_from(1, 1))


def slips_from(checker: Checker, example: Counterexample) -> Callable[[Recipe], bool]:
    """Tells the cases that would show another fault: they need less than this one does."""
    large = is_large(example.recipe)
    needs_offsets = large and example.kind not in DEATHS and not _without_margins(checker, example)

    def slips(recipe: Recipe) -> bool:
        if large and not is_large(recipe):
            return True
        return needs_offsets and bool(_without_margins(checker, replace(example, recipe=recipe)))

    return slips


def _without_margins(checker: Checker, example: Counterexample) -> Counterexample | None:
    geometry = example.recipe.geometry
    plain = geometry._replace(margins=(Margins(),) * len(geometry.margins))
    return again(checker, replace(example, recipe=replace(example.recipe, geometry=plain)))


def _cut(checker: Checker, example: Counterexample, axis: int, lengths: range) -> Counterexample | None:
    size, wrong = example.recipe.geometry[:2], example.focus[axis]
    for length in lengths:
        start = min(max(wrong - length // 2, 0), size[axis] - length)
        part = Rectangle(0, start, size[0], length) if axis else Rectangle(start, 0, length, size[1])
        if (recipe := example.recipe.cropped(part)) and (found := again(checker, replace(example, recipe=recipe))):
            return found
    return None
