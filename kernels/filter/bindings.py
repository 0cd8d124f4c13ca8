"""Binds filter.cl."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from clconform.harness.api import (
    CATALOGUE,
    SLOT,
    Binding,
    Border,
    Case,
    Launch,
    Operand,
    PixelType,
    Program,
    Role,
    Table,
    Variant,
    sampler,
    vector,
    vector_name,
)
from clconform.harness.bindings.launch import Argument
from clconform.harness.cases.limits import Storage
from clconform.kernels.common import programs
from clconform.reference.catalogue import linear_filters, rank_filters
from clconform.reference.depths import Array
from clconform.reference.operands import Params, Size
from clconform.reference.stencils import LONGEST_SIDE, Stencil

_FOLDER = Path(__file__).parent
_GROUP_ROWS, _GROUP_COLS = 4, 16
_LINEAR: dict[str, Callable[[Params], Stencil]] = {
    "box": linear_filters.box_stencil,
    "gaussian": linear_filters.gaussian_stencil,
    "sobel": linear_filters.sobel_stencil,
    "sobel_scaled": linear_filters.scaled_sobel_stencil,
    "filter2d": linear_filters.filter2d_stencil,
}
_SEPARABLE = ("box", "gaussian", "sobel", "sobel_scaled")
_STENCILS = _LINEAR | {
    "erode": rank_filters.element_stencil,
    "dilate": rank_filters.element_stencil,
    "median": rank_filters.median_stencil,
}


def _paths(variant: Variant) -> list[str]:
    separable = variant.operation.name in _SEPARABLE or variant.choices.get("shape") == "rect"
    has_format = variant.src.channels in (1, 4) and "64F" not in variant.signature.depths
    return ["", "tiled", *["separable"] * separable, *["image"] * has_format]


def _storage(variant: Variant) -> Storage:
    return "image" if variant.path == "image" else "roi"


def _work_type(variant: Variant) -> PixelType:
    is_linear = variant.operation.name in _LINEAR
    return PixelType(variant.signature.working_depth, variant.src.channels) if is_linear else variant.src


def _scratch(variant: Variant) -> list[Operand]:
    """A separable filter keeps its first pass's results for every row that the second pass reads."""

    def size(rows: int, cols: int, params: Params) -> Size:
        return rows + _STENCILS[variant.operation.name](params).size[0] - 1, cols

    return [Operand("sums", Role.SCRATCH, size, type=str(_work_type(variant)))] if variant.path == "separable" else []


def _addressing(variant: Variant) -> str | None:
    """The sampler's mode that makes the border, if there is one. Mirroring needs inexact, normalised coordinates."""
    border = variant.choices.get("border", "replicate")
    return {"replicate": "clamp_to_edge", "constant": "clamp" if variant.operation.name in _LINEAR else None}.get(
        border
    )


def _image_defines(variant: Variant) -> programs.Defines:
    kinds = {"u": ("ui", "uint4"), "i": ("i", "int4"), "f": ("f", "float4")}
    (read, _), (write, four) = kinds[variant.src.dtype.kind], kinds[variant.dst.dtype.kind]
    return {
        "READ_IMAGE": f"read_image{read}",
        "WRITE_IMAGE": f"write_image{write}",
        "LANES": "xyzw"[: variant.src.channels],
        "TO_IMAGE": f"convert_{four}" if variant.dst.channels == 4 else f"({four})",
        "SAMPLER_MAKES_BORDER": _addressing(variant),
    }


def _rank_defines(variant: Variant) -> programs.Defines:
    name, pixel = variant.operation.name, variant.src
    # `min` and `max` are undefined on infinities.
    lesser, greater = ("fmin", "fmax") if pixel.is_float else ("min", "max")
    if name == "median":
        return {"MEDIAN": 1, "LESSER": lesser, "GREATER": greater}
    lowest, highest = (
        ("-INFINITY", "INFINITY") if pixel.is_float else (np.iinfo(pixel.dtype).min, np.iinfo(pixel.dtype).max)
    )
    extreme, neutral = (lesser, highest) if name == "erode" else (greater, lowest)
    return {"EXTREME": extreme, "NEUTRAL": f"({pixel.c_channel})({neutral})", "NUMBER": "uchar"}


