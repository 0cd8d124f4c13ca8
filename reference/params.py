"""Parameters: an operation's inputs that are not images. Each kind knows how to be drawn, shrunk and stored."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from clconform.reference.depths import Array, DType
from clconform.reference.operands import Params
from clconform.reference.pixels import Signature

_USUAL_EDGES = (1, 0.5, -1, 0, 0.7, 1 / 255, 300.5)


class Context(NamedTuple):
    """What a parameter's value may depend on."""

    signature: Signature
    rows: int
    cols: int
    params: Params  # those that are listed before it
    held_in: Mapping[str, DType] = {}  # the types in which the kernel takes parameters
    same_in_every_channel: bool = False  # the kernel takes one value where there could be one for each channel


class Draw(Protocol):
    """A source of choices: the seeded generator of ordinary runs, or Hypothesis."""

    def number(self) -> float: ...

    def integer(self, low: int, high: int) -> int: ...


@dataclass(frozen=True)
class Parameter:
    kind: ClassVar[str]
    name: str
    unless_told: float | None = field(default=None, kw_only=True)  # what a kernel that does not take it is taken to use
    untested: str = field(default="", kw_only=True)  # the values that are left out, in words, if a user narrowed them

    def fit(self, value: Any, context: Context) -> Any:
        """The nearest value that is valid here. Every value passes through this."""
        raise NotImplementedError

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        """The values that are always tried. The first is the simplest."""
        raise NotImplementedError

    def drawn(self, draw: Draw, context: Context) -> Any:
        raise NotImplementedError

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        """Values to try in place of this one, the simplest first."""
        raise NotImplementedError

    def stored(self, value: Any) -> list[str]:
        """As text, because JSON has no NaN or infinity."""
        return [repr(each) for each in np.ravel(value).tolist()]

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        """Raises ValueError for what `stored` cannot have written."""
        raise NotImplementedError


@dataclass(frozen=True)
class Real(Parameter):
    """A number. Drawn values lie from `low` to `high`, and the `edges` are tried wherever they lie.

    `within` gives limits that depend on the image or on earlier parameters. They hold for the edges too.
    """

    kind: ClassVar[str] = "real"
    edges: Sequence[float] = _USUAL_EDGES
    low: float = -1e10
    high: float = 1e10
    within: Callable[[Context], tuple[float, float]] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not len(self.edges) or not self.low <= self.high:
            raise ValueError(f"the parameter {self.name!r} needs at least one edge, and `low` at most `high`")

    def _range(self, context: Context) -> tuple[float, float]:
        return self.within(context) if self.within else (self.low, self.high)

    def _clamped(self, value: float, context: Context) -> float:
        if self.within is None:
            return value
        low, high = self.within(context)
        return min(max(value, low), high)

    def fit(self, value: Any, context: Context) -> Any:
        """Rounding here keeps the host's conversions, which are no kernel's doing, out of the verdict."""
        first, held_in = context.signature.first, context.held_in.get(self.name)
        value = self._clamped(1.0 if math.isnan(value) and not first.is_float else value, context)
        is_single = context.signature.working_depth == "32F" or held_in == np.float32
        if held_in is None or held_in.kind == "f":
            return np.float32(value).item() if is_single else float(value)
        info = np.iinfo(held_in)
        whole = round(value) if math.isfinite(value) else 0
        # A value too big for the parameter is folded into the image's own range, not pinned to the limit.
        if not info.min <= whole <= info.max:
            whole = whole % (min(info.max, 256**first.dtype.itemsize - 1) + 1)
        # Digits are cut off, since rounding would take the largest int up to 2^31, which no int holds.
        spare_bits = max(abs(whole).bit_length() - (24 if is_single else 53), 0)
        return math.copysign(abs(whole) >> spare_bits << spare_bits, whole)

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        return self.edges

    def drawn(self, draw: Draw, context: Context) -> Any:
        (low, high), number = self._range(context), draw.number()
        if low <= number <= high:
            return number
        if math.isinf(high - low):
            return low + abs(number) if number < low else high - abs(number)
        return low + number % (high - low) if high > low else low

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        low, high = self._range(context)
        for each in (self.edges[0], 1, 2, 0.5, np.trunc(value), np.round(value, 1)):
            if repr(float(each)) == repr(float(value)):
                return
            if each == self.edges[0] or low <= each <= high:
                yield each

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        [text] = texts
        return float(text)


