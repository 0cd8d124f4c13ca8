"""Correct kernels for the whole-image operations, and faults seeded in them, written and labelled by a model."""

from pathlib import Path

import numpy as np

from benchmarks.sharpness.correct import CORRECT
from benchmarks.sharpness.faults.seeding import seeded
from benchmarks.sharpness.specimen import Kind, Specimen
from clconform.harness.api import Binding, Launch, Operand, Program, Role, standard_arguments
from clconform.harness.sources.reading import read_source

_MOST_GROUPS = 8
_PARTIALS = Operand("partials", Role.SCRATCH, lambda rows, cols, params: (1, _MOST_GROUPS), type="64UC1")


def _two_stages(case):
    groups, partials = min(case.src.rows, _MOST_GROUPS), case["partials"]
    return [
        Launch([case.src, partials, case.src.rows, case.src.cols], (64 * groups,), (64,), "partial_sums"),
        Launch([partials, groups, case.dst], (1,), (1,), "total"),
    ]


def _histogram(case):
    channel, bins, low, high = case.params.values()
    numbers = channel, bins, np.float32(low), np.float32(bins / (high - low))
    return Launch([*standard_arguments(case), *numbers], (case.src.cols, case.src.rows))


def _integral(case):
    sizes = {"down": case.dst.cols, "along": case.src.rows}
    return [Launch(standard_arguments(case), (size,), entry=entry) for entry, size in sizes.items()]


def _add(name, op, type, launch, **options):
    def bind(source):
        return Binding(op, lambda variant: Program(source), launch, types=[type], **options)

    source = read_source(Path(__file__).parent.with_name("kernels") / f"{name}.cl")
    CORRECT[name] = Specimen(name, Kind.CORRECT, source, op, type, bind=bind)


_add("sum_tree", "sum", "16UC1", _two_stages, scratch=lambda variant: [_PARTIALS], storage={"partials": "packed"})
_add("sum_exchange", "sum_masked", "32FC1", lambda case: Launch(standard_arguments(case), (case.src.rows,)))
_add(
    "count_local",
    "count_non_zero",
    "32FC1",
    lambda case: Launch(standard_arguments(case), (case.src.cols, case.src.rows)),
)
_add("extremes_keys", "min_max_loc_masked", "16SC1", lambda case: Launch(standard_arguments(case), (16,), (16,)))
_add("extremes_serial", "min_max_loc", "32FC1", lambda case: Launch(standard_arguments(case), (1,), (1,)))
_add("histogram_affine", "histogram", "32FC2", _histogram)
_add("integral_columns_first", "integral", "8UC1-to-32S", _integral)

FAULTS = [
    *seeded(
        Kind.RACE,
        ("sum_tree", "no barrier in the tree", "barrier(CLK_LOCAL_MEM_FENCE);", ""),
        ("count_local", "no barrier after counting", "barrier(CLK_LOCAL_MEM_FENCE);  // all have counted", ""),
        ("count_local", "local count not atomic", "atomic_inc(&found)", "found++"),
        ("count_local", "local count never cleared", "if (is_first) found = 0;", ""),
        (
            "histogram_affine",
            "bin not counted atomically",
            "atomic_inc(ROW(int, dst, 0) + (int)place)",
            "ROW(int, dst, 0)[(int)place]++",
        ),
    ),
    *seeded(
        Kind.TAIL,
        ("sum_tree", "last of eight groups dropped", "group < groups;", "group < min(groups, 7);"),
        ("sum_tree", "tree stops a step early", "width > 0", "width > 1"),
        ("extremes_keys", "last item dropped", "other < 16", "other < 15"),
        ("extremes_serial", "last pixel missed at width 33", "x < cols;", "x < cols - (cols == 33 && y == rows - 1);"),
        ("integral_columns_first", "top row not cleared", "ROW(uint, dst, 0)[x] = 0;", ""),
    ),
    *seeded(
        Kind.ACCUMULATOR,
        ("sum_tree", "total in 32 bits", "ulong all", "uint all"),
        ("sum_tree", "a group's sum in 32 bits", "local ulong sums", "local uint sums"),
        ("integral_columns_first", "column sums in 16 bits", "uint column", "ushort column"),
        ("integral_columns_first", "row sums in a float", "uint running", "float running"),
    ),
    *seeded(
        Kind.NARROW_INDEX,
        ("extremes_keys", "index in 16 bits", "index = y * cols + x", "index = (ushort)(y * cols + x)"),
    ),
    *seeded(
        Kind.TIE,
        ("extremes_serial", "last of equal maxima", "value > greatest", "value >= greatest"),
        (
            "extremes_keys",
            "of equal extremes the first item's",
            "best = min(best, keys[other]);",
            "best = select(best, keys[other], keys[other] >> 32 < best >> 32);",
        ),
    ),
    *seeded(
        Kind.MASK,
        ("sum_exchange", "mask as a factor", "[x] ? ROW(float, a, y)[x] : 0", "[x] / 255.0f * ROW(float, a, y)[x]"),
        ("extremes_keys", "nothing selected is not noticed", "none = best.x == LONG_MAX", "none = false"),
    ),
    *seeded(
        Kind.SPECIAL_VALUE,
        ("count_local", "minus zero counts", "ROW(float, a, y)[x] != 0", "ROW(int, a, y)[x] != 0"),
        ("count_local", "NaN does not count", "ROW(float, a, y)[x] != 0", "fabs(ROW(float, a, y)[x]) > 0"),
        ("extremes_serial", "maximum starts from the most negative float", "greatest = least", "greatest = -FLT_MAX"),
        (
            "histogram_affine",
            "NaN counts in the first bin",
            "if (place >= 0",
            "if (isnan(place)) place = 0; if (place >= 0",
        ),
    ),
    *seeded(
        Kind.ROUNDING,
        ("histogram_affine", "bin rounded towards zero", "floor(", "trunc("),
        (
            "sum_exchange",
            "last four bits of each pixel lost",
            "ROW(float, a, y)[x] :",
            "as_float(ROW(int, a, y)[x] & ~15) :",
        ),
    ),
]
