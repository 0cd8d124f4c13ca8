"""The parts of the benchmark of real kernels that need no download."""

import pytest

from benchmarks.real_kernels import faults, sample
from benchmarks.real_kernels.entries import ENTRIES
from benchmarks.real_kernels.hosts import HOSTS

SOURCE = """\
// kernel void in_a_comment(void) { get_global_id(1); }
kernel void line(global float *a) { a[get_global_id(0)] = 1.0f; }
kernel void volume(global float *a) { a[get_global_id(1)] = get_global_id(2); }
__kernel void __attribute__((reqd_work_group_size(8, 8, 1)))
plane(global float *a, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols) { return; }
    a[y * cols + x] = 2.0f;
#ifdef NEVER
    a[0] = 3.0f;
#endif
}
"""


def test_only_two_dimensional_kernels_are_listed(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    assert [each.name for each in sample.two_dimensional(tmp_path)] == ["k.cl:plane"]


@pytest.mark.parametrize(
    ("turn", "before", "after"),
    [(0, "x >= cols", "x > cols"), (1, "cols + x", "cols - x"), (2, "2.0f", "(2.0f + 0.01f)"), (5, "y * c", "y + c")],
)
def test_a_fault_is_one_edit_in_code_that_is_built(turn, before, after):
    assert next(faults.edits(SOURCE, "plane", turn)).source == SOURCE.replace(before, after)


def test_later_edits_take_the_rules_other_places_and_then_the_next_rules():
    source = SOURCE.replace("= 2.0f", "= 2.0f / 4.0f")
    found = [(each.line, each.column, faults.RULES.index(each.rule)) for each in faults.edits(source, "plane", 3)]
    assert found == [(9, 30, 3), (9, 23, 3), (7, 27, 4), (9, 9, 5), (8, 11, 0), (9, 16, 1)]


def test_every_sampled_kernel_is_held_out_and_each_binding_has_a_reason():
    kernels = [sample.Kernel("", entry) for entry in ENTRIES]
    assert len(sample.held_out(kernels)) == sample.SIZE
    assert all(ENTRIES[entry].obstacle for entry in HOSTS)
