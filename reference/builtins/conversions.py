"""The rows for "Explicit Conversions", and for "Reinterpreting Data As Another Type"."""

from collections.abc import Callable
from functools import partial

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits, saturate
from clconform.reference.builtins.answers import ROUNDINGS, Answer, correctly_rounded, exactly, wide
from clconform.reference.builtins.c_types import ELEMENTS, FLOATS, INTEGERS
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import C_TYPES, Array

_TO_WHOLE: dict[str, Callable[..., Array]] = {"rte": np.rint, "rtz": np.trunc, "rtp": np.ceil, "rtn": np.floor}
ROUNDING_IN_WORDS = {
    "rte": "to nearest even",
    "rtz": "toward zero",
    "rtp": "toward +infinity",
    "rtn": "toward -infinity",
}


def _whole(x: Array, mode: str) -> Array:
    return _TO_WHOLE[mode or "rtz"](x.astype(np.float64))


def _to_integer(mode: str, saturates: bool, call: Call, x: Array) -> Answer:
    if x.dtype.kind != "f":
        return exactly(saturate(x, call.result) if saturates else x.astype(call.result))
    result = saturate(_whole(x, mode), call.result)
    return Answer(Accepted(result, result, None if call.claims.nan_to_zero or not saturates else np.isnan(x)))


def _is_in_range(mode: str, call: Call, x: Array) -> Array:
    if x.dtype.kind != "f":
        return np.ones(x.shape, bool)
    (low, high), whole = limits(call.result), _whole(x, mode)
    found: Array = (whole >= low) & (whole < float(high + 1))
    return found


def _to_float(mode: str, call: Call, x: Array) -> Answer:
    return correctly_rounded(wide(x), call.result, call.claims, mode)


def _conversion(element: str, saturates: bool, mode: str) -> Function:
    suffix = "_sat" * saturates + (mode and f"_{mode}")
    to_float = element in FLOATS
    rounding = mode or ("rte" if to_float else "rtz")
    beyond = "saturates" if saturates else "keeps the low bits of an integer"
    return Function(
        name=f"convert_{element}{suffix}",
        family="cl_conversions",
        section="Explicit Conversions",
        rule=f"it rounds {ROUNDING_IN_WORDS[rounding]}" + ("" if to_float else f" and {beyond}"),
        kin=f"convert_{rounding}",
        elements=ELEMENTS,
        signature=f"T x -> {element} r",
        expression=f"convert_{element}{{n}}{suffix}(x)",
        model=partial(_to_float, mode) if to_float else partial(_to_integer, mode, saturates),
        defined=None if to_float or saturates else partial(_is_in_range, mode),
    )


def _reinterpretation(element: str) -> Function:
    return Function(
        name=f"as_{element}",
        family="cl_conversions",
        section="Reinterpreting Data As Another Type",
        rule="the bits stay as they are",
        elements=[each for each in ELEMENTS if C_TYPES[each].itemsize == C_TYPES[element].itemsize],
        signature=f"T x -> {element} r",
        expression=f"as_{element}{{n}}(x)",
        model=lambda call, x: exactly(x.view(call.result)),
        moves_bits=True,
    )


ROWS = [
    *(
        _conversion(element, saturates, mode)
        for element in ELEMENTS
        for saturates in ((False, True) if element in INTEGERS else (False,))
        for mode in ("", *ROUNDINGS)
    ),
    *map(_reinterpretation, ELEMENTS),
]
