"""Finds what changes a kernel's pixels, by changing one thing at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import reduce
from typing import NamedTuple

import numpy as np

from clconform.harness.cases.arranging import FILL, moved, plainly_stored, refilled, tight, with_pixels
from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Case
from clconform.harness.cases.limits import Limits


class Influence(StrEnum):
    """Each reads as the end of "the pixels of a kernel change with"."""

    REPEAT = "a repeat of the same run"
    CONTENTS = "earlier contents"
    WORK_GROUP = "the work-group shape"
    IN_PLACE = "in-place use"
    OFFSETS = "offsets"
    STEPS = "steps"
    SURROUNDINGS = "the bytes around the ROI"
    LAYOUT = "the layout in memory"
    DEVICE = "the device"


class Experiment(NamedTuple):
    influence: Influence
    text: str
    case: Case


_REPEATS = 6


def _experiments(case: Case, limits: Limits, any_work_group: bool) -> Iterator[Experiment]:
    blank = refilled(case)
    written = [image for image in case.images[len(case.inputs) :] if case.starts_blank(image)]
    for image in written:
        other = with_pixels(case, {image.name: blank.pixels(image.name)})
        yield Experiment(Influence.CONTENTS, f"what {image.name} held before", other)
    if any_work_group and case.work_group != DEFAULT_WORK_GROUP:
        text = "work-groups of {} x {} in place of {} x {}".format(*DEFAULT_WORK_GROUP, *case.work_group)
        yield Experiment(Influence.WORK_GROUP, text, replace(case, work_group=DEFAULT_WORK_GROUP))
    owners = {
        image.buffer: (image, operand)
        for image, (operand, _) in zip(case.images[::-1], case.variant.operands[::-1], strict=True)
    }
    for image, operand in reversed(owners.values()):
        if operand.reads_parent:
            continue
        if image.offset:
            yield Experiment(Influence.OFFSETS, f"the offset of {image.name}", moved(case, image._replace(offset=0)))
        if (
            image.step != (step := tight(image).step)
            and image.storage != "image"
            and image.name not in limits.same_step
        ):
            yield Experiment(Influence.STEPS, f"the step of {image.name}", moved(case, image._replace(step=step)))
        for fill in (FILL, 0x3C):
            buffers = list(case.buffers)
            buffers[image.buffer.number] = np.full_like(buffers[image.buffer.number], fill)
            image.pixels(buffers)[:] = image.pixels(case.buffers)
            yield Experiment(Influence.SURROUNDINGS, f"the bytes around {image.name}", replace(case, buffers=buffers))
    if sharing := [case[name] for name in limits.same_step if case[name].step != tight(case[name]).step]:
        unpadded = reduce(moved, (image._replace(step=tight(image).step) for image in sharing), case)
        yield Experiment(Influence.STEPS, f"the step of {' and '.join(limits.same_step)}", unpadded)
    if case.in_place and limits.in_place != "only":
        yield Experiment(Influence.IN_PLACE, "a destination apart from the source", plainly_stored(case, limits))


def influences(
    case: Case, limits: Limits, any_work_group: bool, differs: Callable[[Case], bool]
) -> dict[str, Influence]:
    """`differs` runs a case, and tells whether its pixels are other than this one's. The keys name what was changed."""
    if any(differs(case) for _ in range(_REPEATS)):
        return {Influence.REPEAT.value: Influence.REPEAT}
    return {each.text: each.influence for each in _experiments(case, limits, any_work_group) if differs(each.case)}
