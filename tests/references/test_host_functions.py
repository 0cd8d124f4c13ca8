"""A user's host function as the subject."""

import sys
from itertools import count
from pathlib import Path

import pytest
from support import DEVICE, clconform, run

from clconform.harness.api import CannotRun
from clconform.harness.oracles import cost
from clconform.harness.user_modules import load_module

HOSTS = Path(__file__).with_name("hosts.py")


@pytest.fixture
def result(result_of):
    return lambda name: result_of(load_module(HOSTS).SUBJECTS[name], examples=0, file=HOSTS)


@pytest.mark.parametrize("name", ["sound", "own_context", "unreferenced", "may_overwrite"])
def test_a_right_function_passes(result, name):
    assert result(name).status == "pass"


@pytest.mark.parametrize(("name", "words"), [("on_cpu", "launched no kernel on"), ("other_kernel", "only axpbyz")])
def test_a_function_that_launches_nothing_does_not_pass(result, name, words):
    outcome = result(name)
    assert outcome.status == "not-offloaded"
    assert words in outcome.reason


@pytest.mark.parametrize(("name", "kind"), [("wraps", "wrong value"), ("overwrites", "changed a source")])
def test_a_fault_is_found_and_shrunk(result, name, kind):
    failure = result(name).failure
    assert (failure.kinds, failure.case.sources[0].cols, failure.case.opencv_call) == ([kind], 1, None)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("picky", r"(?s)your host function hosts.py:picky raised IndexError.*on this input.*least_size=\(2, 2\)"),
        ("widens", "returned float64, not uint8"),
    ],
)
def test_a_mistake_is_shown_as_the_users(result, name, pattern):
    with pytest.raises(CannotRun, match=pattern):
        result(name)


def test_a_slow_function_gets_fewer_cases_and_the_pass_says_so(result_of, monkeypatch):
    monkeypatch.setattr(cost, "perf_counter", count(step=100).__next__)
    outcome = result_of(load_module(HOSTS).SUBJECTS["sound"], examples=5, file=HOSTS)
    assert (outcome.status, outcome.cases_not_run) == ("pass", 5)
    assert "cases that did not run: the host function is too slow for them" in outcome.untested


MODULE = """
import pyopencl.array
from clconform.harness.api import conformance_tests, host_function

def add(a, b, queue):
    return pyopencl.array.to_device(queue, a) + pyopencl.array.to_device(queue, b)

test_add = conformance_tests(host_function(add, "add", types="8UC1"))
"""


def test_from_pytest_to_replay(tmp_path):
    (tmp_path / "test_host.py").write_text(MODULE)
    options = "-pclconform.harness.plugin.hooks", "--cl-device", DEVICE, "--cl-memory-limit=64", "--cl-examples=0"
    assert run(sys.executable, "-m", "pytest", *options, cwd=tmp_path).status == 1
    [saved] = tmp_path.glob("clconform-report/*/cases/*.json")
    assert clconform("replay", saved, "--device", DEVICE, cwd=tmp_path).status == 2
    assert clconform("replay", saved, "--device", DEVICE, "--target", "test_host.py", cwd=tmp_path).status == 1
