"""Runs in a child: leads another library's OpenCL calls to one device, and watches what it launches."""

import ctypes
import os
from pathlib import Path
from typing import NamedTuple

import pyopencl as cl

from clconform.harness.devices import loading, quirks
from clconform.harness.devices.protocol import Refusal

POINTER, STATUS, COUNT = ctypes.c_void_p, ctypes.c_int32, ctypes.c_uint32
# Its place in the ICD dispatch table, and its type.
_ENQUEUE_KERNEL = 59, ctypes.CFUNCTYPE(STATUS, POINTER, POINTER, COUNT, *[POINTER] * 3, COUNT, POINTER, POINTER)


def only_device(library: str, bundled: bool, index: int) -> cl.Device:
    """Loads one driver, and makes this device the one that pyopencl and OpenCV choose when they are not told."""
    device = loading.load_devices(library)[index]
    if bundled:
        quirks.name_unknown_processor(device)
    platforms = cl.get_platforms()
    os.environ["PYOPENCL_CTX"] = f"{platforms.index(device.platform)}:{device.platform.get_devices().index(device)}"
    # OpenCV is given the loader that pyopencl has already set up, which knows this driver alone.
    loader = next(path for path in sorted(loading.mapped_libraries()) if Path(path).name.startswith("libOpenCL"))
    os.environ["OPENCV_OPENCL_RUNTIME"] = loader
    os.environ["OPENCV_OPENCL_DEVICE"] = _opencv_selector(device)
    return device


def _opencv_selector(device: cl.Device) -> str:
    """The device as a kind, and a position among those of its kind. OpenCV finds none of rusticl's under ALL."""
    kinds = {"GPU": cl.device_type.GPU, "CPU": cl.device_type.CPU, "ACCELERATOR": cl.device_type.ACCELERATOR}
    name = next((name for name, kind in kinds.items() if device.type & kind), None)
    if name is None:
        raise Refusal("usage", "a library can be led only to a GPU, a CPU or an accelerator")
    return f":{name}:{device.platform.get_devices(kinds[name]).index(device)}"


class SeenLaunch(NamedTuple):
    name: str  # the kernel's
    device: cl.Device


class Watcher:
    """Sees every launch in the driver that `queue`, the address of a command queue, belongs to."""

    def __init__(self, queue: int) -> None:
        self.launches: list[SeenLaunch] = []
        self.refused_status = 0  # of a launch that the driver turned down
        self._enqueue = quirks.replace_dispatch_entry(queue, *_ENQUEUE_KERNEL, self._launched)

    def require_sight(self, whose: str) -> None:
        """To be called after a trial launch. A watcher that sees nothing would take all work for the CPU's."""
        if self.refused_status:
            raise Refusal("usage", f"the driver refused a trial launch, with status {self.refused_status}")
        if not self.launches:
            raise Refusal("usage", f"cannot watch {whose} launches: a trial launch was not seen")

    def _name_of(self, kernel: cl.Kernel) -> str:
        # Its program is not asked for: Intel's driver refuses that once the caller has released it.
        return kernel.function_name

    def _launched(self, queue: int, handle: int, *others: int | None) -> int:
        status: int = self._enqueue(queue, handle, *others)
        if status:
            self.refused_status = status
        else:
            kernel, device = cl.Kernel.from_int_ptr(handle), cl.CommandQueue.from_int_ptr(queue).device
            self.launches.append(SeenLaunch(self._name_of(kernel), device))
        return status
