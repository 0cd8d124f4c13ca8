"""Where a saved case's pixels lie in its buffers. A case may come from anywhere, so this is checked first."""

import re
import zlib
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from clconform.reports.errors import CannotRun
from clconform.reports.formats.image_codes import ADDRESSING_MODES, CHANNEL_ORDERS, CHANNEL_TYPES, FILTER_MODES
from clconform.reports.formats.saved_case import ExpectedValues, Packed, SavedArgument, SavedCase, View

Bytes = npt.NDArray[np.uint8]

_PIXEL_TYPE = re.compile(r"(8[US]|(?:16|32|64)[USF])C([1-4])")
_RANGE_DTYPE = re.compile(r"u?int(8|16|32|64)|float(16|32|64)|[<|=]?([ui][1248]|f[248])")


class Position(NamedTuple):
    """Counted from an image's first element, so negative above the image and to its left."""

    row: int
    col: int
    channel: int


class SavedImage:
    """A view, with its type spelled out."""

    def __init__(self, view: View) -> None:
        self.view = view
        require(_PIXEL_TYPE.fullmatch(view.type), f"{view.type!r} is no pixel type")
        self.depth, _, channels = view.type.partition("C")
        # A depth's name is its number of bits, and then U for unsigned, S for signed or F for floating point.
        self.dtype = np.dtype(f"{self.depth[-1].lower().replace('s', 'i')}{int(self.depth[:-1]) // 8}")
        self.channels = int(channels)
        self.pixel_size = self.dtype.itemsize * self.channels
        self.lines = view.rows * (self.channels if view.planar else 1)  # runs of bytes, one step apart
        self.row_size = view.cols * (self.dtype.itemsize if view.planar else self.pixel_size)
        self.shape = (view.rows, view.cols, self.channels)
        self.elements = view.rows * view.cols * self.channels
        size = self.dtype.itemsize
        # The bytes from one row, column and channel to the next.
        self.strides = (view.step, size, view.rows * view.step) if view.planar else (view.step, self.pixel_size, size)

    @property
    def left(self) -> int:
        """How many pixels of the padding between two rows count as lying to the left of the lower one."""
        view = self.view
        return 0 if view.planar else min(view.offset % view.step, view.step - self.row_size) // self.pixel_size

    def position_of(self, offset: int) -> Position:
        """Of any byte in the buffer. A finding's text and its pictures both take their coordinates from here."""
        view, size = self.view, self.dtype.itemsize
        line, within = divmod(offset - view.offset + self.left * self.pixel_size, view.step)
        if view.planar:
            return Position(line % view.rows, within // size, line // view.rows % self.channels)
        return Position(line, within // self.pixel_size - self.left, within % self.pixel_size // size)

    def extent(self, buffer_size: int) -> tuple[range, range]:
        """The rows and the columns in which the buffer has bytes."""
        if self.view.planar:
            return range(self.view.rows), range(self.view.cols)
        rows = range(self.position_of(0).row, self.position_of(buffer_size - 1).row + 1)
        return rows, range(-self.left, -(-self.view.step // self.pixel_size) - self.left)

    def is_matrix_region(self, buffer_size: int) -> bool:
        """Whether the buffer is whole rows of whole pixels, and the image a rectangle of them."""
        step, left = self.view.step, self.view.offset % self.view.step
        ragged = buffer_size % step or step % self.pixel_size or left % self.pixel_size
        return not ragged and left + self.row_size <= step

    def bytes_in(self, buffer: Bytes) -> Bytes:
        """The image's own bytes, not copied, by row, column, channel and byte."""
        return np.ndarray((*self.shape, self.dtype.itemsize), np.uint8, buffer, self.view.offset, (*self.strides, 1))


def all_views(case: SavedCase) -> list[View]:
    return [*case.destinations, *case.sources, *([case.mask] if case.mask else []), *case.scratch]


def unpack(packed: Packed) -> Bytes:
    try:
        return np.frombuffer(packed.unpack(), np.uint8)
    except zlib.error as error:
        raise CannotRun(f"the saved case is damaged: {error}") from error


def check(case: SavedCase) -> None:
    """Raise `CannotRun` unless every index and size in the case agrees with its buffers."""
    sizes = [buffer.size for buffer in case.buffers]
    require([buffer.size for buffer in case.after] in ([], sizes), "its buffers change size")
    for view in all_views(case):
        image = SavedImage(view)
        top, bottom, left, right = view.border or (0, 0, 0, 0)
        start = view.offset - top * view.step - left * image.pixel_size
        end = view.offset + (image.lines + bottom - 1) * view.step + image.row_size + right * image.pixel_size
        require(image.elements > 0 and view.step >= image.row_size, f"{view.name!r} has an impossible shape")
        require(
            view.buffer < len(sizes) and 0 <= start <= end <= sizes[view.buffer], f"{view.name!r} is outside its buffer"
        )
    require(len(case.expected) in (0, len(case.destinations)), "a destination has no expected values")
    for view, expected in zip(case.destinations, case.expected, strict=False):
        _check_expected(SavedImage(view), expected)
        if mask := case.mask:
            require(SavedImage(mask).shape == (view.rows, view.cols, 1), "the mask does not fit the destination")
    for launch in case.kernel.launches if case.kernel else []:
        used = [argument.buffer for argument in launch.arguments if argument.buffer is not None]
        require(all(index < len(sizes) for index in used), "a launch names a buffer that is not there")
        for argument in launch.arguments:
            _check_image_argument(argument, case)
        dimensions = len(launch.global_size)
        same = len(launch.local_size or launch.global_size) == dimensions
        require(same and 1 <= dimensions <= 3, "a launch has impossible work sizes")


def _check_image_argument(argument: SavedArgument, case: SavedCase) -> None:
    if sampler := argument.sampler:
        known = sampler.addressing in ADDRESSING_MODES.values() and sampler.filter in FILTER_MODES.values()
        require(known, "a sampler has an unknown mode")
    if image := argument.image:
        channels = {each.code: each.channels for each in CHANNEL_ORDERS.values()}.get(image.order)
        depth = {each.code: each.depth for each in CHANNEL_TYPES.values()}.get(image.channel_type)
        views = [each for each in all_views(case) if (each.buffer, each.type) == (image.buffer, f"{depth}C{channels}")]
        fits = views and image.rows * image.cols * SavedImage(views[0]).pixel_size == case.buffers[image.buffer].size
        require(fits, "an image object does not fit its buffer")


def _check_expected(image: SavedImage, expected: ExpectedValues) -> None:
    size = image.elements * image.dtype.itemsize
    problem = f"the expected values do not fit {image.view.name!r}"
    require(bool(expected.ranges) and expected.ideal.size == size, problem)
    for accepted in expected.ranges:
        require(bool(_RANGE_DTYPE.fullmatch(accepted.dtype)), problem)
        require(np.dtype(accepted.dtype).itemsize == image.dtype.itemsize, problem)
        require(accepted.lo.size == accepted.hi.size == size and accepted.nan.size == image.elements, problem)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise CannotRun(f"the saved case is damaged: {problem}")
