"""The `cl_device` fixture. A test that takes it runs once on each of the run's devices."""

from collections.abc import Callable

import pytest

from clconform.harness.checking.assignment import Origin
from clconform.harness.properties.device import CaseRunner
from clconform.harness.run.environment import Environment
from clconform.harness.run.worker import Worker
from clconform.reports.errors import CannotRun

_NAME = "cl_device"
# Hypothesis has no public way to read or change the settings of a test that has some. Its own plugin uses this.
_SETTINGS = "_hypothesis_internal_use_settings"


class DeviceFixture:
    def __init__(self, worker: Worker, environment: Callable[[], Environment]) -> None:
        self._worker, self._environment = worker, environment

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if _NAME not in metafunc.fixturenames:
            return
        try:
            devices = [pytest.param(found, id=f"on {found.record.folder}") for found in self._environment().devices]
        except CannotRun as error:
            devices = [pytest.param(error, id="on no device")]
        metafunc.parametrize(_NAME, devices, indirect=True, scope="session")

    @pytest.fixture(scope="session", name=_NAME)
    def device(self, request: pytest.FixtureRequest) -> CaseRunner:
        found = request.param
        if isinstance(found, CannotRun):
            pytest.fail(f"clconform: {found}", pytrace=False)
        devices = self._environment().devices
        return CaseRunner(found.record, lambda test: self._worker.assign(test, found, Origin("pytest"), None, devices))

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if (
            not isinstance(item, pytest.Function)
            or _NAME not in item.fixturenames
            or not hasattr(item.function, _SETTINGS)
        ):
            return
        from hypothesis import settings

        # Hypothesis keeps a test's failing examples apart for each device only if it sees this mark.
        item.add_marker(pytest.mark.parametrize(_NAME, []))
        # Compiling a kernel takes longer than the default deadline, and --cl-timeout limits each case already.
        own = getattr(item.function, _SETTINGS)
        if own.deadline == settings.get_profile("default").deadline:
            setattr(item.function, _SETTINGS, settings(own, deadline=None))
