"""The parent's side of an OpenCV process."""

import os
from collections.abc import Sequence
from functools import cached_property

from clconform.harness.cases.case import Case
from clconform.harness.devices.child import START_LIMIT, Child, Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.output import Output
from clconform.harness.devices.process import Process, open_device
from clconform.harness.devices.protocol import Region
from clconform.harness.opencv.protocol import OPENCV_BUILD_FAILED, Call, Outcome
from clconform.reference.pixels import DEPTHS
from clconform.reports.errors import CannotRun

_SERVICE = "clconform.harness.opencv.service"
# These have no scalar parameter, but reach the part of OpenCV that decides which operand is a scalar.
_SCALAR_INSIDE = ("abs", "bitwise_not_masked")
_DTYPE_NAMES = {name: depth.dtype.name for name, depth in DEPTHS.items()}


def looks_like_scalar(case: Case) -> bool:
    """Whether OpenCV's Python binding could confuse the case's images with a scalar."""
    operation = case.variant.operation
    takes_scalar = "scalar" in case.params or operation.name in _SCALAR_INSIDE
    return operation.pointwise and takes_scalar and case.src.rows * case.src.cols <= 4


def _call(case: Case, regions: list[Region]) -> Call:
    images = {
        name: (buffer.number, offset, step, rows, cols, pixel.channels, _DTYPE_NAMES[pixel.depth])
        for name, buffer, offset, step, rows, cols, pixel in case.images
    }
    # A shorter tuple, or a bare number, means different things to different functions.
    params = {name: (*v, 0.0, 0.0, 0.0)[:4] if isinstance(v, tuple) else v for name, v in case.params.items()}
    return Call(regions, images, params, looks_like_scalar(case))


class OpenCVProcess(Process):
    """OpenCV on the CPU, or with `found` on that OpenCL device."""

    def __init__(self, found: Found | None = None) -> None:
        super().__init__()
        self.found = found

    def _spawn(self) -> Child:
        if self.found is None:
            return Child(_SERVICE, {"OPENCV_OPENCL_RUNTIME": "disabled"})
        environment = {
            "OPENCV_OPENCL_CACHE_ENABLE": "0",  # it is keyed on a version string, which new builds keep
            "OPENCV_OPENCL_BUILD_EXTRA_OPTIONS": f"-DCLCONFORM_BUILD_{self.found.record.build_id}",
            # OpenCV leaves work-group shapes to the driver, and PoCL would compile for each image size.
            "POCL_WORK_GROUP_SPECIALIZATION": os.environ.get("POCL_WORK_GROUP_SPECIALIZATION", "0"),
            "OPENCV_OPENCL_BUFFERPOOL_LIMIT": "0",
            "OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT": "0",
        }
        return open_device(_SERVICE, self.found, environment)

    @cached_property
    def version(self) -> str:
        try:
            return str(self.start().call("version", timeout=START_LIMIT))
        except Died as death:
            raise CannotRun(f"cannot load OpenCV: {death.detail}") from None

    def run(self, cases: Sequence[Case], timeout: float) -> list[tuple[Output, Outcome]]:
        layout = self.arena.pack([[buffer.data for buffer in case.buffers] for case in cases])
        calls = [_call(case, regions) for case, regions in zip(cases, layout, strict=True)]
        method, expression = "on_device" if self.found else "on_cpu", cases[0].variant.operation.opencv
        limit = timeout * max(1, self.arena.used / 2**26)
        try:
            answers = self.start().call(method, expression, calls, timeout=limit)
        except Died as death:
            _, failed, log = death.detail.partition(OPENCV_BUILD_FAILED)
            raise Died("build-error", failed + log) if failed else death from None
        outputs = [self.arena.unpack(regions) for regions in layout]
        if self.found is None:
            return list(zip(outputs, answers, strict=True))
        for output, (_, findings) in zip(outputs, answers, strict=True):
            output.diagnostics, output.unsupported = findings
        return [(output, outcome) for output, (outcome, _) in zip(outputs, answers, strict=True)]
