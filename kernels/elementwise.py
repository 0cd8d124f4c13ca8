"""Binds cl/elementwise.cl."""

from functools import lru_cache

import numpy as np

from clconform.harness.api import Binding, Case, Launch, Operation, Variant, saturate
from clconform.kernels import programs
from clconform.kernels.formulas import BITS_OF, calls, formula, has_scalar
from clconform.kernels.paths import PATHS, VECTOR_PATHS, items_across, lanes
from clconform.reference.pixels import DEPTHS, DType, vector_name

_DTYPES = {depth.c_name: depth.dtype for depth in DEPTHS.values()}
_SIGNED_OF_SIZE = {1: "char", 2: "short", 4: "int", 8: "long"}


def _defines(variant: Variant) -> programs.Defines:
    width, path, family = lanes(variant), PATHS[variant.path], variant.operation.family
    work, expressions = formula(variant, width)
    a, *others = (source.c_channel for source in variant.signature.sources)
    b, dst = (others[0] if others else None), variant.dst.c_channel
    if family == "bitwise":
        a, b, dst = work, b and work, work
    to_dst = f"convert_{vector_name(dst, width)}"
    if family not in ("bitwise", "compare"):
        to_dst = programs.saturating_conversion(vector_name(dst, width), variant.dst.dtype, work in BITS_OF)
    guarded = "((y) == 0 ? (WORK_V)0 : (x) / (y))"
    return {
        "CN": variant.src.channels,
        "LANES": width,
        "VECTORS": 1 if path.lanes else None,
        "ALIGNED": 1 if path.aligned else None,
        "MASKED": 1 if variant.operation.masked else None,
        "SCALAR": 1 if has_scalar(variant) else None,
        **{f"{role}_T": name for role, name in (("A", a), ("B", b), ("DST", dst), ("WORK", work))},
        **{f"{role}_V": name and vector_name(name, width) for role, name in (("A", a), ("B", b), ("DST", dst))},
        "WORK_V": vector_name(work, width),
        "TO_WORK": f"convert_{vector_name(work, width)}",
        "TO_DST": to_dst,
        "TO_SELECTOR": f"convert_{vector_name(_SIGNED_OF_SIZE[variant.dst.dtype.itemsize], width)}",
        "QUOTIENT(x, y)": guarded if variant.signature.integer_sources else "((x) / (y))",
        **{f"P{i}": f"(WORK_V)PARAMETER(WORK_T, {i})" for i in range(3)},
        **dict(zip(("FORMULA", "FORMULA2"), expressions, strict=False)),
    }


@lru_cache(4)
def _parameter_type(variant: Variant) -> DType:
    """The host converts a scalar for the operations that work in the image's own depth, as OpenCV does."""
    if variant.operation.family == "bitwise":
        return variant.src.dtype
    return _DTYPES.get(formula(variant, 1).work, variant.src.dtype)


def _launch(case: Case) -> Launch:
    items = items_across(case.variant, case.dst.cols), case.dst.rows
    if not case.params:
        return programs.launch(case, items)
    dtype, numbers = _parameter_type(case.variant), dict(case.params)
    scalar = saturate(np.array(numbers.pop("scalar")), dtype) if "scalar" in numbers else None
    return programs.launch(case, items, scalar, np.array(list(numbers.values()), dtype))


def _paths(variant: Variant) -> tuple[str, ...]:
    return (*VECTOR_PATHS, "aligned") if variant.operation.masked and has_scalar(variant) else VECTOR_PATHS


_TEMPLATE = programs.Template("elementwise.cl", _defines, pointwise=True)


def bind(operation: Operation) -> Binding:
    return _TEMPLATE.bind(operation, _launch, _paths, calls)
