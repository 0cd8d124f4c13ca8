"""The thresholds, as formulas for the element-wise kernel. P0 is `thresh`, and P1 is `maxval`."""

from clconform.harness.api import Variant
from clconform.kernels.elementwise.formulas import Formula, in_floats
from clconform.kernels.elementwise.template import bind_formulas


def _truncated(variant: Variant, lanes: int) -> Formula:
    return in_floats("a > P0 ? P0 : a" if variant.src.is_float else "a > P0 ? floor(P0) : a")(variant, lanes)


BINDINGS = bind_formulas(
    {
        "threshold_binary": in_floats("a > P0 ? P1 : (WORK_V)0"),
        "threshold_binary_inv": in_floats("a > P0 ? (WORK_V)0 : P1"),
        "threshold_trunc": _truncated,
        "threshold_tozero": in_floats("a > P0 ? a : (WORK_V)0"),
        "threshold_tozero_inv": in_floats("a > P0 ? (WORK_V)0 : a"),
    }
)
