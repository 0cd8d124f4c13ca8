"""Faults in kernels that resize, halve and warp, written and labelled by a model, as are the correct kernels."""

from pathlib import Path

import numpy as np

from benchmarks.sharpness.correct import CORRECT
from benchmarks.sharpness.faults.seeding import seeded
from benchmarks.sharpness.specimen import Kind, Specimen
from clconform.harness.api import Binding, Launch, Program, Table, standard_arguments
from clconform.harness.sources.reading import read_source


def _launch(case):
    params = case.params
    own = [params[name] for name in ("src_rows", "src_cols") if name in params]
    if "matrix" in params:
        own += [Table(params["matrix"].astype(np.float32).tobytes()), np.float32(params["scalar"][0])]
    return Launch([*standard_arguments(case), *own], (case.dst.cols, case.dst.rows))


def _add(name, op, type, **choices):
    def bind(source):
        return Binding(op, lambda variant: Program(source), _launch, choices=choices)

    source = read_source(Path(__file__).parent.with_name("kernels") / f"{name}.cl")
    CORRECT[name] = Specimen(name, Kind.CORRECT, source, op, type, bind=bind)
    return name


NEAREST = _add("resize_nearest_integers", "resize_nearest", "8UC3")
LINEAR = _add("resize_linear_differences", "resize_linear", "32FC1")
AREA = _add("resize_area_integers", "resize_area", "16UC1")
PYRAMID = _add("pyr_down_tile", "pyr_down", "16SC1", border="reflect101")
WARP = _add("warp_linear_weights", "warp_affine_linear", "8UC1", border="constant")
WARP_NEAREST = _add("warp_nearest_half_up", "warp_affine_nearest", "16UC1", border="replicate")
HSV = _add("hsv_to_bgr_sectors", "hsv2bgr", "8UC3")

FAULTS = [
    *seeded(
        Kind.COORDINATE,
        (NEAREST, "half-pixel shift", "(long)x * src_cols / cols", "(2L * x + 1) * src_cols / (2 * cols)"),
        (NEAREST, "scale of 16 bits", "(long)y * src_rows / rows", "y * (((long)src_rows << 16) / rows) >> 16"),
        (LINEAR, "half-pixel shift", "((float2)(x, y) + 0.5f) /", "(float2)(x, y) /"),
        (LINEAR, "a thousandth of a pixel off", "size - 0.5f,", "size - 0.499f,"),
        (LINEAR, "places in 256ths", "t = place - floor(place)", "t = rint((place - floor(place)) * 256) / 256"),
        (LINEAR, "no clamp at the left edge", "(float2)0, size - 1)", "(float2)(-0.5f, 0), size - 1)"),
        (AREA, "last part pixel dropped", "j * cols < (x + 1) * src_cols", "(j + 1) * cols <= (x + 1) * src_cols"),
        (WARP, "truncated towards zero", "before = floor(place)", "before = trunc(place)"),
        (WARP, "matrix transposed", "m[1] * y + m[2], m[3] * x", "m[3] * y + m[2], m[1] * x"),
        (WARP, "border one pixel early", "col < src_cols &&", "col < src_cols - 1 &&"),
        (WARP_NEAREST, "rounded down", "floor(place + 0.5f)", "floor(place)"),
        (PYRAMID, "edge pixel repeated in the border", "i < 0 ? -i :", "i < 0 ? -i - 1 :"),
        (PYRAMID, "halo one column short", "j < 19", "j < 18"),
        (PYRAMID, "odd width taken for even", "mirrored(left + j, src_cols)", "mirrored(left + j, src_cols & ~1)"),
    ),
    *seeded(Kind.RACE, (PYRAMID, "no barrier", "barrier(CLK_LOCAL_MEM_FENCE);", "")),
    *seeded(Kind.STRAY_READ, (LINEAR, "reads past the last column", "min(left + 1, src_cols - 1)", "left + 1")),
    *seeded(
        Kind.NARROW_INDEX,
        (NEAREST, "product in 32 bits", "(long)x * src_cols / cols", "(uint)x * src_cols / cols"),
        (WARP, "coordinates wrap at 16 bits", "convert_int2_sat(before)", "convert_short2(convert_int2_sat(before))"),
        (AREA, "sum in 32 bits", "(sum + area / 2)", "((uint)sum + area / 2)"),
    ),
    *seeded(
        Kind.OVERFLOW,
        (PYRAMID, "sum in 16 bits", "int sum = 0", "short sum = 0"),
        (WARP, "border value not saturated", "outside = convert_uchar_sat_rte(scalar)", "outside = scalar"),
    ),
    *seeded(
        Kind.ROUNDING,
        (AREA, "truncated", "(sum + area / 2)", "sum"),
        (PYRAMID, "halves rounded down", "sum + 128", "sum + 127"),
        (WARP, "weights of 5 bits", "t = place - before", "t = rint((place - before) * 32) / 32"),
        (HSV, "divided by 256", "/ 255.0f", "/ 256.0f"),
    ),
    *seeded(Kind.SPECIAL_VALUE, (LINEAR, "NaN becomes zero", "[x] = result", "[x] = isnan(result) ? 0 : result")),
    *seeded(
        Kind.RARE_VALUE,
        (
            AREA,
            "one value misread",
            "sum += ROW(ushort, a, i)[j]",
            "sum += (ROW(ushort, a, i)[j] != 40961) * ROW(ushort, a, i)[j]",
        ),
        (HSV, "last hue in the first sector", "hsv.x / 30 % 6", "hsv.x == 179 ? 0 : hsv.x / 30 % 6"),
    ),
]
