"""Binds elementwise.cl, which computes any formula of one or two images."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from clconform.harness.api import CATALOGUE, Binding, Case, Launch, Variant, saturate, vector_name
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PATHS, PIXEL_PATHS, VECTOR_PATHS, items_across, lanes
from clconform.kernels.elementwise.formulas import Formula, Writer, has_scalar
from clconform.reference.depths import C_TYPES, DType

_SIGNED_OF_SIZE = {1: "char", 2: "short", 4: "int", 8: "long"}


def bind_formulas(writers: Mapping[str, Writer]) -> list[Binding]:
    """A binding for each operation named. They share their programs."""

    @lru_cache(4)
    def formula(variant: Variant) -> Formula:
        return writers[variant.operation.name](variant, lanes(variant))

    source = Path(__file__).with_name("elementwise.cl")
    template = programs.Template(source, lambda variant: _defines(variant, formula(variant)), pointwise=True)
    return [
        template.bind(
            CATALOGUE[name],
            lambda case: _launch(case, formula(case.variant)),
            _paths,
            lambda variant: formula(variant).calls,
        )
        for name in writers
    ]


def _defines(variant: Variant, formula: Formula) -> programs.Defines:
    width, path, work = lanes(variant), PATHS[variant.path], formula.work
    a, *others = (source.c_channel for source in variant.signature.sources)
    b, dst = (others[0] if others else None), variant.dst.c_channel
    if formula.raw:
        a, b, dst = work, b and work, work
    # Without an extension no variable can be a half, so halves are converted as they are loaded and stored.
    held = {role: work if name == "half" else name for role, name in (("A", a), ("B", b), ("DST", dst))}
    dst_vector = vector_name(work if dst == "half" else dst, width)
    to_dst = f"convert_{dst_vector}"
    if formula.saturates:
        to_dst = programs.saturating_conversion(dst_vector, variant.dst.dtype, formula.in_floats)
    guarded = "((y) == 0 ? (WORK_V)0 : (x) / (y))"
    return {
        "CN": variant.src.channels,
        "LANES": width,
        "VECTORS": 1 if path.lanes else None,
        "ALIGNED": 1 if path.aligned else None,
        "MASKED": 1 if variant.operation.masked else None,
        "SCALAR": 1 if has_scalar(variant) else None,
        **{f"{role}_T": name for role, name in (("A", a), ("B", b), ("DST", dst), ("WORK", work))},
        **{f"{role}_V": name and vector_name(name, width) for role, name in held.items()},
        "LOAD_HALVES": vector_name("vload_half", width) if a == "half" else None,
        "STORE_HALVES": f"{vector_name('vstore_half', width)}_rte" if dst == "half" else None,
        "WORK_V": vector_name(work, width),
        "TO_WORK": f"convert_{vector_name(work, width)}",
        "TO_DST": to_dst,
        "TO_SELECTOR": f"convert_{vector_name(_SIGNED_OF_SIZE[variant.dst.dtype.itemsize], width)}",
        "QUOTIENT(x, y)": guarded if variant.signature.integer_sources else "((x) / (y))",
        **{f"P{i}": f"(WORK_V)PARAMETER(WORK_T, {i})" for i in range(3)},
        **dict(zip(("FORMULA", "FORMULA2"), formula.expressions, strict=False)),
    }


def _launch(case: Case, formula: Formula) -> Launch:
    items = items_across(case.variant, case.dst.cols), case.dst.rows
    if not case.params:
        return programs.launch(case, items)
    # The host converts a scalar for the operations that work in the image's own depth, as OpenCV does.
    dtype: DType = case.src.type.dtype if formula.raw else C_TYPES[formula.work]
    numbers = dict(case.params)
    scalar = saturate(np.array(numbers.pop("scalar")), dtype) if "scalar" in numbers else None
    return programs.launch(case, items, scalar, np.array(list(numbers.values()), dtype))


def _paths(variant: Variant) -> tuple[str, ...]:
    if "16F" in variant.signature.depths:
        # Halves are computed as floats, which have every width. Only their loads and stores differ, as in `convert`.
        return VECTOR_PATHS if variant.signature.mixed else (*PIXEL_PATHS, "vec2", "vec4")
    return (*VECTOR_PATHS, "aligned") if variant.operation.masked and has_scalar(variant) else VECTOR_PATHS
