"""Binds flip.cl."""

from pathlib import Path
from typing import NamedTuple

from clconform.harness.api import CATALOGUE, Binding, Case, Launch, Variant, vector_name
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PATHS, PIXEL_PATHS, VECTOR_PATHS, items_across, lanes


class _Axes(NamedTuple):
    rows: bool
    cols: bool


_AXES = {"flip_rows": _Axes(True, False), "flip_cols": _Axes(False, True), "flip_both": _Axes(True, True)}


def _defines(variant: Variant) -> programs.Defines:
    axes = _AXES[variant.operation.name]
    channel = programs.copied_as(variant.src)
    return {
        "T": channel,
        "CN": variant.src.channels,
        "LANES": lanes(variant),
        "RUN_V": vector_name(channel, lanes(variant)),
        "VECTORS": 1 if PATHS[variant.path].lanes else None,
        "FLIP_ROWS": int(axes.rows),
        "FLIP_COLS": int(axes.cols),
    }


def _launch(case: Case) -> Launch:
    rows, cols = case.dst.rows, case.dst.cols
    if _AXES[case.variant.operation.name].rows:
        return programs.launch(case, (items_across(case.variant, cols), (rows + 1) // 2))
    return programs.launch(case, ((cols + 1) // 2, rows))


def _paths(variant: Variant) -> tuple[str, ...]:
    return PIXEL_PATHS if _AXES[variant.operation.name].cols else VECTOR_PATHS


_TEMPLATE = programs.Template(Path(__file__).with_name("flip.cl"), _defines, pointwise=False)

BINDINGS: list[Binding] = [_TEMPLATE.bind(CATALOGUE[name], _launch, _paths) for name in _AXES]
