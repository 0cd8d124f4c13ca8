"""Runs in a child: calls OpenCV, on the CPU as a reference or through OpenCL as a target."""

import re
from functools import cache
from types import CodeType
from typing import Any

import cv2
import numpy as np

from clconform.harness.devices.oclgrind import Findings, read_findings
from clconform.harness.devices.protocol import Refusal, RefusalKind
from clconform.harness.devices.serve import SharedMemory, take_printed
from clconform.harness.opencv.protocol import Call, MatrixView, Outcome

Array = np.ndarray[Any, Any]
_NO_ROOM = "CL_MEM_OBJECT_ALLOCATION_FAILURE|CL_OUT_OF_HOST_MEMORY"
_NO_ROOM_STATUSES = (-4, -6)  # the same two


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<operation>", "eval")


def _numbers(result: Any) -> list[float]:
    if isinstance(result, tuple):
        return [number for part in result for number in _numbers(part)]
    return list(np.ravel(result.get() if isinstance(result, cv2.UMat) else result))


def _as_images(result: Any, call: Call) -> tuple[Array, ...]:
    """Deals the numbers in a result out to the destinations."""
    numbers, images = np.array(_numbers(result), np.float64), []
    for view in (MatrixView(*call.images[name]) for name in call.destinations):
        own, numbers = np.split(numbers, [view.rows * view.cols * view.channels])
        with np.errstate(all="ignore"):
            images.append(own.astype(view.dtype).reshape(view.rows, view.cols, view.channels))
    return tuple(images)


def _evaluate(call: Call, images: dict[str, Any]) -> dict[str, Any]:
    """Returns the results by destination name. They are the destinations, unless OpenCV made new ones."""
    names = {"cv2": cv2, **images, **call.params}
    for name, (rows, cols) in call.rois.items():
        # Only a UMat can be a region that knows its parent, and the parent must be a region of nothing larger.
        parent = images[name]
        own = cv2.UMat(parent.get() if isinstance(parent, cv2.UMat) else np.ascontiguousarray(parent))
        names[name] = cv2.UMat(own, rows, cols)
    # The expression is code from an Operation, never from a saved case.
    results = eval(_compiled(call.expression), names)
    if call.gives == "values":
        results = _as_images(results, call)
    return dict(zip(call.destinations, results if isinstance(results, tuple) else (results,), strict=True))


def _view(memory: memoryview, call: Call, matrix: tuple[Any, ...]) -> Array:
    buffer, offset, step, rows, cols, channels, dtype, planar = matrix
    size = np.dtype(dtype).itemsize
    strides = (step, size, rows * step) if planar else (step, size * channels, size)
    return np.ndarray((rows, cols, channels), dtype, memory, call.regions[buffer][0] + offset, strides)


def _keep(result: Any, name: str, destination: Array) -> str:
    """Copies an image that OpenCV made into its destination, or else says why it does not fit."""
    pixels = np.atleast_3d(result.get() if isinstance(result, cv2.UMat) else result)
    if (pixels.dtype, pixels.shape) != (destination.dtype, destination.shape):
        got, wanted = (f"{each.dtype} of shape {each.shape}" for each in (pixels, destination))
        return f"with optional arguments left out, {name} is {got}, not {wanted}"
    destination[:] = pixels
    return ""


class OpenCVService:
    def __init__(self, shared: SharedMemory) -> None:
        self._shared = shared
        cv2.setNumThreads(0)
        # IPP exists on x86 alone, and must be off before the first call or not at all.
        cv2.ipp.setUseIPP(False)

    def version(self) -> str:
        return str(cv2.__version__)

    def on_cpu(self, calls: list[tuple[Any, ...]]) -> list[Outcome]:
        cv2.ocl.setUseOpenCL(False)
        memory, outcomes, fine = self._shared.view(), [], Outcome()
        for call in map(Call._make, calls):
            try:
                self._call_on_cpu(call, {n: _view(memory, call, m) for n, m in call.images.items()})
                outcomes.append(fine)
            except Exception as error:
                outcomes.append(Outcome(f"{type(error).__name__}: {error}".strip()))
        return outcomes

    def _call_on_cpu(self, call: Call, views: dict[str, Array]) -> None:
        images = {name: np.tile(view, (1, 5, 1)) for name, view in views.items()} if call.widen else views
        if call.copy:
            images = {name: image.copy() for name, image in images.items()}
        for name, result in _evaluate(call, images).items():
            if result is not views[name]:
                pixels = result.get() if isinstance(result, cv2.UMat) else result
                np.copyto(views[name], pixels.reshape(images[name].shape)[:, : views[name].shape[1]], casting="no")

    def open(self, library: str, bundled: bool, index: int) -> None:
        from clconform.harness.opencv.opencl import BuildWatcher, attach

        attach(library, bundled, index)
        self._watcher = BuildWatcher()

    def on_device(self, calls: list[tuple[Any, ...]]) -> list[tuple[Outcome, Findings]]:
        """Returns each call's outcome and what Oclgrind reported during it."""
        memory, answers = self._shared.view(), []
        for call in map(Call._make, calls):
            take_printed()
            try:
                outcome = self._call_on_device(call, memory)
            except cv2.error as error:
                if error.code in (cv2.Error.OpenCLApiCallError, cv2.Error.StsNoMem):
                    lacking = error.code == cv2.Error.StsNoMem or re.search(_NO_ROOM, str(error))
                    raise Refusal("resources" if lacking else "driver", str(error)) from None
                outcome = Outcome(str(error).strip())
            if status := self._watcher.refused_status:
                kind: RefusalKind = "resources" if status in _NO_ROOM_STATUSES else "driver"
                raise Refusal(kind, f"the driver refused to launch OpenCV's kernel, with status {status}")
            answers.append((outcome, read_findings(take_printed())))
        return answers

    def _call_on_device(self, call: Call, memory: memoryview) -> Outcome:
        hosts, parents, images = {}, {}, {}
        for name, (buffer, offset, step, rows, cols, channels, dtype, _) in call.images.items():
            if call.gives != "nothing" and name in call.destinations:
                continue
            pixel = np.dtype(dtype).itemsize * channels
            if buffer not in parents:
                whole = MatrixView(buffer, 0, step, call.regions[buffer][1] // step, step // pixel, channels, dtype)
                hosts[buffer] = _view(memory, call, whole)
                parents[buffer] = cv2.UMat(hosts[buffer])
            top, left = offset // step, offset % step // pixel
            images[name] = cv2.UMat(parents[buffer], (top, top + rows), (left, left + cols))
        self._watcher.launches.clear()
        results = _evaluate(call, images)
        kernels = self._watcher.kernels
        for buffer, parent in parents.items():
            hosts[buffer][:] = parent.get().reshape(hosts[buffer].shape)
        if call.gives != "nothing":
            misfits = [_keep(result, name, _view(memory, call, call.images[name])) for name, result in results.items()]
            return Outcome(kernels=kernels, misfit="\n".join(filter(None, misfits)))
        if kernels and any(
            result.handle(cv2.ACCESS_READ) != images[name].handle(cv2.ACCESS_READ) for name, result in results.items()
        ):
            return Outcome("it made a new destination instead of filling the one given")
        return Outcome(kernels=kernels)
