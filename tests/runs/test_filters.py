"""The built-in filters on real and faulty drivers, and the cases that windows get."""

import numpy as np
import pytest
from mock_driver import mock_driver
from sample_cases import recipes
from support import DEVICE, clconform

from clconform.harness.cases.coverage import Coverage
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import variants_of
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan
from clconform.reference.accuracy.traits import IEEE
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Maths


def default_test(path):
    """A filter that the default run has on this path, with no large cases."""
    settings = Settings()
    tests = [test for test in plan(load_target(settings), settings) if test.variant.operation.family == "filter"]
    slow = {(test.variant.operation, test.variant.src) for test in tests if test.alone}
    return next(t for t in tests if t.variant.path == path and (t.variant.operation, t.variant.src) not in slow)


def run_on(driver, test, cwd):
    selection = "--op", test.variant.operation.name, "--type", test.variant.signature.label
    return clconform("run", *selection, "-n", 1, "--driver", driver.path, "--device", "mock", cwd=cwd, env=driver.env)


def test_a_driver_whose_barrier_does_nothing_fails_a_test_of_the_default_run(tmp_path):
    test = default_test("tiled")
    finished = run_on(mock_driver("#undef barrier\n#define barrier(flags)"), test, tmp_path)
    assert finished.status == 1
    # What is read too early from local memory may differ from run to run.
    assert finished.results()[test.id]["status"] in ("fail", "flaky")
    assert finished.results()[test.id]["failure"]["cause"].startswith("barrier on uint")


def test_a_case_with_a_scratch_image_is_saved_and_replays(tmp_path):
    test = default_test("separable")
    driver = mock_driver("#undef mad24\n#define mad24(a, b, c) ((a) / 2 * (b) + (c))")
    assert run_on(driver, test, tmp_path).results()[test.id]["status"] == "fail"
    [case] = tmp_path.glob(f"clconform-report/*/cases/{test.id}.json")
    mock = "--driver", driver.path, "--device", "mock"
    assert clconform("replay", case, *mock, cwd=tmp_path, env=driver.env).status == 1
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 0


def variant_of(name, label):
    signature = next(each for each in CATALOGUE[name].signatures if each.label.startswith(label))
    return next(variants_of(CATALOGUE[name], signature))


@pytest.mark.parametrize("name", ["box", "filter2d", "erode", "median"])
def test_nearly_every_float_is_checked_against_a_narrow_range(name):
    variant = variant_of(name, "32FC2")
    cases = [recipe.case() for recipe in recipes(variant, coverage=Coverage.USUAL)]
    telling = []
    for expectation in ModelOracle(Maths.of(variant.signature, IEEE)).expect(cases):
        for band in expectation:
            [accepted] = band.answers.accepted
            with np.errstate(all="ignore"):
                narrow = accepted.hi - accepted.lo <= 1e-3 * np.abs(accepted.best)
            telling.append((narrow & ~accepted.unchecked()).ravel())
    assert np.concatenate(telling).mean() > 0.9


def test_every_test_has_small_images_corner_anchors_and_thin_and_thick_parents():
    seen = set()
    for recipe in recipes(variant_of("box", "8UC1"), coverage=Coverage.EDGES, examples=0):
        params, src = recipe.params, recipe.images[0]
        reach = params["anchor_col"]
        seen |= {
            ("larger than the image", params["window_rows"] > src.rows and params["window_cols"] > src.cols),
            ("corner", params["window_cols"] > 2 and reach in (0, params["window_cols"] - 1)),
            ("isolated in a parent", params["isolated"] and any(src.border)),
            ("thin parent", not params["isolated"] and 0 < src.border.top < params["anchor_row"]),
            ("thick parent", not params["isolated"] and 0 < reach <= src.border.left),
        }
    assert {name for name, found in seen if found} == {name for name, _ in seen}


@pytest.mark.parametrize(("in_place", "count"), [("also", 1), ("never", 0)])
def test_a_filter_that_works_in_place_gets_more_pixels_than_a_gpu_runs_at_once(in_place, count):
    made = recipes(variant_of("median", "8UC1"), Limits(in_place=in_place), Coverage.USUAL)
    assert [each.geometry.alias for each in made if each.geometry.rows * each.geometry.cols > 10**6] == [(1, 0)] * count


def test_opencv_is_given_few_sets_of_parameters_to_compile():
    made = recipes(variant_of("filter2d", "8UC1"), Limits(few_params=True), Coverage.USUAL)
    assert len(made) > 20
    assert len({repr(recipe.params) for recipe in made}) == 2
