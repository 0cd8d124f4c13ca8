"""Turns a value or a range from `--arg` into a parameter of an operation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from clconform.harness.bindings.arguments import ValueType
from clconform.harness.signatures.expressions import Lookup, evaluate, names_in
from clconform.harness.signatures.meanings import Meaning
from clconform.reference.depths import Array, DType
from clconform.reference.operands import Params
from clconform.reference.params import Context, Draw, Int, NumberArray, Parameter, Real
from clconform.reports.errors import CannotRun, unknown

_LONGEST_TABLE = 4096  # each entry is drawn and shrunk on its own


@dataclass(frozen=True, eq=False)
class Fixed(Parameter):
    """Always the same number or array."""

    kind: ClassVar[str] = "fixed"
    value: Any

    def fit(self, value: Any, context: Context) -> Any:
        return self.value

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        return [self.value]

    def drawn(self, draw: Draw, context: Context) -> Any:
        return self.value

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        return iter(())

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        return self.value


@dataclass(frozen=True)
class TypedArray(NumberArray):
    """A vector or a table, in the type in which the kernel takes it."""

    dtype: DType = field(kw_only=True)

    def fit(self, value: Any, context: Context) -> Array:
        numbers = np.resize(value, self.shape_in(context)).astype(np.float64).clip(*self._range(context))
        return (numbers if self.dtype.kind == "f" else np.rint(numbers)).astype(self.dtype)

    def restored(self, texts: Sequence[str], context: Context) -> Array:
        return self.fit(super().restored(texts, context), context)


def case_lookup(rows: int, cols: int, params: Params) -> Lookup:
    """The names that are known before any image is laid out."""

    def lookup(name: str) -> Any:
        if name not in ("cols", "rows") and name not in params:
            raise unknown("name", name, ["cols", "rows", *params])
        return cols if name == "cols" else rows if name == "rows" else params[name]

    return lookup


def constant(text: str) -> Any:
    if names_in(text):
        raise CannotRun(f"`{text}` must be a number")
    return evaluate(text, str)


def in_type(name: str, numbers: Sequence[Any], dtype: DType) -> Array:
    """Refuses a number that the type cannot hold, since the kernel would then get another."""
    low, high = (-math.inf, math.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for number in numbers:
        if dtype.kind != "f" and not (low <= number <= high and number % 1 == 0):
            raise CannotRun(f"`{name}` holds whole numbers from {low} to {high}, and cannot be {number}")
    with np.errstate(over="ignore"):
        return np.array(numbers, dtype)


def parameter_for(name: str, meaning: Meaning, type: ValueType) -> Parameter:
    def shape(context: Context) -> tuple[int, ...]:
        lookup = case_lookup(context.rows, context.cols, context.params)
        extents = [max(math.floor(evaluate(each, lookup)), 1) for each in reversed(meaning.size)]
        if math.prod(extents) * type.lanes > _LONGEST_TABLE:
            raise CannotRun(f"a table has at most {_LONGEST_TABLE} numbers: make `{name}` a source of that size")
        return (*extents, type.lanes) if type.lanes > 1 else tuple(extents)

    is_array = meaning.role == "table" or type.lanes > 1 or len(meaning.values) > 1
    untested = f"{name} other than {'..'.join(meaning.range) or ','.join(meaning.values)[:60]}"
    if meaning.values:
        numbers = in_type(name, [constant(each) for each in meaning.values], type.dtype)
        if not is_array:
            return Fixed(name, numbers[0].item(), untested=untested)
        if len(numbers) > 1:
            return Fixed(name, numbers, untested=untested)
        meaning = replace(meaning, range=meaning.values * 2)
    ranged = replace(_ranged(name, meaning, type.dtype), untested=untested)
    if not is_array:
        return ranged
    return TypedArray(
        name,
        ranged.edges,
        ranged.low,
        ranged.high,
        within=ranged.within,
        untested=untested,
        shape=shape,
        dtype=type.dtype,
    )


def _ranged(name: str, meaning: Meaning, dtype: DType) -> Real:
    kind = Real if dtype.kind == "f" else Int

    def within(context: Context) -> tuple[float, float]:
        low, high = (evaluate(each, case_lookup(context.rows, context.cols, context.params)) for each in meaning.range)
        return low, max(low, high)

    if any(map(names_in, meaning.range)):
        return kind(name, (1, -(2**31), 2**31 - 1, 0), within=within)
    low, high = (constant(each) for each in meaning.range)
    if not -math.inf < low <= high < math.inf:
        raise CannotRun(f"the range of `{name}` must be finite and go from low to high, not {meaning}")
    in_type(name, [low, high], dtype)
    edges = dict.fromkeys(min(max(each, low), high) for each in (1, low, high, 0))
    return kind(name, tuple(edges), low, high)
