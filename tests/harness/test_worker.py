"""Devices that no driver here can stand in for."""

import time
from contextlib import closing, suppress

import psutil
import pytest
from msgspec import structs
from support import DEVICE

from clconform.harness.checking.assignment import Origin
from clconform.harness.devices import discovery
from clconform.harness.explain import attribution
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan
from clconform.harness.run.build_ahead import BuildAhead
from clconform.harness.run.worker import Worker
from clconform.reports.errors import CannotRun


def statuses(settings, **claims):
    found = discovery.select([DEVICE])[0]
    found.record = structs.replace(found.record, **claims)
    with closing(Worker(settings)) as worker:
        results = [worker.run(test, found, Origin("builtin")) for test in plan(load_target(settings), settings)]
    return {(result.type, result.status, result.reason) for result in results}


def test_a_device_without_64_bit_integers_gets_unsupported():
    assert statuses(Settings(ops=["multiply"], types=["16UC1", "32SC1"]), int64=False) == {
        ("16UC1", "pass", ""),
        ("32SC1", "unsupported", "the device has no 64-bit integers"),
    }


def test_a_batch_that_was_built_ahead_is_not_built_again_and_gives_the_same_results():
    settings = Settings(ops=["add", "bitwise_xor", "compare_gt"], types=["8UC1"])
    tests, [found] = plan(load_target(settings), settings), discovery.select([DEVICE])
    tests = [test for test in tests if test.batch]
    with closing(Worker(settings)) as worker:
        plain = [worker.run(test, found, Origin("builtin")) for test in tests]
    ahead, already_built = [], []
    with closing(Worker(settings)) as worker, closing(BuildAhead(worker, [(t, found) for t in tests])) as builder:
        for test in tests:
            builder.before(test, found)
            already_built.append(worker.session(found).opencl.running)
            ahead.append(worker.run(test, found, Origin("builtin")))
    assert len({test.unit for test in tests}) == 3
    assert already_built == [False] + [True] * (len(tests) - 1)
    assert [structs.replace(each, seconds=0) for each in ahead] == [structs.replace(each, seconds=0) for each in plain]


def test_nothing_is_built_ahead_on_a_device_that_is_lost(monkeypatch):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dkernel=@")
    settings = Settings(ops=["add", "bitwise_xor"], types=["8UC1"])
    tests, [found] = plan(load_target(settings), settings), discovery.select([DEVICE])
    with closing(Worker(settings)) as worker, closing(BuildAhead(worker, [(t, found) for t in tests])) as builder:
        with pytest.raises(CannotRun, match="cannot run even an empty kernel"):
            worker.run(tests[0], found, Origin("builtin"))
        with pytest.raises(CannotRun, match="cannot run even an empty kernel"):
            builder.before(tests[1], found)


def test_the_search_for_a_built_in_is_given_up_where_it_keeps_finding_none(monkeypatch):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dfor(x)=for(x)if(get_global_id(0))")
    monkeypatch.setattr(attribution, "_PATIENCE", 2)
    settings = Settings(ops=["bitwise_not", "add"], types=["8UC1", "8SC1"], profile="standard")
    tests, [found] = plan(load_target(settings), settings), discovery.select([DEVICE])
    tests = [test for test in tests if test.batch and not test.variant.path]
    with closing(Worker(settings)) as worker:
        failures = [worker.run(test, found, Origin("builtin")).failure for test in tests]
    assert len({each.cause for each in failures[:2]}) == len({each.cause for each in failures[2:]}) == 1
    # The third is the first of its cause.
    assert [attribution.NOT_SEARCHED in each.message for each in failures] == [False, False, False, True]


def processes_with_a_driver():
    found = set()
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found |= {each.pid for mapped in each.memory_maps() if "libpocl" in mapped.path}
    return found


def test_a_run_that_ends_during_a_build_ahead_leaves_no_process():
    settings = Settings(ops=["add", "exp"], profile="standard")
    tests, [found] = plan(load_target(settings), settings), discovery.select([DEVICE])
    before = processes_with_a_driver()
    with closing(Worker(settings)) as worker, closing(BuildAhead(worker, [(t, found) for t in tests])) as builder:
        builder.before(tests[0], found)
        while processes_with_a_driver() == before:
            time.sleep(0.01)
    assert processes_with_a_driver() == before


def test_a_driver_that_builds_nothing_is_no_finding(monkeypatch):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dkernel=@")
    with pytest.raises(CannotRun, match="cannot run even an empty kernel"):
        statuses(Settings(ops=["add"], types=["8UC1"]))
