"""Reads a user's picture, and converts it to the type of a source."""

import os
from dataclasses import dataclass
from functools import cache

import numpy as np

from clconform.reference.accuracy.accepted import saturate
from clconform.reference.depths import Array
from clconform.reference.operands import Values
from clconform.reference.pixels import PixelType
from clconform.reports.errors import CannotRun

_GREY_MODES = ("L", "I", "I;16", "I;16B", "F")  # Pillow's names
_GREY_WEIGHTS = (0.299, 0.587, 0.114)


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Array  # of shape (rows, cols, channels), with red first

    def as_type(self, pixel: PixelType, allowed: Values | None) -> Array:
        """Integers that change their type are scaled, so that white stays white. For a float, white is 1."""
        pixels = self.pixels
        if pixels.shape[2] != pixel.channels:
            pixels = _with_channels(pixels, pixel.channels)
        if pixels.dtype != pixel.dtype:
            pixels = saturate(pixels * (_white(pixel.dtype) / _white(pixels.dtype)), pixel.dtype)
        if allowed is None or allowed.holds(pixels).all():
            return pixels
        levels = np.nan_to_num(pixels / np.float64(_white(pixel.dtype))).clip(0, 1)
        return saturate(allowed.low * (1 - levels) + allowed.high * levels, pixel.dtype)


def _white(dtype: np.dtype[np.generic]) -> float:
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype.name).max)


def _with_channels(pixels: Array, channels: int) -> Array:
    """Grey, grey and alpha, colour, or colour and alpha."""
    has_colour, has_alpha = pixels.shape[2] >= 3, pixels.shape[2] % 2 == 0
    alpha = (
        pixels[..., -1:] if has_alpha else saturate(np.full((*pixels.shape[:2], 1), _white(pixels.dtype)), pixels.dtype)
    )
    if channels >= 3:
        light = pixels[..., :3] if has_colour else pixels[..., [0, 0, 0]]
    else:
        light = saturate(pixels[..., :3] @ _GREY_WEIGHTS, pixels.dtype)[..., None] if has_colour else pixels[..., :1]
    return np.dstack([light, alpha])[..., :channels]


def load_picture(given: str | os.PathLike[str] | Array) -> Picture:
    """From an array, a .npy file or any file that Pillow reads."""
    if isinstance(given, np.ndarray):
        return _checked("an array", given)
    if not isinstance(given, str | os.PathLike):
        raise CannotRun(f"a picture must be the path of a file or a NumPy array, not {given!r:.100}")
    return _from_file(os.fspath(given))


@cache
def _from_file(path: str) -> Picture:
    try:
        pixels = np.load(path) if path.lower().endswith(".npy") else _decoded(path)
    except Exception as error:  # decoders raise errors of many kinds for a damaged file
        raise CannotRun(f"cannot read the picture {path}: {getattr(error, 'strerror', None) or error}") from None
    return _checked(path, np.asarray(pixels))


def _decoded(path: str) -> Array:
    import PIL.Image  # a run with no picture need not wait for it

    with PIL.Image.open(path) as picture:
        has_alpha = "A" in picture.getbands() or "transparency" in picture.info
        return np.asarray(picture if picture.mode in _GREY_MODES else picture.convert("RGBA" if has_alpha else "RGB"))


def _checked(name: str, pixels: Array) -> Picture:
    if (
        pixels.dtype.kind not in "uif"
        or pixels.ndim not in (2, 3)
        or not pixels.size
        or np.atleast_3d(pixels).shape[2] > 4
    ):
        raise CannotRun(
            f"{name} is no picture: it holds {pixels.dtype} in the shape {pixels.shape}, where numbers in rows, "
            "columns and 1 to 4 channels are needed"
        )
    return Picture(name, np.atleast_3d(pixels).astype(pixels.dtype.newbyteorder("=")))
