"""A child that runs cases, started when needed and again after it dies."""

import os

from clconform.harness.devices.arena import shared_arena
from clconform.harness.devices.child import START_LIMIT, Child, Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Refusal
from clconform.reports.errors import CannotRun


class DeviceLost(CannotRun):
    """Nothing more can run on this device."""


class TooLarge(CannotRun):
    """The device cannot allocate a case. Smaller ones can still run."""


class BuildFailed(Exception):
    """Its text is the compiler's log."""


class Process:
    """Subclasses say how to start the child."""

    def __init__(self) -> None:
        self.arena = shared_arena()
        self._child: Child | None = None
        self.tainted = False  # a stray write may have damaged it
        self._kernel: object = None

    def _spawn(self) -> Child:
        raise NotImplementedError

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.alive

    def start(self) -> Child:
        """Returns the running child."""
        if self._child is None or not self._child.alive:
            self.tainted = False
            self._child = self._spawn()
        return self._child

    def discard(self) -> None:
        """The next use gets a fresh child."""
        if self._child:
            self._child.close()

    def turn_to(self, kernel: object) -> None:
        """A tainted child goes on only with the same kernel, or this one could be blamed for another's stray write."""
        if self.tainted and kernel is not self._kernel:
            self.discard()
        self._kernel = kernel

    def close(self) -> None:
        self.discard()


def library_environment(found: Found) -> dict[str, str]:
    """For a child in which another library builds and launches the kernels."""
    fingerprint = f"-DCLCONFORM_BUILD_{found.record.build_id}"
    return {
        "OPENCV_OPENCL_CACHE_ENABLE": "0",  # it is keyed on a version string, which new builds keep
        # The caches of pyopencl and of drivers are keyed on the build options too.
        "OPENCV_OPENCL_BUILD_EXTRA_OPTIONS": fingerprint,
        "PYOPENCL_BUILD_OPTIONS": f"{os.environ.get('PYOPENCL_BUILD_OPTIONS', '')} {fingerprint}",
        # Libraries leave work-group shapes to the driver, and PoCL would compile for each image size.
        "POCL_WORK_GROUP_SPECIALIZATION": os.environ.get("POCL_WORK_GROUP_SPECIALIZATION", "0"),
        "OPENCV_OPENCL_BUFFERPOOL_LIMIT": "0",
        "OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT": "0",
    }


def open_device(service: str, found: Found, environment: dict[str, str]) -> Child:
    return opened(Child(service, found.driver.environment | environment), found)


def opened(child: Child, found: Found) -> Child:
    driver = found.driver
    try:
        child.call("open", driver.library, driver.origin == "bundled", found.index, timeout=START_LIMIT)
    except (Died, Refusal) as error:
        child.close()
        problem = error.text if isinstance(error, Refusal) else error.detail
        raise DeviceLost(f"cannot open {found.record.title}: {problem}") from None
    return child
