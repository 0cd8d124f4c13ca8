"""A recipe is what a case is made from. It is small even where the case is large, and the reducer edits it."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clconform.harness.cases import values
from clconform.harness.cases.case import Case, Image
from clconform.harness.cases.layout import Geometry, lay_out
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import params_from
from clconform.harness.cases.variant import Variant
from clconform.reference.depths import Array
from clconform.reference.footprints import Rectangle, Window
from clconform.reference.operands import Border, Operand, Params

# A prime, so that no stride lines up with it, and short, so that a saved case compresses well.
NOISE_PERIOD = 4093
# It has no 0 or 255, which are what a stray write most often stores.
_NOISE = np.tile(np.frombuffer(hashlib.shake_128(b"noise").digest(NOISE_PERIOD), np.uint8) % 254 + 1, 17)
_NOISE.flags.writeable = False
_PARENT_FILLED = Border(64, 64, 64, 64)  # further from its ROI, a parent holds noise


@dataclass(frozen=True, eq=False)
class Recipe:
    variant: Variant
    limits: Limits
    geometry: Geometry
    params: Params
    # The pixels of each of `variant.inputs`. An array with fewer rows than its image is repeated down it.
    inputs: Sequence[Array]

    @cached_property
    def _layout(self) -> tuple[list[Image], list[int]]:
        return lay_out(self.variant, self.limits, self.geometry, self.params)

    @property
    def images(self) -> list[Image]:
        return self._layout[0]

    @property
    def buffer_sizes(self) -> list[int]:
        return self._layout[1]

    @cached_property
    def size(self) -> int:
        return sum(self.buffer_sizes)

    def digest(self, earlier: int = 0) -> int:
        digest = zlib.crc32(repr((self.geometry, self.limits.align, self.params)).encode(), earlier)
        for pixels in self.inputs:
            digest = zlib.crc32(np.ascontiguousarray(pixels).data, digest)
        return digest

    def case(self) -> Case:
        variant, images, period = self.variant, self.images, 1
        buffers = [self._background(number, length) for number, length in enumerate(self.buffer_sizes)]
        for position, pixels in zip(variant.inputs, self.inputs, strict=True):
            image, operand = images[position], variant.operands[position][0]
            if not buffers[image.buffer.number].flags.writeable:
                buffers[image.buffer.number] = buffers[image.buffer.number].copy()
            if operand.reads_parent:
                self._fill_parent(image, operand, buffers, len(pixels))
            _repeat_down(image.pixels(buffers), pixels)
            period = period if len(pixels) == image.rows else len(pixels)
        for buffer in buffers:
            buffer.flags.writeable = False
        return Case(variant, buffers, images, self.params, self.geometry.work_group, period)

    def _background(self, number: int, length: int) -> Array:
        if self.geometry.noise is None:
            return np.full(length, 0xC3 - 0x22 * number & 0xFF, np.uint8)
        return values.repeated(_NOISE, NOISE_PERIOD, self.geometry.noise + 701 * number, length)

    def _fill_parent(self, image: Image, operand: Operand, buffers: list[Array], period: int) -> None:
        near = image.region(buffers).grown(_PARENT_FILLED).parent
        # A window's answers repeat with the rows of its source only if the parent's rows do too.
        repeats = period < image.rows and isinstance(self.variant.operation.footprint, Window)
        first = near[:period] if repeats else near
        numbers = values.values(0, near.dtype, "ordinary", self.geometry.noise or 0, first.size)
        _repeat_down(near, values.confined(numbers, operand.values).reshape(first.shape))

    def cropped(
        self, part: Rectangle, params: Params | None = None, of_sources: Rectangle | None = None
    ) -> "Recipe | None":
        """A part of this case, perhaps with other parameters. None if the kernel or the pixels do not allow it."""
        if self.limits.size_from(part.rows, part.cols) != (part.rows, part.cols):
            return None
        footprint = self.variant.operation.footprint
        source_part, wanted = (
            (of_sources or part, params) if params else footprint.cut(part, self.geometry[:2], self.params)
        )
        params = params_from(self.variant, self.limits, (part.rows, part.cols), lambda param, _: wanted[param.name])
        inputs = []
        for position, pixels in zip(self.variant.inputs, self.inputs, strict=True):
            image, rule = self.images[position], self.variant.operands[position][0].size
            size = rule(part.rows, part.cols, params)
            if size != (image.rows, image.cols):
                rows, cols = footprint.kept(source_part, (image.rows, image.cols), size)
                if rows.max() >= image.rows or cols.stop > image.cols:
                    return None
                pixels = pixels[:, cols].take(rows[: len(pixels)], axis=0, mode="wrap")
            inputs.append(pixels)
        geometry = self.geometry._replace(rows=part.rows, cols=part.cols)
        return replace(self, geometry=geometry, params=params, inputs=inputs)


def _repeat_down(image: Array, pixels: Array) -> None:
    if len(pixels) == len(image):
        image[:] = pixels
        return
    for top in range(0, len(image), len(pixels)):
        image[top : top + len(pixels)] = pixels[: len(image) - top]
