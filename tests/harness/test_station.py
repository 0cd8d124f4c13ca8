"""Devices that no driver here can stand in for."""

from contextlib import closing

import pytest
from msgspec import structs
from support import DEVICE

from clconform.harness.devices import discovery
from clconform.harness.engine.examiner import Examiner
from clconform.harness.engine.plan import plan
from clconform.harness.engine.settings import Settings
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.target import load_target
from clconform.reports.errors import CannotRun


def statuses(settings, **claims):
    found = discovery.select([DEVICE])[0]
    found.record = structs.replace(found.record, **claims)
    with closing(OpenCVProcess()) as opencv, closing(Examiner(settings, opencv)) as examiner:
        results = [examiner.examine(test, found, "builtin", bool) for test in plan(load_target(settings), settings)]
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
