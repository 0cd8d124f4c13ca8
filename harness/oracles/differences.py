"""Measures how far results lie from a reference's, and works out the least tolerance that would pass them."""

import math
from decimal import ROUND_CEILING, Context, Decimal
from typing import NamedTuple

import numpy as np

from clconform.harness.cases.case import Image
from clconform.harness.oracles.tolerance import widened
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.rounding import bits, ordinal
from clconform.reference.depths import Array

_MOST_ULPS_OFFERED = 2**20


class Differences(NamedTuple):
    """The largest by each measure. It is infinite if no tolerance of that kind would do."""

    atol: float = 0
    rtol: float = 0
    ulps: float = 0
    worst: tuple[float, str] = (0, "")  # of the elements that are wrong: the difference, and the element in words

    def __or__(self, other: "Differences") -> "Differences":
        worst = other.worst if other.worst[0] > self.worst[0] else self.worst
        return Differences(max(self.atol, other.atol), max(self.rtol, other.rtol), max(self.ulps, other.ulps), worst)

    def least_tolerances(self) -> dict[str, float]:
        """Each would pass on its own. One that would pass nearly anything is left out."""
        offered = {"atol": self.atol < math.inf, "rtol": self.rtol < 0.5, "ulps": self.ulps <= _MOST_ULPS_OFFERED}
        sizes = {"atol": _rounded_up(self.atol), "rtol": _rounded_up(self.rtol), "ulps": self.ulps}
        return {name: size for name, size in sizes.items() if offered[name] and size < math.inf}


def _rounded_up(size: float) -> float:
    """To two digits, unless it is a whole number that is short enough."""
    return size if size < 1e6 and size % 1 == 0 else float(Context(2, ROUND_CEILING).plus(Decimal(size)))


def distance(one: Array, other: Array) -> Array:
    """Zero between equal values and between NaNs, and infinite between a number and what is none."""
    with np.errstate(all="ignore"):
        apart: Array = np.abs(widened(one) - widened(other))
        same: Array = (one == other) | (np.isnan(one) & np.isnan(other))
        return np.where(same, 0, np.where(np.isnan(apart), np.inf, apart))


def measure(
    accepted: Accepted, actual: Array, before: Array | None, counted: Array, wrong: Array, image: Image, top: int
) -> Differences:
    """`actual` holds some rows of `image`, from row `top`, and `before` what a blank destination held there."""
    ideal = accepted.best
    places = np.flatnonzero(counted & (actual != ideal))
    got, wanted, is_wrong = actual.take(places), ideal.take(places), wrong.take(places)
    apart = distance(got, wanted)
    if not apart.any():
        return Differences()
    # The factor makes up for the rounding of this quotient, and of the product that applies a tolerance.
    relative = np.nan_to_num(apart[apart > 0] / np.abs(widened(wanted[apart > 0])), nan=np.inf, posinf=np.inf).max()
    ulps = math.inf
    if ideal.dtype.kind == "f" and np.isfinite(apart).all():
        ulps = float(distance(ordinal(got), ordinal(wanted))[apart > 0].max())
    worst = (0.0, "")
    if is_wrong.any():
        index = int(np.where(is_wrong, apart, -1).argmax())
        row, col, channel = np.unravel_index(places[index], actual.shape)
        where = f"{image.name} row {top + row}, column {col}, channel {channel} of a {image.rows} x {image.cols} case"
        worst = float(apart[index]), f"{where}: {got[index]!s} for {wanted[index]!s}"
    # With any tolerance, a destination starts with values that are rejected. So none passes an element left alone.
    if before is not None and (wrong & (bits(actual) == bits(before))).any():
        return Differences(math.inf, math.inf, math.inf, worst)
    return Differences(float(apart.max()), float(relative) * (1 + 2**-48), ulps, worst)
