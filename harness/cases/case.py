"""A case is one input to a kernel: buffers, the images inside them, and parameters. It never changes once made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clconform.harness.cases.limits import Storage
from clconform.harness.cases.variant import Variant
from clconform.reference.depths import Array
from clconform.reference.operands import Border, Params, Region
from clconform.reference.pixels import PixelType

DEFAULT_WORK_GROUP = (16, 4)


class Buffer(NamedTuple):
    """One of a case's buffers, as a kernel argument."""

    number: int


class Image(NamedTuple):
    """A region of interest (ROI) in a buffer. `offset` and `step` are in bytes."""

    name: str
    buffer: Buffer
    offset: int
    step: int
    rows: int
    cols: int
    type: PixelType
    border: Border = Border()  # the pixels of its parent image on each side
    storage: Storage = "roi"

    @property
    def planar(self) -> bool:
        return self.storage == "planar"

    @property
    def parent(self) -> "Image":
        top, bottom, left, right = self.border
        offset = self.offset - top * self.step - left * self.type.size
        return self._replace(
            offset=offset, rows=top + self.rows + bottom, cols=left + self.cols + right, border=Border()
        )

    @property
    def lines(self) -> tuple[int, int]:
        """How many runs of bytes it has, one `step` apart, and the length of each."""
        if self.planar:
            return self.rows * self.type.channels, self.cols * self.type.dtype.itemsize
        return self.rows, self.cols * self.type.size

    def pixels(self, buffers: Sequence[Array]) -> Array:
        """A view, of shape (rows, cols, channels), into the case's buffers or a copy of them."""
        _, buffer, offset, step, rows, cols, pixel, _, storage = self
        element = pixel.dtype.itemsize
        strides = (step, element, rows * step) if storage == "planar" else (step, pixel.size, element)
        return np.ndarray((rows, cols, pixel.channels), pixel.dtype, buffers[buffer.number], offset, strides)

    def region(self, buffers: Sequence[Array]) -> Region:
        return Region(self.parent.pixels(buffers), self.border)


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    variant: Variant
    buffers: list[Array]  # they cannot be written to
    images: Sequence[Image]  # one for each operand: the sources, the mask, the destinations, then scratch images
    params: Params
    work_group: tuple[int, int] = DEFAULT_WORK_GROUP  # the shape that it suggests
    row_period: int = 1  # if above 1, its inputs repeat after so many rows, and so may the model's answers

    def __getitem__(self, name: str) -> Image:
        return {image.name: image for image in self.images}[name]

    def pixels(self, name: str) -> Array:
        """What an operand holds before the kernel runs."""
        return self[name].pixels(self.buffers)

    @cached_property
    def sources(self) -> list[Image]:
        return [self.images[position] for position in self.variant.sources]

    @cached_property
    def destinations(self) -> list[Image]:
        return [self.images[position] for position in self.variant.destinations]

    @property
    def mask(self) -> Image | None:
        return self.images[len(self.variant.sources)] if self.variant.operation.masked else None

    @property
    def scratch(self) -> Sequence[Image]:
        return self.images[len(self.inputs) + len(self.destinations) :]

    @property
    def inputs(self) -> list[Image]:
        return self.sources if self.mask is None else [*self.sources, self.mask]

    @property
    def src(self) -> Image:
        return self.images[0]

    @cached_property
    def dst(self) -> Image:
        return self.images[self.variant.destinations[0]]

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.buffers))

    @property
    def in_place(self) -> bool:
        return len(self.buffers) < len(self.images)

    def starts_blank(self, image: Image) -> bool:
        """Whether nothing depends on what a destination holds beforehand, so that it can be filled with anything."""
        return image.buffer not in [self.images[position].buffer for position in self.variant.model_inputs]

    def __repr__(self) -> str:
        return f"<case of {self.variant.id}\n{describe_case(self)}>"


_SHOWN_ELEMENTS = 48


def pixel_text(values: Array) -> str:
    return str(values[0]) if len(values) == 1 else f"({', '.join(map(str, values))})"


def _place(image: Image, buffer_size: int) -> str:
    if image.storage == "image":
        return f"in an image object of {image.parent.rows} x {image.parent.cols}"
    place = {"roi": f"offset {image.offset}, step {image.step}", "pitched": f"step {image.step}"}
    return f"{place.get(image.storage, image.storage)}, buffer of {buffer_size} bytes"


def describe_case(case: Case) -> str:
    lines = []
    for position, (image, (operand, _)) in enumerate(zip(case.images, case.variant.operands, strict=True)):
        owner = next(other for other in case.images if other.buffer == image.buffer)
        if owner is not image:
            lines.append(f"  {image.name:<5} is {owner.name} (in place)")
            continue
        size = case.buffers[image.buffer.number].size
        lines.append(f"  {image.name:<5} {image.type}, {image.rows} x {image.cols}, {_place(image, size)}")
        if operand.reads_parent and any(image.border):
            lines.append(
                "        its parent has {} rows above, {} below, {} columns left, {} right:".format(*image.border)
            )
            image = image.parent
        if position in case.variant.inputs and (pixels := image.pixels(case.buffers)).size <= _SHOWN_ELEMENTS:
            lines += ["        " + " ".join(map(pixel_text, row)) for row in pixels]
    for name, value in case.params.items():
        lines.append(f"  {name} = {value.tolist() if isinstance(value, np.ndarray) else value}")
    if case.work_group != DEFAULT_WORK_GROUP:
        lines.append("  work-groups of {} x {}, unless the kernel fixes them".format(*case.work_group))
    return "\n".join(lines)
