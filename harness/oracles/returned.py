"""Reads what a user's function returned as images."""

import math
from collections.abc import Sequence

import numpy as np

from clconform.harness.users_code import users_code
from clconform.reference.depths import Array
from clconform.reports.errors import CannotRun

Shape = tuple[int, int, int]  # rows, columns and channels


def as_images(what: str, returned: object, shapes: Sequence[Shape]) -> list[Array]:
    """An array of each shape, in the type that it came in. A masked array keeps its mask. `what` names the function."""
    if len(shapes) > 1:
        if not isinstance(returned, tuple | list) or len(returned) != len(shapes):
            raise CannotRun(
                f"{what} returned {_kind(returned)}, but there are {len(shapes)} destinations: return a tuple of them"
            )
        return [_image(what, each, shape) for each, shape in zip(returned, shapes, strict=True)]
    if isinstance(returned, tuple) and len(returned) == 1:
        returned = returned[0]
    # A tuple of numbers, such as a sum for each channel, is one image.
    if isinstance(returned, tuple) and any(np.ndim(each) > 1 for each in returned):
        raise CannotRun(f"{what} returned {_kind(returned)}, but there is one destination: return that image alone")
    return [_image(what, returned, shapes[0])]


def _kind(value: object) -> str:
    name = type(value).__name__
    return "None" if value is None else f"a {name} of {len(value)}" if isinstance(value, tuple | list) else f"a {name}"


def _image(what: str, value: object, shape: Shape) -> Array:
    # cv2's and pyopencl's device arrays both hand over their pixels through `get`.
    fetch = None if isinstance(value, dict) else getattr(value, "get", None)
    try:
        array: Array = (
            value
            if isinstance(value, np.ma.MaskedArray)
            else np.asarray(users_code(f"reading the result of {what}", fetch) if fetch else value)
        )
    except (ValueError, TypeError) as error:
        raise CannotRun(f"{what} returned {_kind(value)} that is no array: {error}") from None
    if array.dtype.kind not in "biuf":
        holding = f" of {array.dtype}" if isinstance(value, np.ndarray) else ""
        raise CannotRun(f"{what} returned {_kind(value)}{holding}, not an array of real numbers")
    is_flat = array.shape == (math.prod(shape),)
    if not is_flat and _long_sides(array.shape) != _long_sides(shape):
        raise CannotRun(f"{what} returned shape {array.shape}, not {shape}: the rows, columns and channels")
    return (array.astype(np.uint8) if array.dtype.kind == "b" else array).reshape(shape)


def _long_sides(shape: tuple[int, ...]) -> list[int]:
    return [side for side in shape if side != 1]
