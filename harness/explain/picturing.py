"""What the report needs to draw a failure: the place of its fault, and its pattern on a case of full size."""

from contextlib import suppress

from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.checker import Checker, Observation
from clconform.harness.checking.score import first_destination
from clconform.harness.devices.process import TooLarge
from clconform.harness.explain.counterexample import Counterexample
from clconform.harness.explain.saving import with_case
from clconform.harness.judge.judgement import Byte, Element
from clconform.reports.formats.pattern import ErrorPattern
from clconform.reports.formats.records import Fault
from clconform.reports.formats.saved_case import SavedCase
from clconform.reports.writers.damage import find_damage

_MOST_BYTES = 32 * 2**20  # marking a case takes several copies of it


def fault_at(observation: Observation, kind: Fault) -> tuple[int, int] | None:
    """The buffer and the offset of the byte or element that the finding's text names."""
    where = observation.judgement.faults.get(kind)
    if isinstance(where, Element):
        image = observation.case.destinations[where.output]
        strides = image.pixels(observation.case.buffers).strides
        offset = image.offset + where.row * strides[0] + where.col * strides[1] + where.channel * strides[2]
        return image.buffer.number, int(offset)
    return (int(where.buffer), int(where.offset)) if isinstance(where, Byte) else None


def error_pattern(checker: Checker, example: Counterexample, larger: Recipe, blank: SavedCase) -> ErrorPattern | None:
    """Runs a larger case with the same fault again. None if it would show no more than the example does."""
    shown, first = first_destination(example.recipe), first_destination(larger)
    adds_pixels = first.rows * first.cols > shown.rows * shown.cols
    if not adds_pixels or larger.size > _MOST_BYTES or not fault_at(example.observation, example.kind):
        return None
    with suppress(TooLarge):
        observation = checker.observe(larger.case())
        if place := fault_at(observation, example.kind):
            damage = find_damage(with_case(blank, observation, None), place)
            return damage.pattern() if damage else None
    return None
