"""What an OpenCV process and its parent say to each other."""

from typing import NamedTuple

from clconform.harness.devices.protocol import Region

# What a child prints before it ends itself, rather than let OpenCV fall back to the CPU.
OPENCV_BUILD_FAILED = "OpenCV's program does not build"

# An image for OpenCV: buffer, offset, step, rows, cols, channels, NumPy dtype name.
Matrix = tuple[int, int, int, int, int, int, str]


class Call(NamedTuple):
    """One case for OpenCV."""

    regions: list[Region]
    images: dict[str, Matrix]
    params: dict[str, object]
    widen: bool  # repeat the images side by side, because the binding would take them for scalars


class Outcome(NamedTuple):
    """What OpenCV did with one case."""

    error: str = ""
    kernels: tuple[str, ...] = ()  # the OpenCL kernels that it launched
