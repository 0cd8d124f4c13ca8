"""Runs in a child: points OpenCV at one device, and watches what it builds and launches."""

import ctypes
import os
import re
from pathlib import Path
from typing import Any

import cv2
import pyopencl as cl

from clconform.harness.devices import loading, quirks
from clconform.harness.devices.protocol import Refusal
from clconform.harness.opencv.protocol import BUILD_FAILED_STATUS

_POINTER, _STATUS, _COUNT = ctypes.c_void_p, ctypes.c_int32, ctypes.c_uint32
# Places in the ICD dispatch table, and the types of the functions there.
_BUILD_PROGRAM = 30, ctypes.CFUNCTYPE(_STATUS, _POINTER, _COUNT, *[_POINTER] * 4)
_ENQUEUE_KERNEL = (
    59,
    ctypes.CFUNCTYPE(_STATUS, _POINTER, _POINTER, _COUNT, *[_POINTER] * 3, _COUNT, _POINTER, _POINTER),
)
_LOG_SHOWN = 900  # characters; the parent keeps only the end of what a child prints


def attach(library: str, bundled: bool, index: int) -> None:
    """OpenCV is given the loader that pyopencl has already set up, which knows this driver alone."""
    device = loading.load_devices(library)[index]
    if bundled:
        quirks.name_unknown_processor(device)
    loader = next(path for path in sorted(loading.mapped_libraries()) if Path(path).name.startswith("libOpenCL"))
    os.environ["OPENCV_OPENCL_RUNTIME"] = loader
    os.environ["OPENCV_OPENCL_DEVICE"] = _selector(device)
    cv2.ocl.setUseOpenCL(True)
    if not cv2.ocl.useOpenCL():
        raise Refusal("usage", "this build of OpenCV has no OpenCL, or will not use the device")
    context = cl.Context.from_int_ptr(cv2.UMat.context())
    if [each.int_ptr for each in context.devices] != [device.int_ptr]:
        raise Refusal("usage", f"OpenCV chose another device: {context.devices[0].name}")


def _selector(device: cl.Device) -> str:
    """The device as a kind, and a position among those of its kind. OpenCV finds none of rusticl's under ALL."""
    kinds = {"GPU": cl.device_type.GPU, "CPU": cl.device_type.CPU, "ACCELERATOR": cl.device_type.ACCELERATOR}
    name = next((name for name, kind in kinds.items() if device.type & kind), None)
    if name is None:
        raise Refusal("usage", "OpenCV uses only GPUs, CPUs and accelerators")
    return f":{name}:{device.platform.get_devices(kinds[name]).index(device)}"


class Watcher:
    """Sees OpenCV's builds and launches, whose failures OpenCV itself hides by falling back to the CPU."""

    def __init__(self) -> None:
        self.kernels: list[str] = []  # each name, then the OP_ macros that it was built with
        self.refused_status = 0  # of a launch that the driver turned down
        queue = cv2.UMat.queue()
        self._build = quirks.replace_dispatch_entry(queue, *_BUILD_PROGRAM, self._built)
        self._enqueue = quirks.replace_dispatch_entry(queue, *_ENQUEUE_KERNEL, self._launched)
        self._require_sight()

    def _require_sight(self) -> None:
        """A watcher that sees nothing would take every launch for a fallback to the CPU."""
        cv2.UMat(16, 16, cv2.CV_8UC1, (1, 0, 0, 0)).get()  # OpenCV fills it with a helper kernel
        if self.refused_status:
            raise Refusal("usage", f"the driver refused OpenCV's trial launch, with status {self.refused_status}")
        if not self.kernels:
            raise Refusal("usage", "cannot watch OpenCV's launches: a trial launch was not seen")

    def _built(self, handle: int, *others: int | None) -> int:
        status: int = self._build(handle, *others)
        if status:
            # Returning would start the fallback, which in 4.14 can corrupt the heap. OpenCV would also
            # remember the failure, and fall back on later cases without building again.
            program = cl.Program.from_int_ptr(handle)
            log = _build_info(program, cl.program_build_info.LOG)[:_LOG_SHOWN]
            options = _build_info(program, cl.program_build_info.OPTIONS)
            os.ftruncate(2, 0)
            os.pwrite(2, f"OpenCV's program does not build with {options}\n{log}".encode(), 0)
            os._exit(BUILD_FAILED_STATUS)
        return status

    def _launched(self, queue: int, handle: int, *others: int | None) -> int:
        status: int = self._enqueue(queue, handle, *others)
        if status:
            self.refused_status = status
        else:
            kernel = cl.Kernel.from_int_ptr(handle)
            macros = re.findall(r"\bOP_\w+", _build_info(kernel.program, cl.program_build_info.OPTIONS))
            self.kernels.append(" ".join([kernel.function_name, *macros]))
        return status


def _build_info(program: Any, what: Any) -> str:
    return str(program.get_build_info(program.devices[0], what))
