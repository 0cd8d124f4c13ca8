"""Whether every channel of a pixel lies between two bounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.releases import BEFORE_5_1
from clconform.reference.catalogue.compare import readings
from clconform.reference.depths import Array
from clconform.reference.footprints import PIXEL
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.params import Context, Draw, PerChannel, Real
from clconform.reference.pixels import signatures


@dataclass(frozen=True)
class _Bound(PerChannel):
    """One channel that is out of range hides all the others, so most channels get a bound that every value meets."""

    side: int = 0  # 0 for the lower bound, and 1 for the upper

    def _widest(self, context: Context) -> float:
        return limits(context.signature.first.dtype)[self.side]

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        channels = range(context.signature.first.channels)
        return [
            [edge if channel == narrow else self._widest(context) for channel in channels]
            for edge in self.edges
            for narrow in channels
        ]

    def drawn(self, draw: Draw, context: Context) -> Any:
        channels = context.signature.first.channels
        return [
            self._widest(context) if draw.integer(0, channels) > 0 else Real.drawn(self, draw, context)
            for _ in range(channels)
        ]


def _in_range(maths: Maths, a: Array, lower: Sequence[float], upper: Sequence[float]) -> Accepted:
    def outcomes(holds: np.ufunc, bound: Sequence[float]) -> list[Array]:
        return [holds(x, y) for x, y in product(readings(maths, a), readings(maths, np.array(bound, np.float64)))]

    sides = outcomes(np.greater_equal, lower), outcomes(np.less_equal, upper)
    # Each comparison may flush its operands or not, whatever the others do.
    surely, maybe = (
        np.asarray((reduce(join, sides[0]) & reduce(join, sides[1])).all(axis=-1, keepdims=True) * np.uint8(255))
        for join in (np.logical_and, np.logical_or)
    )
    accepted = Accepted.exactly(surely)
    if maths.traits.lacks_inf_nan(a.dtype):
        maybe = np.where(np.isnan(a).any(axis=-1, keepdims=True), np.uint8(255), maybe)
    return accepted if np.array_equal(surely, maybe) else accepted | Accepted.exactly(maybe)


IN_RANGE = Operation(
    name="in_range",
    family="in_range",
    formula="lower <= a <= upper in every channel ? 255 : 0",
    model=_in_range,
    opencv=OpenCVCall("cv2.inRange(a, lower, upper, dst)", kernel="inrange", guesses_scalars=True),
    signatures=signatures(to_depth="8U", to_channels=1),
    # Taken together: a few values, one value, fractions, no value at all, and bounds beyond the depths.
    params=[
        _Bound("lower", edges=(1, 0, 0.25, -1.75, 2, -300, 255, 300, -3e9), side=0),
        _Bound("upper", edges=(127, 0, 1.75, -0.25, 1, -200, 70000, 70000, 3e9), side=1),
    ],
    footprint=PIXEL,
    computes=False,
)
OPERATIONS = [IN_RANGE]


def _with_bounds(rounded: Callable[[Array], Array], claim: Claim) -> Array | bool:
    bounds = {name: rounded(np.array(bound)) for name, bound in claim.params.items()}
    return claim.signature.integer_sources and claim.accepted_with(None, None, **bounds)


def _as_int32(bound: Array) -> Array:
    return np.where(np.abs(np.rint(bound)) < 2**31, np.rint(bound), -(2**31))


CPU_ALLOWANCES = [
    Allowance(
        name="rounded-bounds",
        reason="For an integer image, inRange first rounds each bound to the nearest whole number.",
        operations=(IN_RANGE,),
        excuses=partial(_with_bounds, np.rint),
    ),
    Allowance(
        name="huge-bounds",
        reason="For an integer image, a bound of 2^31 or more becomes -2^31.",
        operations=(IN_RANGE,),
        versions=BEFORE_5_1,
        excuses=partial(_with_bounds, _as_int32),
    ),
]
