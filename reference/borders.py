"""The ways to continue an image past its edge."""

import numpy as np

from clconform.reference.depths import Array


def extended(position: Array, length: int, mode: str) -> Array:
    """Which of `length` pixels is seen at each position, inside the image or out."""
    if mode in ("replicate", "constant") or length == 1:
        return np.minimum(np.maximum(position, 0), length - 1)
    if mode == "wrap":
        return position % length
    repeats_edge = mode == "reflect"
    period = 2 * length if repeats_edge else 2 * length - 2
    position = position % period
    return np.where(position < length, position, period - position - repeats_edge)
