"""The record that defines an operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.traits import Traits
from clconform.reference.pixels import CHANNELS, DEPTHS, Array, DType, PixelType, Signature

# A scalar has one value for each channel. Every other parameter is one number.
Params = Mapping[str, Any]
Size = tuple[int, int]
Answer = Array | Interval | Accepted
Model = Callable[..., Answer | tuple[Answer, ...]]


@dataclass(frozen=True)
class Param:
    """A run-time parameter. The `edges` are always tried, and shrinking moves towards the first."""

    name: str
    kind: Literal["real", "int", "scalar"] = "real"
    edges: tuple[float, ...] = (1, 0.5, -1, 0, 0.7, 1 / 255, 300.5)
    low: float = -1e10
    high: float = 1e10


# Channel c takes the c-th edge after the chosen one. Integer images get no NaN.
SCALAR = Param(
    "scalar",
    "scalar",
    edges=(0, 0.5, -1, 1.5, 300, -40000, 65535, 2**31 - 1, -(2**31), 3e9, np.inf, -0.0, np.nan, 2),
    low=-np.inf,
    high=np.inf,
)


class Shape:
    """How image sizes follow from a case's rows and columns. By default they all have that size."""

    def source(self, rows: int, cols: int, params: Params) -> Size:
        return rows, cols

    def destination(self, rows: int, cols: int, params: Params) -> Size:
        return rows, cols

    def crop(self, pixels: Array, top: int, left: int, rows: int, cols: int, params: Params) -> Array:
        """The part of a source that a smaller case keeps."""
        height, width = self.source(rows, cols, params)
        return pixels[top : top + height, left : left + width]

    def showing(self, colours: Array, channels: int) -> Array:
        """A source that shows every one of a (rows, cols, 3) block of colours, whose first channel runs fastest."""
        return np.dstack([colours, colours[..., :1]])[..., :channels]


SAME_SIZE = Shape()


# In `Maths.calls`, beside the names of built-ins: the kernel's operators come in the order that the manual gives.
FIXED_ORDER = "fixed order"


@dataclass(frozen=True)
class Maths:
    """A model's first argument: the types in play, and the way into interval arithmetic."""

    signature: Signature
    traits: Traits
    work: DType
    # The OpenCL C built-ins that the kernel is known to compute with. A model then allows no other formula.
    calls: frozenset[str] = frozenset()

    def for_cpu_opencv(self) -> "Maths":
        """The rules for CPU OpenCV, which is no OpenCL kernel. If they equal these, the answers can be shared."""
        if any(not image.is_float for image in self.signature.destinations):
            return replace(self, traits=replace(self.traits, nan_to_zero=False), calls=frozenset())
        return replace(self, calls=frozenset())

    def __call__(self, values: Array | float | np.floating[Any]) -> Interval:
        """Pixels, a parameter or a constant, as the device would read them into the working type."""
        return Interval.of(np.atleast_1d(values), self.work, self.traits)

    @property
    def result(self) -> DType:
        return self.signature.destinations[0].dtype


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    """What an operation means.

    `model(maths, *sources, **params)` gets arrays of shape (rows, cols, channels) and returns, for each
    destination, an array (the exact answer, saturated for you), an `Interval` or an `Accepted`.
    `opencv` is a Python expression over `cv2`, the images (`a`, `b`, `mask`, `dst`, `dst2`), `dtype` and
    the parameters.
    """

    name: str
    model: Model
    signatures: Sequence[Signature]
    family: str = "custom"
    formula: str = ""
    opencv: str | None = None
    params: tuple[Param, ...] = ()
    masked: bool = False
    pointwise: bool = False  # each pixel depends on the same pixel of the sources alone
    shape: Shape = field(default=SAME_SIZE)

    def accepted(self, maths: Maths, sources: Sequence[Array], params: Params) -> list[Accepted]:
        """The right answers for each destination."""
        with np.errstate(all="ignore"):
            return as_accepted(self.model(maths, *sources, **params), maths.signature)


def as_accepted(answers: Answer | tuple[Answer, ...], signature: Signature) -> list[Accepted]:
    each = answers if isinstance(answers, tuple) else (answers,)
    if len(each) != (wanted := len(signature.destinations)):
        raise ValueError(f"a model must give one answer for each destination: {wanted}, not {len(each)}")
    return [_for_image(answer, image.dtype) for answer, image in zip(each, signature.destinations, strict=True)]


def _for_image(answer: object, dtype: DType) -> Accepted:
    if isinstance(answer, Interval):
        return answer.stored(dtype)
    if isinstance(answer, np.ndarray):
        answer = Accepted.exactly(answer)
    if not isinstance(answer, Accepted):
        raise ValueError(f"a model must give a NumPy array, an Interval or an Accepted, not {type(answer).__name__}")
    return answer.for_image(dtype, answer.lo.shape)


def signatures(
    depths: Iterable[str] = DEPTHS,
    channels: Sequence[int] = CHANNELS,
    *,
    sources: int = 1,
    destinations: int = 1,
    to_depth: str | None = None,
    to_channels: int | None = None,
) -> list[Signature]:
    """One signature for each depth and channel count. Destinations match the sources unless told otherwise."""
    return [
        Signature(
            (PixelType(depth, count),) * sources,
            (PixelType(to_depth or depth, to_channels or count),) * destinations,
        )
        for depth in depths
        for count in channels
    ]
