"""The correct kernels, written by a model. Each file's first line says what is particular about its style."""

from pathlib import Path

from benchmarks.sharpness.specimen import Kind, Specimen
from clconform.harness.sources.reading import read_source


def _kernel(name, op, type, **options):
    source = read_source(Path(__file__).with_name("kernels") / f"{name}.cl")
    return name, Specimen(name, Kind.CORRECT, source, op, type, **options)


CORRECT = dict(
    [
        _kernel("add_plain", "add", "8UC3"),
        _kernel("add_vload3", "add", "8UC3"),
        _kernel("add_vector_tail", "add", "8UC1"),
        _kernel("add_continuous", "add", "32FC1"),
        _kernel("subtract_pointers", "subtract", "16SC2"),
        _kernel("absdiff_unsigned", "absdiff", "32SC1"),
        _kernel("min_select", "min", "16UC2"),
        _kernel("add_masked", "add_masked", "8UC1"),
        _kernel("add_scalar_float4", "add_scalar", "8UC4", align="channel"),
        _kernel("add_scalar_int", "add_scalar", "16SC2"),
        _kernel("subtract_scalar_typedef", "subtract_scalar", "32SC2"),
        _kernel("multiply_scalar_float", "multiply_scalar", "32FC2"),
        _kernel("compare_gt", "compare_gt", "32FC1"),
        _kernel("multiply_unsigned", "multiply", "16UC1"),
        _kernel("divide_float", "divide", "8UC1"),
        _kernel("divide_double", "divide", "32FC1"),
        _kernel("weighted_fma", "add_weighted", "8UC1"),
        _kernel("weighted_unfused", "add_weighted", "32FC1"),
        _kernel("weighted_double", "add_weighted", "16SC1"),
        _kernel("convert_rint", "convert", "32FC1-to-16S"),
        _kernel("exp_builtin", "exp", "32FC1"),
        _kernel("exp_near_bound", "exp", "32FC1"),
        _kernel("magnitude_hypot", "magnitude", "32FC1"),
        _kernel("magnitude_sqrt", "magnitude", "32FC1"),
        _kernel("phase_degrees", "phase_degrees", "32FC1"),
        _kernel("gray_fixed_point", "bgr2gray", "8UC3"),
        _kernel("nv12_to_bgra", "nv12_to_bgra", "8UC1"),
        _kernel("flip_rows_bytes", "flip_rows", "16UC2", align="channel"),
        _kernel("flip_cols_local", "flip_cols", "8UC2"),
        _kernel("transpose_diagonal", "transpose", "8UC1"),
        _kernel("flip_both_swap", "flip_both", "8UC1", in_place=True),
        _kernel("border_reflect101", "border_reflect101", "8UC1"),
        _kernel("border_constant", "border_constant", "8UC2"),
    ]
)
