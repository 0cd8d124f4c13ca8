"""The reducer, against faults that are plain functions of a recipe."""

from dataclasses import replace

import numpy as np
import pytest
from sample_cases import variant_of

from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.shrink.minimise import minimise
from clconform.harness.shrink.reducer import shrink

LIMITS = Limits(in_place="also")


def recipe_of(op="add", type="8UC1", size=(37, 141), limits=LIMITS, **changes):
    factory = CaseFactory(variant_of(op, type), limits, fixed_draws(), "test")
    geometry = factory.geometry(*size, Margins(2, 5, 3, 1, 7))._replace(**changes)
    return factory.recipe(geometry, ranges=("any", "any", "unrelated"))


def shrunk(recipe, fails, seconds=60, **options):
    """`fails` is of a case, and gives a truth value or the place of a wrong pixel."""

    def still_fails(candidate):
        found = fails(candidate.case())
        return found if isinstance(found, tuple) else (0, 0) if found else None

    focus = still_fails(recipe)
    assert focus
    return shrink(recipe, still_fails, focus, seconds, **options).case()


def first(marks):
    return tuple(np.argwhere(marks)[0][:2].tolist()) if marks.any() else None


def test_a_value_fault_keeps_one_pixel_and_its_least_value():
    case = shrunk(recipe_of(alias=(2, 0), work_group=(3, 7)), lambda case: first(case.pixels("b") > 200))
    assert (case.pixels("a").tolist(), case.pixels("b").tolist()) == ([[[0]]], [[[201]]])
    assert (case.size, case.in_place, case.work_group) == (3, False, (16, 4))


@pytest.mark.parametrize(
    ("fails", "size"),
    [
        (lambda case: case.dst.cols % 16 == 13, (1, 13)),
        (lambda case: case.dst.cols > 70 and case.dst.cols % 50 == 41, (1, 91)),
        (lambda case: case.dst.rows > 32 and case.dst.cols > 64, (33, 65)),
    ],
)
def test_a_size_fault_keeps_the_least_size_that_shows_it(fails, size):
    case = shrunk(recipe_of(), fails)
    assert (case.dst.rows, case.dst.cols, case.dst.offset) == (*size, 0)


def test_a_fault_of_squares_stays_square():
    case = shrunk(recipe_of(size=(90, 90)), lambda case: case.dst.rows == case.dst.cols > 8)
    assert (case.dst.rows, case.dst.cols) == (9, 9)


def test_one_misalignment_is_kept_in_the_one_image_that_needs_it():
    recipe = recipe_of()
    odd = recipe.images[1].offset % 16
    case = shrunk(recipe, lambda case: case["b"].offset % 16 == odd)
    assert ([image.offset for image in case.images], case.dst.rows, case.dst.cols) == ([0, odd, 0], 1, 1)


def test_a_long_step_needs_no_wide_image():
    case = shrunk(recipe_of(size=(2, 70000)), lambda case: case.dst.rows > 1 and case.dst.step > 2**16)
    assert (case.dst.cols, case.dst.step) == (1, 2**16 + 1)


def test_the_kernels_limits_hold_throughout():
    limits = replace(LIMITS, in_place="only", size_multiple=(2, 4), least_size=(3, 3))

    def fails(case):
        assert (case.in_place, case.dst.rows % 2, case.dst.cols % 4, case.dst.rows >= 3) == (True, 0, 0, True)
        return True

    case = shrunk(recipe_of(limits=limits), fails)
    assert (case.dst.rows, case.dst.cols) == (4, 4)


def test_parameters_become_the_simplest_that_still_fail():
    recipe = replace(recipe_of("threshold_binary"), params={"thresh": 77.25, "maxval": 13.5})
    assert shrunk(recipe, lambda case: case.params["thresh"] > 50).params == {"thresh": 77, "maxval": 255}
    assert shrunk(recipe, lambda case: True, keep_values=True).params == recipe.params


def test_a_mapped_operation_keeps_the_source_of_the_wrong_pixel():
    case = shrunk(recipe_of("transpose"), lambda case: first(case.pixels("a").swapaxes(0, 1) == 255))
    assert case.pixels("a").tolist() == [[[255]]]


def test_with_no_time_the_case_comes_back_as_it_was():
    assert shrunk(recipe_of(), lambda case: True, seconds=-1).dst.cols == 141


@pytest.mark.parametrize("least", [0, 3, 4, 65, 1000, 2**20 + 1])
def test_minimise_finds_a_threshold_in_few_tries(least):
    tried = []
    assert minimise(3 * 2**20, 0, lambda value: tried.append(value) or value >= least) == least
    assert len(tried) < 30
