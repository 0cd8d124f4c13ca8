"""What a worker keeps open on one device from one test to the next."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.devices.process import Process
from clconform.reference.accuracy.traits import Traits


class DeviceSession:
    def __init__(self, found: Found, use_caches: bool = True) -> None:
        self.found, self.device = found, found.record
        self.opencl = OpenCLProcess(found, use_caches)
        self._kept: dict[object, Any] = {}
        self._beside: dict[str, DeviceSession] = {}
        self._known_usable = False

    @cached_property
    def traits(self) -> Traits:
        device = self.device
        nan_to_zero = device.opencl_version >= (3, 1)
        return Traits(device.denormals, device.round_to_nearest, device.inf_nan, device.embedded, nan_to_zero)

    def kept[T](self, make: Callable[["DeviceSession"], T]) -> T:
        """What `make` returned the first time. A kind of subject keeps its own processes or builds here."""
        if make not in self._kept:
            self._kept[make] = make(self)
        made: T = self._kept[make]
        return made

    def beside(self, found: Found) -> "DeviceSession":
        """A session for runs to compare with. It has its own process, which the subject's stray writes cannot reach."""
        if found.record.folder not in self._beside:
            self._beside[found.record.folder] = DeviceSession(found)
        return self._beside[found.record.folder]

    def require_usable(self) -> None:
        """Raises DeviceLost if the driver cannot run anything, which is no finding."""
        if not self._known_usable:
            self.opencl.require_usable()
            self._known_usable = True

    def close(self) -> None:
        for each in (self.opencl, *self._kept.values(), *self._beside.values()):
            if isinstance(each, Process | DeviceSession):
                each.close()
