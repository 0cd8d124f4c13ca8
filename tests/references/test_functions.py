"""A user's Python function as the reference."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from sample_cases import factory_for
from sample_kernels import family
from support import DEVICE, ROOT, clconform

from clconform.harness.api import CannotRun, Launch, Maths, Tolerance, image_object
from clconform.harness.oracles import cost
from clconform.harness.oracles.function import FunctionOracle
from clconform.harness.user_modules import load_function
from clconform.reference.accuracy.traits import Traits

floats = family(
    "32FC1",
    triple="*q = *p * 3;",
    rough="*q = *p * 3.001f;",
    nan="*q = x == 3 ? NAN : *p * 3.001f;",
    skips="if (x != 3) *q = *p * 3.001f;",
    zero="*q = 0;",
)
octets = family("8UC1", scaled="*q = min(*p * 3 / 2, 255);", inner="if (x) *q = *p;", bright="*q = *p > 99;")


def in_place(a):
    a *= 3
    return a


@pytest.mark.parametrize(
    "subject",
    [
        floats("triple", against=lambda a: a[..., 0] * 3),
        floats("triple", against=lambda a: (a.astype(float) * 3).tolist()),
        floats("triple", against=lambda a: (a.ravel() * 3,)),
        floats("triple", against=lambda a: cv2.UMat(a * 3)),
        floats("triple", against=in_place),
        floats("zero", against=lambda a: -0.0 * a, tolerance=Tolerance()),
        octets("scaled", against=lambda a: np.floor(a * 1.5)),
        octets("bright", against=lambda a: a > 99),
        octets("inner", against=lambda a: np.ma.masked_where(np.indices(a.shape)[1] == 0, a)),
    ],
)
def test_what_people_return_is_accepted(result_of, subject):
    assert result_of(subject, examples=5).status == "pass"


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda a: None, "returned None"),
        (lambda a: cv2.threshold(a, 0.5, 1, cv2.THRESH_BINARY), "returned a tuple of 2, but there is one destination"),
        (lambda a: a[:, 1:], "returned shape (1, 0, 1), not (1, 1, 1)"),
        (lambda a: a * 1j, "of complex64, not an array of real numbers"),
        (lambda a, radius: a, "is called with (a), which it does not take"),
        (lambda a: a[2, 2] * 0 + a, "--least-size 3x3"),
        (lambda a: a * 1e-7, "the default tolerance would pass an image of zeros"),
    ],
)
def test_a_mistake_in_the_function_is_no_finding(result_of, function, words):
    with pytest.raises(CannotRun) as error:
        result_of(floats("zero", against=function), examples=0)
    assert words in str(error.value)


def test_an_error_is_shown_as_the_users_with_the_input(result_of):
    with pytest.raises(CannotRun) as error:
        result_of(floats("zero", against=lambda a: 1 / 0))
    first, *_, last = str(error.value).splitlines()
    assert first == "your reference test_functions.py:<lambda> raised ZeroDivisionError:"
    assert last.startswith("  dst   32FC1, 1 x 1")


@pytest.mark.parametrize(
    ("bind", "name", "function", "kinds"),
    [
        (floats, "rough", lambda a: a * 3, {"atol", "rtol", "ulps"}),
        (octets, "scaled", lambda a: a * 1.5, {"atol"}),
        (floats, "nan", lambda a: a * 3, set()),
        (floats, "skips", lambda a: a * 3, set()),
    ],
)
def test_the_least_tolerance_passes_and_less_does_not(result_of, bind, name, function, kinds):
    failure = result_of(bind(name, against=function)).failure
    assert set(failure.least_tolerance) == kinds
    assert ("no tolerance would pass" in failure.message) == (not kinds)
    for kind, size in failure.least_tolerance.items():
        enough, less = (int(size), int(size) - 1) if kind == "ulps" else (size, size * 0.85)
        results = [result_of(bind(name, against=function, tolerance=Tolerance(**{kind: x}))) for x in (enough, less)]
        assert [each.status for each in results] == ["pass", "fail"]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint64, np.int64])
def test_bounds_hold_at_the_ends_of_each_type(dtype):
    info = np.finfo(dtype) if np.dtype(dtype).kind == "f" else np.iinfo(dtype)
    ideal = np.array([info.min, 0, info.max], dtype)
    for tolerance in (Tolerance(atol=1), Tolerance(rtol=0.25), Tolerance(ulps=3)):
        accepted = tolerance.around(ideal)
        assert accepted.contains(ideal).all()
        assert not accepted.contains(np.array([info.max, 9, info.min], dtype)).any()
        assert np.isfinite([accepted.lo, accepted.hi]).all()


def refused(function, sizes, ran_before=None):
    factory = factory_for("exp", "32FC1")
    oracle = FunctionOracle(function, factory.variant, Maths.of(factory.variant.signature, Traits()), None, 20)
    oracle.expect([factory.recipe(factory.geometry(8, 8)).case()])
    return [oracle.refusal(factory.recipe(factory.geometry(side, side)), 2**29, ran_before) for side in sizes]


def test_an_image_format_that_opencl_lacks_is_no_mistake_of_the_launch_function(result_of):
    def launch(case):
        return Launch([image_object(case.src, normalized=True)], (1,))

    kernel = replace(family("32SC1", copy="*q = *p;")("copy", storage="image"), launch=launch)
    result = result_of(kernel)
    assert (result.status, result.reason) == ("unsupported", "OpenCL has no normalised image format for 32SC1")


def test_a_function_that_never_returns_is_stopped_and_shown():
    def endless(a):
        while True:
            with suppress(Exception):
                a += 1

    factory = factory_for("exp", "32FC1")
    oracle = FunctionOracle(endless, factory.variant, Maths.of(factory.variant.signature, Traits()), None, 0.01)
    with pytest.raises(CannotRun, match=r"(?s)test_functions.py:endless did not return.*on this input.*--timeout"):
        oracle.expect([factory.recipe(factory.geometry(1, 1)).case()])


def test_cases_that_a_function_cannot_afford_are_left_out():
    def loops(a):
        return [[sum(a[y, x, 0] for _ in range(9)) for x in range(a.shape[1])] for y in range(a.shape[0])]

    def pairs(a):
        return np.abs(a.reshape(-1, 1) - a.reshape(1, -1)).mean(axis=1)

    slow, hungry = "the reference is too slow for them", "the reference would pass --memory-limit on them"
    assert refused(np.negative, [30, 4000], ran_before=True) == ["", ""]
    assert refused(loops, [30, 500], ran_before=True) == ["", slow]
    assert refused(pairs, [30, 150], ran_before=True) == ["", hungry]
    assert refused(lambda a: np.stack([a] * 200).max(axis=0), [300, 1000], ran_before=True) == ["", hungry]


@pytest.mark.parametrize(
    ("seconds", "ran_before", "runs"),
    [(1, None, True), (10, None, False), (10, True, True), (1, False, False), (0.01, False, True)],
)
def test_the_clock_does_not_overturn_a_baseline(monkeypatch, seconds, ran_before, runs):
    """`seconds` is what the large case would take."""
    monkeypatch.setattr(cost, "perf_counter", chain([0, seconds * 8**2 / 1000**2], repeat(0)).__next__)
    assert refused(np.negative, [1000], ran_before) == ["" if runs else "the reference is too slow for them"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("f.py", "FILE.py:FUNCTION"), ("g.py:blur", "no such file"), ("f.py:blurr", "The nearest are: blur")],
)
def test_a_function_that_is_not_there(tmp_path, text, words):
    (tmp_path / "f.py").write_text("def blur(a): return a")
    with pytest.raises(CannotRun, match=words):
        load_function(str(tmp_path / text))


def test_every_report_says_what_held(tmp_path):
    (tmp_path / "t.py").write_text(
        "from sample_kernels import family\n"
        "def triple(a): return a * 3\n"
        "kernel = family('32FC1', k='*q = *p * 3;')('k', against=triple)"
    )
    options = "--target", "t.py", "--device", DEVICE, "--memory-limit", "64", "--examples", "0"
    finished = clconform("run", *options, cwd=tmp_path, env={"PYTHONPATH": str(ROOT / "tests")})
    assert finished.status == 0
    [folder] = (each.parent for each in tmp_path.glob("clconform-report/*/junit.xml"))
    junit = "".join(ElementTree.parse(folder / "junit.xml").getroot().itertext())
    markdown = (folder.parent / "summary.md").read_text().replace("\\", "")
    for text in (finished.text, junit, markdown, (folder / "report.html").read_text()):
        assert "compared with t.py:triple, within atol 1e-05 + rtol 1e-05 (the default), with a from 0 to 1" in text
