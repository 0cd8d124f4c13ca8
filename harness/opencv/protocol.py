"""What an OpenCV process and its parent say to each other."""

from typing import Any, NamedTuple

from clconform.harness.devices.protocol import Region

# The exit status with which a child ends itself, rather than let OpenCV fall back to the CPU.
BUILD_FAILED_STATUS = 77


class MatrixView(NamedTuple):
    """An image for OpenCV."""

    buffer: int
    offset: int
    step: int
    rows: int
    cols: int
    channels: int
    dtype: str  # as NumPy writes it
    planar: bool = False


class Call(NamedTuple):
    """One case for OpenCV."""

    expression: str
    gives: str  # see Gives in the saved case
    regions: list[Region]
    # The sources, then the destinations. Plain tuples of a MatrixView's fields are much quicker to send.
    images: dict[str, tuple[Any, ...]]
    destinations: list[str]
    # For each source that reads its parent, the ROI's rows and columns. Its entry in `images` is the parent.
    rois: dict[str, tuple[tuple[int, int], tuple[int, int]]]
    params: dict[str, object]
    copy: bool  # work on copies with no padding, because OpenCV cannot take the images as they lie
    widen: bool  # repeat the images side by side, because the binding would take them for scalars


class Outcome(NamedTuple):
    """What OpenCV did with one case."""

    error: str = ""
    kernels: tuple[str, ...] = ()  # the OpenCL kernels that it launched
    misfit: str = ""  # how an image that it made differs from the destination
