"""The six comparisons: 255 where true, 0 where false."""

from functools import reduce
from itertools import product
from operator import or_

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.catalogue.forms import forms
from clconform.reference.depths import Array
from clconform.reference.operation import Maths, Model

RELATIONS: dict[str, tuple[str, np.ufunc]] = {
    "eq": ("==", np.equal),
    "ne": ("!=", np.not_equal),
    "lt": ("<", np.less),
    "le": ("<=", np.less_equal),
    "gt": (">", np.greater),
    "ge": (">=", np.greater_equal),
}


def readings(maths: Maths, values: Array) -> tuple[Array, ...]:
    """The values, or both ways to read them if the device may take a denormal for zero."""
    if maths.traits.denormals or (read := maths(values)).flushed is None:
        return (values,)
    return read.extent()


def _comparison(holds: np.ufunc) -> Model:
    def model(maths: Maths, a: Array, b: Array) -> Accepted:
        pairs = product(readings(maths, a), readings(maths, b))
        accepted = reduce(or_, (Accepted.exactly(holds(x, y) * np.uint8(255)) for x, y in pairs))
        if maths.traits.lacks_inf_nan(a.dtype):
            return accepted | Accepted.anything(np.isnan(a) | np.isnan(b), accepted.lo)
        return accepted

    return model


BY_RELATION = {
    name: forms(
        f"compare_{name}{{}}",
        "compare",
        f"a {symbol} {{b}} ? 255 : 0",
        _comparison(holds),
        f"cv2.compare(a, {{b}}, cv2.CMP_{name.upper()}, dst)",
        to_depth="8U",
        computes=False,
        # It is documented for one channel, and 4.14 gives every channel the scalar's first value.
        same_in_every_channel=True,
    )
    for name, (symbol, holds) in RELATIONS.items()
}

OPERATIONS = [operation for group in BY_RELATION.values() for operation in group]
