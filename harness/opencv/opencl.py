"""Runs in a child: points OpenCV at one device, and watches what it builds and launches."""

import ctypes
import os
import re
from typing import Any

import cv2
import pyopencl as cl

from clconform.harness.devices import quirks, watching
from clconform.harness.devices.protocol import Refusal
from clconform.harness.devices.watching import COUNT, POINTER, STATUS
from clconform.harness.opencv.protocol import BUILD_FAILED_STATUS

# Its place in the ICD dispatch table, and its type.
_BUILD_PROGRAM = 30, ctypes.CFUNCTYPE(STATUS, POINTER, COUNT, *[POINTER] * 4)
_LOG_SHOWN = 900  # characters; the parent keeps only the end of what a child prints


def attach(library: str, bundled: bool, index: int) -> None:
    device = watching.only_device(library, bundled, index)
    cv2.ocl.setUseOpenCL(True)
    if not cv2.ocl.useOpenCL():
        raise Refusal("usage", "this build of OpenCV has no OpenCL, or will not use the device")
    context = cl.Context.from_int_ptr(cv2.UMat.context())
    if [each.int_ptr for each in context.devices] != [device.int_ptr]:
        raise Refusal("usage", f"OpenCV chose another device: {context.devices[0].name}")


class BuildWatcher(watching.Watcher):
    """Sees OpenCV's builds as well as its launches. OpenCV hides the failure of either by falling back to the CPU."""

    def __init__(self) -> None:
        queue = cv2.UMat.queue()
        super().__init__(queue)
        self._build = quirks.replace_dispatch_entry(queue, *_BUILD_PROGRAM, self._built)
        cv2.UMat(16, 16, cv2.CV_8UC1, (1, 0, 0, 0)).get()  # OpenCV fills it with a helper kernel
        self.require_sight("OpenCV's")

    @property
    def kernels(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.launches)

    def _name_of(self, kernel: cl.Kernel) -> str:
        """Its name, then the OP_ macros that it was built with."""
        macros = re.findall(r"\bOP_\w+", _build_info(kernel.program, cl.program_build_info.OPTIONS))
        return " ".join([kernel.function_name, *macros])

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


def _build_info(program: Any, what: Any) -> str:
    return str(program.get_build_info(program.devices[0], what))
