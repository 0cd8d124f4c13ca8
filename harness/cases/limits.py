"""The inputs that a kernel has to cope with. Cases are made, and shrunk, within these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import lcm
from typing import Literal

from clconform.harness.cases.picture_files import Picture
from clconform.harness.cases.variant import Variant
from clconform.reference.depths import DType
from clconform.reference.operands import Size
from clconform.reference.pixels import PixelType

# Offsets and steps are multiples of: the channel size; the pixel size (but the channel size for three
# channels); or whatever a ROI of a matrix of whole pixels can have.
Align = Literal["channel", "pixel", "matrix"]
# A kernel is told an image's step and offset; its step alone; or neither. The last two have no padding either:
# one plane for each channel, and an OpenCL image object.
Storage = Literal["roi", "pitched", "packed", "planar", "image"]


@dataclass(frozen=True)
class Limits:
    align: Align = "pixel"
    in_place: Literal["never", "also", "only"] = "never"
    long_steps: bool = False  # steps of 2^23 bytes and more, past the range of mad24
    param_types: Mapping[str, DType] = field(default_factory=dict)  # values are made to fit these
    same_in_every_channel: bool = False  # the kernel takes one value for all channels
    few_params: bool = False  # a program is compiled for each set of parameters, so the cases share a few sets
    storage: Storage | Mapping[str, Storage] = "roi"  # for all operands, or by name
    word_size: int = 1  # of the words in which the kernel takes several pixels at once; no step or offset splits one
    same_step: Sequence[str] = ()  # the operands that get one padding, since the kernel takes one step for them all
    size_multiple: Size = (1, 1)  # of a case's rows and columns
    least_size: Size = (1, 1)
    longest_side: int = 2**31  # the most rows or columns that the kernel's arguments can hold
    largest_image: Size | None = None  # of the device's image objects
    # A destination that is an image object may be larger than the area to write, which shows a missing bounds check.
    larger_destinations: bool = False
    pictures: Sequence[Picture] = ()  # the user's own inputs, as are the sizes
    sizes: Sequence[Size] = ()

    def unit(self, pixel: PixelType) -> int:
        by_channel = self.align == "channel" or (self.align == "pixel" and pixel.channels == 3)
        return lcm(pixel.dtype.itemsize if by_channel else pixel.size, self.word_size)

    def storage_of(self, name: str) -> Storage:
        return self.storage if isinstance(self.storage, str) else self.storage.get(name, "roi")

    def size_from(self, rows: int, cols: int) -> Size:
        """The first size from this one on that the kernel can take."""
        (least_rows, least_cols), (by_rows, by_cols) = self.least_size, self.size_multiple
        return -(-max(rows, least_rows) // by_rows) * by_rows, -(-max(cols, least_cols) // by_cols) * by_cols

    def aliases(self, variant: Variant) -> list[tuple[int, int]]:
        """The positions of each destination and source that may be one image."""
        storage = [self.storage_of(operand.name) for operand, _ in variant.operands]
        pairs = () if self.in_place == "never" else variant.aliases
        return [(written, read) for written, read in pairs if storage[written] == storage[read] != "image"]
