"""The error that the specification allows, from "Relative Error as ULPs" and from cl_khr_fp16's table."""

from typing import NamedTuple

from clconform.reference.depths import DType


class Bound(NamedTuple):
    """In ULP. 0 means correctly rounded."""

    single: float
    single_embedded: float
    double: float
    half: float
    half_embedded: float

    def of(self, dtype: DType, embedded: bool) -> float:
        return self[{4: embedded, 8: 2, 2: 3 + embedded}[dtype.itemsize]]


_GROUPS = {
    "divide": Bound(2.5, 3, 0, 1, 1),
    "sqrt": Bound(3, 4, 0, 1.5, 1.5),
    "rsqrt": Bound(2, 4, 2, 1, 1),
    "cbrt": Bound(2, 4, 2, 2, 2),
    "degrees radians": Bound(2, 2, 2, 2, 2),
    "log1p": Bound(2, 4, 2, 2, 3),
    "exp exp2 exp10 expm1 log log2 log10": Bound(3, 4, 3, 2, 3),
    "sin cos sincos sinpi cospi": Bound(4, 4, 4, 2, 2),
    "acos acosh asin asinh cosh sinh hypot": Bound(4, 4, 4, 2, 3),
    "acospi asinpi atan atanh atanpi tanh": Bound(5, 5, 5, 2, 3),
    "tan": Bound(5, 5, 5, 2.5, 3),
    "atan2 atan2pi tanpi": Bound(6, 6, 6, 2, 3),
    "erf erfc tgamma": Bound(16, 16, 16, 4, 4),
    "pow pown powr rootn": Bound(16, 16, 16, 4, 5),
}
BOUNDS = {name: bound for names, bound in _GROUPS.items() for name in names.split()}
HALF_FUNCTION_BOUND = 8192  # for half_cos and its like, which work on floats
