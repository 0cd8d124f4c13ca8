"""Kernels whose source has a size of its own, from the command line."""

import pytest
from support import DEVICE, check, clconform

from clconform.harness.api import Binding, CannotRun

HALF_A_PIXEL_OFF = """
kernel void resize(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step, int dst_offset,
                   int rows, int cols, int src_rows, int src_cols)
{
    long x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    long from_x = (2 * x + 1) * src_cols / (2 * cols), from_y = y * src_rows / rows;
    dst[y * dst_step + dst_offset + x] = a[from_y * a_step + a_offset + from_x];
}"""


def test_a_shifted_resize_is_shrunk_to_one_pixel_and_replays(tmp_path):
    done = check(HALF_A_PIXEL_OFF, cwd=tmp_path, op="resize_nearest")
    assert done.status == 1
    assert "a     8UC1, 1 x 2," in done.text
    assert "dst   8UC1, 1 x 1," in done.text
    [case] = tmp_path.glob("clconform-report/*/cases/*.json")
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 1


def test_the_built_in_kernels_pass_on_each_path(tmp_path):
    done = clconform("run", "--op=pyr_down,resize_linear", "--type=8UC4", "--device", DEVICE, "-n", 1, cwd=tmp_path)
    assert done.status == 0
    assert {"resize_linear-8UC4", "resize_linear-8UC4-image"} <= done.results().keys()
    assert any(name.endswith("-tiled") for name in done.results())


def test_a_binding_may_have_only_one_border():
    def bound(**choices):
        return Binding("pyr_down", print, print, types=["8UC1"], choices=choices)

    assert [variant.id for variant in bound(border="wrap").variants()] == ["pyr_down-8UC1-border_wrap"]
    with pytest.raises(CannotRun, match="must be one of 'reflect101'"):
        bound(border="constant")
    with pytest.raises(CannotRun, match="compile-time choice of pyr_down"):
        bound(edge="wrap")
