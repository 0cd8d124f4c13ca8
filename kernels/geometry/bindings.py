"""Binds the kernels in this folder. Each body is built for buffers, and some also for tiles or for image objects."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from clconform.harness.api import (
    CATALOGUE,
    SLOT,
    Binding,
    Case,
    Launch,
    Local,
    Operation,
    Variant,
    image_object,
    saturate,
    vector_name,
)
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PIXEL_PATHS
from clconform.reference.depths import DEPTHS, Array, Depth

_FOLDER = Path(__file__).parent
_FILES = {"geometry": "transpose.cl", "resize": "resize.cl", "pyramid": "pyr_down.cl", "warp": "warp.cl"}
_TILED = ("transpose", "pyr_down")
# Reading a float from an image object may flush it, so floats are left to the operations that compute.
_IMAGE_TYPES = {
    "resize_nearest": ("8UC1", "8SC4", "32SC1"),
    "resize_linear": ("8UC4", "16SC1", "32FC4"),
    "warp_affine_nearest": ("8UC4",),
    "warp_affine_linear": ("16UC4", "32FC1"),
}


def _work(variant: Variant) -> Depth:
    """The type of coordinates and weights. Where no pixel is computed, floats will do."""
    return DEPTHS[variant.signature.working_depth if variant.operation.computes else "32F"]


def _defines(variant: Variant) -> programs.Defines:
    pixel, work, border = variant.src, _work(variant).c_name, variant.choices.get("border")
    return {
        "T": pixel.c_channel,
        "CN": pixel.channels,
        "PIXEL_V": pixel.c_pixel,
        "WORK": work,
        "WORK2": vector_name(work, 2),
        "WORK_V": vector_name(work, pixel.channels),
        "TO_DST": programs.saturating_conversion(pixel.c_pixel, pixel.dtype, from_float=True),
        "NEAREST": 1 if variant.operation.name.endswith("nearest") else None,
        "LINEAR": 1 if variant.operation.name.endswith("linear") else None,
        "TILED": 1 if variant.path == "tiled" else None,
        "EXTEND": border,
        "CONSTANT_BORDER": 1 if border == "constant" else None,
        "READ_IMAGE": {"u": "read_imageui", "i": "read_imagei", "f": "read_imagef"}[pixel.dtype.kind],
        "LANES": "xyzw"[: pixel.channels],
    }


def _scalar_and_numbers(case: Case) -> tuple[Array | None, Array]:
    """What shared.cl expects in the params table."""
    src, dst, params = case.src, case.dst, case.params
    own = params["matrix"].ravel() if "matrix" in params else (src.cols / dst.cols, src.rows / dst.rows)
    numbers = np.array([0, 0, *own], _work(case.variant).dtype)
    numbers.view(np.int32)[:2] = src.cols, src.rows
    return saturate(np.array(params["scalar"]), src.type.dtype) if "scalar" in params else None, numbers


def _direct_launch(case: Case) -> Launch:
    return programs.launch(case, (case.dst.cols, case.dst.rows), *_scalar_and_numbers(case))


def _image_launch(case: Case) -> Launch:
    dst, table = case.dst, programs.table(*_scalar_and_numbers(case))
    return Launch([SLOT, image_object(case.src), dst, table, dst.rows, dst.cols], (dst.cols, dst.rows))


def _tiled_launch(case: Case) -> Launch:
    dst, table, (width, height) = case.dst, programs.table(*_scalar_and_numbers(case)), case.work_group
    if case.variant.operation.computes:
        tile = Local((2 * width + 3) * height * dst.type.channels * _work(case.variant).dtype.itemsize)
    else:
        tile = Local(width * height * dst.type.size)
    return Launch([SLOT, case.src, dst, table, dst.rows, dst.cols, tile], (dst.cols, dst.rows))


_DIRECT = programs.Template(
    lambda variant: _FOLDER / _FILES[variant.operation.family],
    _defines,
    pointwise=False,
    headers=(_FOLDER / "shared.cl", _FOLDER / "from_buffer.cl"),
)
_THROUGH_TILES = replace(_DIRECT, entry=_FOLDER / "tiled_entry.cl")
_FROM_IMAGES = replace(
    _DIRECT, headers=(_FOLDER / "shared.cl", _FOLDER / "from_image.cl"), entry=_FOLDER / "image_entry.cl"
)


def _bindings(operation: Operation) -> Iterator[Binding]:
    paths = PIXEL_PATHS if operation.name == "transpose" else ("",)
    yield _DIRECT.bind(operation, _direct_launch, lambda variant: paths)
    if operation.name in _TILED:
        yield _THROUGH_TILES.bind(operation, _tiled_launch, lambda variant: ["tiled"])
    if types := _IMAGE_TYPES.get(operation.name):
        binding = _FROM_IMAGES.bind(operation, _image_launch, lambda variant: ["image"])
        yield replace(binding, types=types, storage={"a": "image"})


BINDINGS = [each for operation in CATALOGUE.values() if operation.family in _FILES for each in _bindings(operation)]
