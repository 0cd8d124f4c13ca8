"""Ways to write an element-wise operation in OpenCL C.

In an expression, `a` and `b` are the operands and P0, P1, P2 the parameters, all in the working type.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from clconform.harness.api import FIXED_ORDER, PerChannel, PixelType, Variant

_BITS_OF = {"half": "short", "float": "int", "double": "long"}


class Formula(NamedTuple):
    work: str  # an OpenCL C scalar type
    expressions: tuple[str, ...]  # one for each destination
    calls: tuple[str, ...] = ()  # where the model would otherwise allow for other formulas too
    raw: bool = False  # the images are read and written as bits of the working type
    saturates: bool = True

    @property
    def in_floats(self) -> bool:
        return self.work in _BITS_OF


Writer = Callable[[Variant, int], Formula]  # from a variant and its vectors' width


def has_scalar(variant: Variant) -> bool:
    return any(isinstance(param, PerChannel) for param in variant.operation.params)


def float_type(variant: Variant) -> str:
    return PixelType(variant.signature.working_depth, 1).c_channel


def in_floats(expression: str, *calls: str) -> Writer:
    return lambda variant, lanes: Formula(float_type(variant), (expression,), calls)


def in_integers_too(floats: Writer, same_depth: str = "", wide: str = "", converts_scalar: bool = False) -> Writer:
    """Integer images use `same_depth` if they have one, or else `wide` in a type that holds any result.

    A scalar keeps its fraction, and so needs floats, unless the operation `converts_scalar` to the image's depth.
    """

    def write(variant: Variant, lanes: int) -> Formula:
        signature = variant.signature
        if signature.integer_sources and not variant.dst.is_float and (converts_scalar or not has_scalar(variant)):
            if same_depth and (not signature.mixed or not wide):
                return Formula(variant.src.c_channel, (same_depth,))
            depths = {source.depth for source in signature.sources}
            if "32S" in depths:
                return Formula("long", floats(variant, lanes).expressions)
            return Formula("uint" if wide == "mul24(a, b)" and depths == {"16U"} else "int", (wide,))
        return floats(variant, lanes)

    return write


def on_bits(expression: str) -> Writer:
    def write(variant: Variant, lanes: int) -> Formula:
        native = variant.src.c_channel
        return Formula(_BITS_OF.get(native, native), (expression,), raw=True, saturates=False)

    return write


def comparison(relation: str) -> Writer:
    def write(variant: Variant, lanes: int) -> Formula:
        # True is -1 in a vector and 1 in a scalar. Either way it must end as 255.
        expression = f"{'-' if lanes == 1 else ''}(a {relation} b)"
        work = float_type(variant) if has_scalar(variant) or variant.src.depth == "16F" else variant.src.c_channel
        return Formula(work, (expression,), saturates=False)

    return write


def _constant(value: float, variant: Variant) -> str:
    return f"{value}{'f' if float_type(variant) == 'float' else ''}"


def to_angle(turn: float, with_length: bool) -> Writer:
    def write(variant: Variant, lanes: int) -> Formula:
        signed = "atan2(b, a)" if turn == math.tau else f"atan2(b, a) * {_constant(turn / math.tau, variant)}"
        angle = f"{signed} + (atan2(b, a) < 0 ? (WORK_V){_constant(turn, variant)} : (WORK_V)0)"
        calls = ("atan2",) if turn == math.tau else ("atan2", FIXED_ORDER)
        return Formula(float_type(variant), ("sqrt(a * a + b * b)", angle) if with_length else (angle,), calls)

    return write


def from_angle(turn: float) -> Writer:
    def write(variant: Variant, lanes: int) -> Formula:
        radians = "b" if turn == math.tau else f"b * {_constant(math.tau / turn, variant)}"
        calls = () if turn == math.tau else (FIXED_ORDER,)
        return Formula(float_type(variant), (f"a * cos({radians})", f"a * sin({radians})"), calls)

    return write
