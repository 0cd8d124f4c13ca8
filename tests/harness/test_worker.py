"""Devices that no driver here can stand in for."""

from contextlib import closing

import pytest
from msgspec import structs
from support import DEVICE

from clconform.harness.devices import discovery
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan
from clconform.harness.run.assignment import Origin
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


def test_a_driver_that_builds_nothing_is_no_finding(monkeypatch):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dkernel=@")
    with pytest.raises(CannotRun, match="cannot run even an empty kernel"):
        statuses(Settings(ops=["add"], types=["8UC1"]))
