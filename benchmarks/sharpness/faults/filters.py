"""Correct filter kernels and the faults seeded in them, all written and labelled by a model."""

from pathlib import Path

import numpy as np

from benchmarks.sharpness.correct import CORRECT
from benchmarks.sharpness.faults.seeding import seeded
from benchmarks.sharpness.specimen import Kind, Specimen
from clconform.harness.api import Binding, Border, Launch, Program, Table, standard_arguments
from clconform.harness.sources.reading import read_source
from clconform.reference.catalogue import linear_filters, rank_filters


def _add(name, op, type, stencil_of, **choices):
    def launch(case):
        params, stencil = case.params, stencil_of(case.params)
        around = Border() if params.get("isolated", True) else case.src.border
        weights = Table(stencil.weights.astype(np.float32).tobytes())
        number = np.float32(params.get("delta", params.get("sigma", 0)))
        arguments = [*standard_arguments(case), *around, *stencil.size, *stencil.anchor, weights, number]
        return Launch(arguments, (case.dst.cols, case.dst.rows))

    def bind(source):
        return Binding(op, lambda variant: Program(source), launch, choices=choices)

    source = read_source(Path(__file__).parent.with_name("kernels") / f"{name}.cl")
    CORRECT[name] = Specimen(name, Kind.CORRECT, source, op, type, bind=bind)


_add("box_integer", "box", "8UC1", linear_filters.box_stencil, border="reflect101")
_add("gaussian_on_device", "gaussian", "32FC1", linear_filters.gaussian_stencil, border="replicate")
_add("filter2d_tiled", "filter2d", "16SC1-to-16S", linear_filters.filter2d_stencil, border="constant")
_add("sobel_integer", "sobel", "8UC1-to-16S", linear_filters.sobel_stencil, border="reflect101")
_add("dilate_clipped", "dilate", "32FC1", rank_filters.element_stencil, shape="rect", border="constant")
_add("median_by_bits", "median", "8UC1", rank_filters.median_stencil)

FAULTS = [
    *seeded(
        Kind.COORDINATE,
        ("box_integer", "border repeats the edge", "i < 0 ? -i :", "i < 0 ? -i - 1 :"),
        ("box_integer", "anchor always in the middle", "y + j - anchor_row", "y + j - window_rows / 2"),
        ("box_integer", "parent's rows below not read", "above, rows, below);", "above, rows, 0);"),
        (
            "box_integer",
            "reflects once and then clamps",
            "while (i < 0 || i >= length) i = i < 0 ? -i : 2 * length - 2 - i;",
            "i = clamp(i < 0 ? -i : i >= length ? 2 * length - 2 - i : i, 0, length - 1);",
        ),
        (
            "filter2d_tiled",
            "halo one column short",
            "tile_cols = 7 + window_cols",
            "tile_cols = 7 + window_cols - (window_cols > 1)",
        ),
        (
            "filter2d_tiled",
            "parent's last column left out",
            "from_x < cols + right;",
            "from_x < cols + max(right - 1, 0);",
        ),
        (
            "filter2d_tiled",
            "convolves instead of correlating",
            "weights[j * window_cols + i]",
            "weights[window_rows * window_cols - 1 - j * window_cols - i]",
        ),
        (
            "dilate_clipped",
            "a wide window is one column short",
            "min(first + window_cols,",
            "min(first + min(window_cols, 16),",
        ),
        (
            "dilate_clipped",
            "window mirrored about its anchor",
            "first = x - anchor_col",
            "first = x + anchor_col + 1 - window_cols",
        ),
        ("median_by_bits", "bottom border one row early", "0, rows - 1))", "0, max(rows - 1 - (y + j >= rows), 0)))"),
        ("gaussian_on_device", "weights half a pixel off", "-(i * i + j * j)", "-((i + 0.5f) * (i + 0.5f) + j * j)"),
    ),
    *seeded(
        Kind.RACE,
        ("filter2d_tiled", "no barrier", "barrier(CLK_LOCAL_MEM_FENCE);", ""),
        (
            "filter2d_tiled",
            "items past the edge load nothing",
            "k < tile_rows * tile_cols;",
            "x < cols && k < tile_rows * tile_cols;",
        ),
    ),
    *seeded(
        Kind.OVERFLOW,
        ("box_integer", "sum in 16 bits", "uint sum = 0,", "ushort sum = 0,"),
        ("sobel_integer", "sum in 16 bits", "int sum = 0;", "short sum = 0;"),
        ("filter2d_tiled", "no saturation", "convert_short_sat_rte(sum)", "(short)convert_int_sat_rte(sum)"),
    ),
    *seeded(
        Kind.ROUNDING,
        ("box_integer", "mean truncated", "(sum + count / 2) / count", "sum / count"),
        ("filter2d_tiled", "ties away from zero", "_rte(sum)", "(round(sum))"),
        ("gaussian_on_device", "weights kept to 12 bits", "total += weight;", "total += rint(weight * 4096) / 4096;"),
    ),
    *seeded(
        Kind.SPECIAL_VALUE,
        ("dilate_clipped", "starts from FLT_MIN", "-INFINITY", "FLT_MIN"),
        (
            "gaussian_on_device",
            "infinity clamped",
            "= sum / total;",
            "= isinf(sum) ? copysign(FLT_MAX, sum) : sum / total;",
        ),
    ),
    *seeded(
        Kind.RARE_VALUE,
        ("median_by_bits", "255 is never reached", ">= (found | bit);", ">= (found | bit) + ((found | bit) == 255);"),
    ),
]