@dataclass(frozen=True)
class Int(Real):
    """A whole number. Drawn values span the edges, unless `low` and `high` are given."""

    kind: ClassVar[str] = "int"
    edges: Sequence[float] = (1, 0, 2, 3, 8)
    low: float = -math.inf
    high: float = math.inf

    def _range(self, context: Context) -> tuple[int, int]:
        low, high = super()._range(context)
        low = min(*self.edges, high) if math.isinf(low) else low
        return math.ceil(low), math.floor(max(*self.edges, low) if math.isinf(high) else high)

    def fit(self, value: Any, context: Context) -> int:
        whole = int(self._clamped(value, context))
        if (held_in := context.held_in.get(self.name)) is None or held_in.kind == "f":
            return whole
        return min(max(whole, np.iinfo(held_in).min), np.iinfo(held_in).max)

    def drawn(self, draw: Draw, context: Context) -> int:
        return draw.integer(*self._range(context))

    def simpler(self, value: Any, context: Context) -> Iterator[int]:
        goal, (low, high) = int(self._clamped(self.edges[0], context)), self._range(context)
        distance, sign = abs(value - goal), 1 if value > goal else -1
        steps = sorted({1, 2, *(distance - (distance >> halvings) for halvings in range(distance.bit_length()))})
        candidates = [goal + sign * step for step in steps if step < distance]
        yield from (each for each in candidates if each == goal or low <= each <= high)

    def restored(self, texts: Sequence[str], context: Context) -> int:
        [text] = texts
        low, high = self._range(context)
        if not min(low, *self.edges) <= int(text) <= max(high, *self.edges):
            raise ValueError(f"{text} is not from {low} to {high}")
        return int(text)


@dataclass(frozen=True)
class _Several(Real):
    """Several numbers, each of which is treated as a `Real`."""

    def shape_in(self, context: Context) -> tuple[int, ...]:
        raise NotImplementedError

    def _numbers(self, value: Any, context: Context) -> list[float]:
        numbers = islice(cycle(np.ravel(value).tolist()), math.prod(self.shape_in(context)))
        return [Real.fit(self, number, context) for number in numbers]

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        """Each number takes the edge after the one before it, so few values are enough to use them all."""
        stride = 1 if every_channel or context.same_in_every_channel else math.prod(self.shape_in(context))
        edges = list(self.edges)
        return [edges[start:] + edges[:start] for start in range(0, len(edges), stride)]

    def drawn(self, draw: Draw, context: Context) -> Any:
        return [Real.drawn(self, draw, context) for _ in range(math.prod(self.shape_in(context)))]

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        numbers = np.ravel(value).tolist()
        for index, number in enumerate(numbers):
            for each in Real.simpler(self, number, context):
                yield [*numbers[:index], each, *numbers[index + 1 :]]

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        return np.array([float(text) for text in texts]).reshape(self.shape_in(context))


@dataclass(frozen=True)
class PerChannel(_Several):
    """A tuple with one number for each channel, which OpenCV calls a scalar."""

    kind: ClassVar[str] = "scalar"

    def shape_in(self, context: Context) -> tuple[int, ...]:
        return (context.signature.first.channels,)

    def fit(self, value: Any, context: Context) -> tuple[float, ...]:
        numbers = self._numbers(value, context)
        return tuple(numbers[:1] * len(numbers) if context.same_in_every_channel else numbers)

    def restored(self, texts: Sequence[str], context: Context) -> tuple[float, ...]:
        return tuple(super().restored(texts, context).tolist())


@dataclass(frozen=True)
class NumberArray(_Several):
    """A NumPy array of doubles, such as a filter's weights. Its shape may depend on earlier parameters."""

    kind: ClassVar[str] = "array"
    shape: tuple[int, ...] | Callable[[Context], tuple[int, ...]] = field(kw_only=True)

    def shape_in(self, context: Context) -> tuple[int, ...]:
        return self.shape(context) if callable(self.shape) else self.shape

    def fit(self, value: Any, context: Context) -> Array:
        numbers = np.array(self._numbers(value, context)).reshape(self.shape_in(context))
        numbers.flags.writeable = False
        return numbers


@dataclass(frozen=True)
class Choice(Parameter):
    """One of some names or numbers. If it is fixed at `compile_time`, each option is a test of its own."""

    kind: ClassVar[str] = "choice"
    options: Sequence[str | float]
    compile_time: bool = False

    def __post_init__(self) -> None:
        if not self.options or len(set(map(str, self.options))) < len(self.options):
            raise ValueError(f"the parameter {self.name!r} needs options that differ")

    def fit(self, value: Any, context: Context) -> Any:
        return value

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        return self.options

    def drawn(self, draw: Draw, context: Context) -> Any:
        return self.options[draw.integer(0, len(self.options) - 1)]

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        return iter(self.options[: self.options.index(value)])

    def stored(self, value: Any) -> list[str]:
        return [str(value)]

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        [text] = texts
        return self.options[[str(option) for option in self.options].index(text)]


def Param(name: str, kind: Literal["real", "int", "scalar"] = "real", *others: Any, **named: Any) -> Real:
    """The short form: `Param(name, kind, edges, low, high)` is a `Real`, an `Int` or a `PerChannel`."""
    kinds = {each.kind: each for each in (Real, Int, PerChannel)}
    if kind not in kinds:
        raise ValueError(f"the kind of {name!r} must be one of {', '.join(kinds)}, not {kind!r}")
    return kinds[kind](name, *others, **named)


# Integer images get no NaN.
SCALAR = PerChannel(
    "scalar",
    edges=(0, 0.5, -1, 1.5, 300, -40000, 65535, 2**31 - 1, -(2**31), 3e9, np.inf, -0.0, np.nan, 2),
    low=-np.inf,
    high=np.inf,
)
