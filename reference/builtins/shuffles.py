"""The rows for "Miscellaneous Vector Functions", and for the ways to name a vector's components."""

from functools import partial

import numpy as np

from clconform.reference.builtins.answers import Answer, same_bits
from clconform.reference.builtins.c_types import ELEMENTS
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import Array

_EVEN_WIDTHS = (2, 4, 8, 16)
_row = partial(Function, family="cl_shuffles", elements=ELEMENTS, across_lanes=True, moves_bits=True)


def _shuffle(call: Call, *operands: Array) -> Answer:
    lanes, mask = np.hstack(operands[:-1]), operands[-1]
    return same_bits(np.take_along_axis(lanes, (mask % lanes.shape[1]).astype(np.intp), axis=1))


def _parts(call: Call, x: Array) -> Answer:
    half = call.width // 2
    return same_bits(np.hstack([x[:, half:], x[:, :half]]))


def _alternate(call: Call, x: Array) -> Answer:
    return same_bits(np.hstack([x[:, 1::2], x[:, ::2]]))


ROWS = [
    *(
        _row(
            name=name,
            section="Miscellaneous Vector Functions",
            signature="",
            forms={f"to{lanes}": f"{sources}, U{lanes} mask -> T{lanes} r" for lanes in _EVEN_WIDTHS},
            widths=_EVEN_WIDTHS,
            model=_shuffle,
            rule="the low bits of each lane of the mask pick a lane",
        )
        for name, sources in (("shuffle", "T x"), ("shuffle2", "T x, T y"))
    ),
    *(
        _row(
            name=f"components_{first}_{second}",
            shown_as=f"(x.{first}, x.{second})",
            section="Vector Components",
            signature="T x -> T r",
            expression=f"({{T}})(x.{first}, x.{second})",
            widths=_EVEN_WIDTHS,
            model=model,
            rule="each names half of the lanes",
        )
        for first, second, model in (("hi", "lo", _parts), ("odd", "even", _alternate))
    ),
]
