"""Binds the kernels in this folder, which share entry.cl."""

from pathlib import Path

import numpy as np

from clconform.harness.api import CATALOGUE, SLOT, Case, Launch, Table, Variant, vector_name
from clconform.kernels.common import programs
from clconform.reference.depths import DEPTHS

_FOLDER = Path(__file__).parent
_IMAGES = 5
_OPAQUE = {"8U": "255", "16U": "65535", "32F": "1.0f"}


def _channels(variant: Variant) -> programs.Defines:
    ways: dict[str, programs.Defines] = {
        "split": {"SPLIT": 1},
        "merge": {"MERGE": 1},
        "bgr2rgb": {"REORDERED": "pixel.zyx"},
        "bgr2bgra": {"REORDERED": f"(PASTE(T, 4))(pixel, (T){_OPAQUE.get(variant.src.depth)})"},
        "bgra2bgr": {"REORDERED": "pixel.xyz"},
    }
    return ways[variant.operation.name] | {"DCN": variant.dst.channels}


def _lut(variant: Variant) -> programs.Defines:
    return {"DT": variant.dst.c_channel, "TABLE_CN": variant.signature.sources[1].channels}


def _in_range(variant: Variant) -> programs.Defines:
    work = DEPTHS[variant.signature.working_depth].c_name
    return {"WORK": work, "WORK_V": vector_name(work, variant.src.channels)}


def _hsv(variant: Variant) -> programs.Defines:
    pixel = variant.src
    return {
        "TO_HSV": 1 if variant.operation.name == "bgr2hsv" else None,
        "TURN": "360.0f" if pixel.is_float else "180.0f",
        "FULL": "1.0f" if pixel.is_float else "255.0f",
        "TO_DST": programs.saturating_conversion(f"{pixel.c_channel}3", pixel.dtype, from_float=True),
    }


# The file and the macros of each family.
_FAMILIES = {
    "shuffle": ("channels.cl", _channels),
    "lookup": ("lut.cl", _lut),
    "in_range": ("in_range.cl", _in_range),
    "hsv": ("hsv.cl", _hsv),
}


def _defines(variant: Variant) -> programs.Defines:
    return {"T": variant.src.c_channel, "CN": variant.src.channels, **_FAMILIES[variant.operation.family][1](variant)}


def _launch(case: Case) -> Launch:
    # With no step, each row of a table is its first, and a pointer that is not used stays valid.
    images = [image._replace(step=0) if image.name == "table" else image for image in case.images]
    images += [case.dst._replace(offset=0, step=0)] * (_IMAGES - len(images))
    numbers = np.array([*case.params.values()] or [0], DEPTHS[case.variant.signature.working_depth].dtype)
    rows, cols = case.dst.rows, case.dst.cols
    return Launch([SLOT, *images, Table(numbers.tobytes()), rows, cols], (cols, rows))


_TEMPLATE = programs.Template(
    lambda variant: _FOLDER / _FAMILIES[variant.operation.family][0],
    _defines,
    pointwise=True,
    entry=_FOLDER / "entry.cl",
)

BINDINGS = [
    _TEMPLATE.bind(operation, _launch, lambda variant: [""])
    for operation in CATALOGUE.values()
    if operation.family in _FAMILIES
]
