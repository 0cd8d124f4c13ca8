"""The rows for "Geometric Functions". Their bounds in "Relative Error as ULPs" grow with the width, n."""

from collections.abc import Callable
from functools import partial

import numpy as np

from clconform.reference.builtins.answers import Answer, measured_only, wide, within, within_ulps
from clconform.reference.builtins.c_types import FLOATS
from clconform.reference.builtins.maths import ONE, TWO
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import Array

_row = partial(
    Function,
    family="cl_geometric",
    section="Geometric Functions; Relative Error as ULPs; Edge Case Behavior",
    elements=FLOATS,
    widths=(1, 2, 3, 4),
    across_lanes=True,
)
# By the size of the element in bytes: the ULP allowed, and how many more for each lane.
_Bounds = dict[int, tuple[float, float]]


def _largest(*operands: Array) -> Array:
    largest: Array = wide(np.abs(np.hstack(operands))).max(axis=1, keepdims=True)
    return largest


def _products_are_normal(call: Call, *operands: Array) -> Array:
    """These functions may be computed as they are written, so they promise nothing if a product leaves the range."""
    info, square = np.finfo(operands[0].dtype), _largest(*operands) ** 2
    found: Array = (square == 0) | ((square >= info.smallest_normal / info.eps) & (square <= info.max / 8))
    return found


def _within_products(call: Call, exact: Array, steps: int, *operands: Array) -> Answer:
    if call.claims.embedded and call.result != np.float64:
        return measured_only(exact, call.result)
    # The table for doubles names FLT_EPSILON too.
    epsilon = np.finfo(np.float16 if call.result == np.float16 else np.float32).eps
    return within(exact, call.result, _largest(*operands) ** 2 * steps * epsilon)


def _dot(call: Call, x: Array, y: Array) -> Answer:
    return _within_products(call, (wide(x) * y).sum(axis=1, keepdims=True), 2 * call.width - 1, x, y)


def _cross(call: Call, x: Array, y: Array) -> Answer:
    exact = np.zeros(x.shape, wide(x).dtype)
    exact[:, :3] = np.cross(wide(x[:, :3]), wide(y[:, :3]))
    return _within_products(call, exact, 3, x, y)


def _length(x: Array) -> Array:
    length: Array = np.sqrt((x * x).sum(axis=1, keepdims=True))
    return length


def _normalized(x: Array) -> Array:
    x = np.where(np.isinf(x).any(axis=1, keepdims=True), np.where(np.isinf(x), np.copysign(1, x), 0 * x), x)
    return np.where(_length(x) == 0, x, x / _length(x))


def _bounded(true_value: Callable[..., Array], bounds: _Bounds) -> Callable[..., Answer]:
    def model(call: Call, *operands: Array) -> Answer:
        exact = true_value(*map(wide, operands))
        if call.claims.embedded and call.result != np.float64:
            return measured_only(exact, call.result)
        least, for_each_lane = bounds[call.result.itemsize]
        return within_ulps(exact, call.result, least + for_each_lane * call.width)

    return model


def _are_finite(call: Call, *operands: Array) -> Array:
    finite: Array = np.isfinite(np.hstack(operands))
    return finite


def _absolute(steps: str) -> str:
    return f"the error is at most ({steps}) * epsilon * the square of the largest lane"


def _distance(x: Array, y: Array) -> Array:
    return _length(x - y)


_TO_SCALAR, _TWO_TO_SCALAR = "T x -> T1 r", "T x, T y -> T1 r"
_NO_OVERFLOW = "no step may overflow or underflow"
_fast = partial(
    _row, elements=("float",), defined=_products_are_normal, always_flushes=True, rule="it is as good as with half_sqrt"
)

ROWS = [
    _row(name="dot", signature=_TWO_TO_SCALAR, model=_dot, defined=_products_are_normal, rule=_absolute("2n - 1")),
    _row(
        name="cross",
        widths=(3, 4),
        signature=TWO,
        model=_cross,
        defined=_products_are_normal,
        rule=_absolute("3"),
    ),
    _row(
        name="length",
        signature=_TO_SCALAR,
        model=_bounded(_length, {4: (2.75, 0.5), 8: (5.5, 1), 2: (0.25, 0.5)}),
        defined=_are_finite,
        rule=_NO_OVERFLOW,
    ),
    _row(
        name="distance",
        signature=_TWO_TO_SCALAR,
        model=_bounded(_distance, {4: (2.5, 2), 8: (5.5, 2), 2: (0, 2)}),
        defined=_are_finite,
        rule=_NO_OVERFLOW,
    ),
    _row(
        name="normalize",
        signature=ONE,
        model=_bounded(_normalized, {4: (2, 1), 8: (4.5, 1), 2: (1, 1)}),
        rule=f"{_NO_OVERFLOW}, zeros stay, and a NaN fills the result",
    ),
    _fast(name="fast_length", signature=_TO_SCALAR, model=_bounded(_length, {4: (8191.5, 1)})),
    _fast(
        name="fast_distance",
        signature=_TWO_TO_SCALAR,
        model=_bounded(_distance, {4: (8191.5, 2)}),
        defined=lambda call, x, y: _products_are_normal(call, x - y),
    ),
    _fast(name="fast_normalize", signature=ONE, model=_bounded(_normalized, {4: (8192, 1)})),
]
