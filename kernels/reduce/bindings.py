"""Binds reduce.cl."""

from dataclasses import replace
from pathlib import Path

from clconform.harness.api import CATALOGUE, SLOT, Case, Launch, Operand, Role, Variant
from clconform.kernels.common import programs
from clconform.kernels.common.runs import MOST_GROUPS, shared_out

_NAMES = ("sum", "sum_masked", "count_non_zero", "min_max_loc", "min_max_loc_masked")
# A pixel of this type has room for any variant's state.
_PARTIALS = Operand("partials", Role.SCRATCH, lambda rows, cols, params: (MOST_GROUPS, 1), type="64FC4")


def _counts(variant: Variant) -> bool:
    return variant.operation.name == "count_non_zero"


def _defines(variant: Variant) -> programs.Defines:
    return {
        "T": variant.src.c_channel,
        "WORK_T": variant.dst.c_channel,
        "CN": variant.src.channels,
        "MASKED": int(variant.has_mask),
        "EXTREMES": 1 if len(variant.destinations) == 2 else None,
        "ATOMIC": 1 if variant.path == "atomic" else None,
        "TERM(x)": "((x) != 0)" if _counts(variant) else "(x)",
        "IS_NAN(x)": "isnan(x)" if variant.src.is_float else "0",
    }


def _launch(case: Case) -> list[Launch]:
    pixels = case.src.rows * case.src.cols
    groups, items, share = shared_out(pixels, case)
    # Where there is no mask or second destination, the other image stands in and is not used.
    common = SLOT, case.src, case.sources[-1], case.dst, case.destinations[-1], case["partials"], case.src.cols
    first = Launch([*common, pixels, share, 0], (groups * items,), (items,))
    if case.variant.path == "atomic":
        return [first]
    return [first, Launch([*common, groups, groups, 1], (items,), (items,))]


def _paths(variant: Variant) -> tuple[str, ...]:
    """Without an extension, only 32-bit integers can be added atomically."""
    return ("", "atomic") if _counts(variant) else ("",)


_HERE = Path(__file__).parent
_TEMPLATE = programs.Template(_HERE / "reduce.cl", _defines, pointwise=False, entry=_HERE / "entry.cl")

BINDINGS = [
    replace(
        _TEMPLATE.bind(CATALOGUE[name], _launch, _paths, lambda variant: ["isnan"]),
        scratch=lambda variant: [_PARTIALS],
        storage={"partials": "packed"},
    )
    for name in _NAMES
]
