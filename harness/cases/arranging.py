"""Makes cases that hold another case's pixels and parameters, but lie otherwise in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from clconform.harness.cases.case import Buffer, Case, Image
from clconform.harness.cases.limits import Limits
from clconform.reference.depths import Array
from clconform.reference.operands import Border

# As a float of any size, this byte makes a number that is neither tiny nor huge.
FILL = 0xC3


def tight(image: Image) -> Image:
    """The image with no offset and no padding."""
    return image._replace(offset=0, step=image.lines[1], border=Border())


def plainly_stored(case: Case, limits: Limits, fill: int = FILL) -> Case:
    """As a kernel with these limits most simply takes it: in buffers of the exact size, and apart if it can be."""
    images, lengths = list[Image](), list[int]()
    aliases = dict(limits.aliases(case.variant)[:1]) if limits.in_place == "only" else {}
    if aliases and case.in_place:
        aliases = {w: r for w, r in case.variant.aliases if case.images[w].buffer == case.images[r].buffer}
    for position, (image, (operand, _)) in enumerate(zip(case.images, case.variant.operands, strict=True)):
        if position in aliases:
            images.append(images[aliases[position]]._replace(name=image.name))
            continue
        placed = image._replace(buffer=Buffer(len(lengths)), storage=limits.storage_of(image.name))
        images.append(placed if operand.reads_parent else tight(placed))
        lengths.append(case.buffers[image.buffer.number].size if operand.reads_parent else _end(images[-1]))
    return _holding(case, images, [np.full(length, fill, np.uint8) for length in lengths])


def moved(case: Case, image: Image) -> Case:
    """With one image, and any that shares its buffer, at another offset or step that takes no more room."""
    place = {"offset": image.offset, "step": image.step, "border": Border()}
    images = [each._replace(**place) if each.buffer == image.buffer else each for each in case.images]  # type: ignore[arg-type]
    buffers = [buffer.copy() for buffer in case.buffers]
    for old, new in zip(case.images, images, strict=True):
        new.pixels(buffers)[:] = old.pixels(case.buffers)
    return _frozen(replace(case, images=images, buffers=buffers))


def refilled(case: Case, fill: int = FILL) -> Case:
    """With one byte wherever nothing should count: around the images, and in blank destinations."""
    return _holding(case, case.images, [np.full_like(buffer, fill) for buffer in case.buffers])


def with_pixels(case: Case, pixels: Mapping[str, Array]) -> Case:
    """With other pixels in the images that are named."""
    buffers = [buffer.copy() for buffer in case.buffers]
    for name, values in pixels.items():
        case[name].pixels(buffers)[:] = values
    return _frozen(replace(case, buffers=buffers))


def _end(image: Image) -> int:
    lines, length = image.lines
    return image.offset + (lines - 1) * image.step + length


def _holding(case: Case, images: Sequence[Image], buffers: list[Array]) -> Case:
    for position in case.variant.inputs:
        old, new = case.images[position], images[position]
        if case.variant.operands[position][0].reads_parent:
            old, new = old.parent, new.parent
        new.pixels(buffers)[:] = old.pixels(case.buffers)
    return _frozen(replace(case, images=images, buffers=buffers))


def _frozen(case: Case) -> Case:
    for buffer in case.buffers:
        buffer.flags.writeable = False
    return case