def _defines(variant: Variant) -> programs.Defines:
    src, dst, work, border = variant.src, variant.dst, _work_type(variant), variant.choices.get("border", "replicate")
    defines: programs.Defines = {
        "T": src.c_channel,
        "DT": dst.c_channel,
        "CN": src.channels,
        "WORK1": work.c_channel,
        "WORK": work.c_pixel,
        "TO_WORK": f"convert_{work.c_pixel}",
        "TO_DST": programs.saturating_conversion(vector_name(dst.c_channel, dst.channels), dst.dtype, work.is_float),
        "EXTEND": None if border == "constant" else border,
        "TILED": 1 if variant.path == "tiled" else None,
        "SEPARABLE": 1 if variant.path == "separable" else None,
    }
    if variant.operation.name in _LINEAR:
        defines |= {"NEUTRAL": 0, "NUMBER": work.c_channel, "ADDS_DELTA": 1}
    else:
        defines |= _rank_defines(variant)
    return defines | (_image_defines(variant) if variant.path == "image" else {})


def _batch(variants: Sequence[Variant]) -> Program:
    header = [f"#define GROUP_ROWS {_GROUP_ROWS}", f"#define GROUP_COLS {_GROUP_COLS}"]
    if sizes := [_work_type(variant).size for variant in variants if variant.path == "tiled"]:
        pixels = (_GROUP_ROWS + LONGEST_SIDE - 1) * (_GROUP_COLS + LONGEST_SIDE - 1)
        header.append(f"#define TILE_BYTES {pixels * max(sizes)}")
    if variants[0].path == "image":
        header.append("#define IMAGE_OBJECTS")
    header.append(programs.text_of(_FOLDER / "parameters.cl"))
    entry = programs.text_of(_FOLDER / "entry.cl")
    return programs.joined(variants, _FOLDER / "filter.cl", _defines, entry, "\n".join(header))


def _launches(case: Case) -> list[Launch]:
    variant, params, rows, cols = case.variant, case.params, case.dst.rows, case.dst.cols
    stencil = _STENCILS[variant.operation.name](params)
    number_type = _work_type(variant).dtype if variant.operation.name in _LINEAR else np.dtype(np.uint8)
    around = Border() if params.get("isolated", True) else case.src.border
    src = case.src._replace(border=around).parent
    if variant.path == "image":
        images: list[Argument] = [
            src,
            sampler("clamp" if _addressing(variant) == "clamp" else "clamp_to_edge"),
            case.dst,
        ]
    else:
        images = [src, case.dst, case.scratch[0] if case.scratch else case.dst]

    def one_pass(number: int, weights: Array, rows: int) -> Launch:
        numbers = np.append(params.get("delta", 0), weights).astype(number_type)
        first = around.top - stencil.halo.top, around.left - stencil.halo.left
        window = vector([*weights.shape, *first, src.rows, src.cols], np.int32, 8)
        return Launch([SLOT, *images, Table(numbers.tobytes()), window, rows, cols, number], (cols, rows))

    if variant.path == "separable":
        across, down = stencil.factors
        return [one_pass(0, across, case.scratch[0].rows), one_pass(1, down, rows)]
    return [one_pass(0, stencil.weights, rows)]


BINDINGS = [
    Binding(
        CATALOGUE[name],
        lambda variant: _batch([variant]),
        _launches,
        align="channel",
        long_steps=True,
        storage=_storage,
        scratch=_scratch,
        paths=_paths,
        batch=_batch,
        calls=lambda variant: [linear_filters.GIVEN_WEIGHTS] if variant.operation.name in ("box", "gaussian") else [],
    )
    for name in _STENCILS
]
