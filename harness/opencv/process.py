"""The parent's side of an OpenCV process."""

from collections.abc import Sequence
from functools import cached_property

from clconform.harness.cases.case import Case
from clconform.harness.devices.child import START_LIMIT, Child, Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.forking import CPU_OPENCV, OPENCV_SERVICE
from clconform.harness.devices.output import Output
from clconform.harness.devices.process import Process, library_environment, open_device
from clconform.harness.devices.protocol import Region
from clconform.harness.opencv.calls import ChosenCall, chosen_call
from clconform.harness.opencv.protocol import BUILD_FAILED_STATUS, Call, Outcome
from clconform.reference.depths import DEPTHS
from clconform.reports.errors import CannotRun


def looks_like_scalar(case: Case) -> bool:
    """Whether OpenCV's Python binding could confuse the case's images with a scalar."""
    call = case.variant.operation.opencv_call
    return bool(call and call.guesses_scalars) and case.src.rows * case.src.cols <= 4


def _call(case: Case, regions: list[Region], chosen: ChosenCall) -> Call:
    images, rois = {}, {}
    for image, (operand, pixel) in zip(case.images, case.variant.operands, strict=True):
        if operand.reads_parent:
            top, _, left, _ = image.border
            rois[image.name], image = ((top, top + image.rows), (left, left + image.cols)), image.parent
        place = image.buffer.number, image.offset, image.step, image.rows, image.cols
        images[image.name] = *place, pixel.channels, pixel.dtype.str, image.planar
    # A shorter tuple, or a bare number, means different things to different functions.
    params = {name: (*v, 0.0, 0.0, 0.0)[:4] if isinstance(v, tuple) else v for name, v in case.params.items()}
    params["dtype"] = DEPTHS[case.variant.dst.depth].opencv_code
    params["dsize"] = case.dst.cols, case.dst.rows
    call = case.variant.operation.opencv_call
    whole_pixels = call and call.assumes_whole_pixels
    copy = any(image.planar or (whole_pixels and image.step % image.type.size) for image in case.images)
    destinations = [image.name for image in case.destinations]
    return Call(*chosen, regions, images, destinations, rois, params, copy, looks_like_scalar(case))


class OpenCVProcess(Process):
    """OpenCV on the CPU, or with `found` on that OpenCL device."""

    def __init__(self, found: Found | None = None) -> None:
        super().__init__()
        self.found = found

    def _spawn(self) -> Child:
        if self.found is None:
            return Child(OPENCV_SERVICE, CPU_OPENCV)
        return open_device(OPENCV_SERVICE, self.found, library_environment(self.found))

    @cached_property
    def version(self) -> str:
        try:
            return str(self.start().call("version", timeout=START_LIMIT))
        except Died as death:
            raise CannotRun(f"cannot load OpenCV: {death.detail}") from None

    @cached_property
    def release(self) -> str:
        return ".".join(self.version.split(".")[:2])

    def run(self, cases: Sequence[Case], timeout: float) -> list[tuple[Output, Outcome]]:
        layout = self.arena.pack([[buffer.data for buffer in case.buffers] for case in cases])
        chosen = [chosen_call(case, may_leave_out=self.found is not None) for case in cases]
        calls = list(map(tuple, map(_call, cases, layout, chosen)))  # plain tuples are much quicker to send
        method = "on_device" if self.found else "on_cpu"
        limit = timeout * max(1, self.arena.used / 2**26)
        try:
            answers = self.start().call(method, calls, timeout=limit)
        except Died as death:
            if death.exit_status == BUILD_FAILED_STATUS:
                raise Died("build-error", death.detail.partition("\n")[2]) from None
            raise Died(death.status, death.detail, death.resources) from None  # one limit held for all the cases
        outputs = [self.arena.unpack(regions) for regions in layout]
        if self.found is None:
            return list(zip(outputs, answers, strict=True))
        for output, (_, findings) in zip(outputs, answers, strict=True):
            output.diagnostics, output.unsupported = findings
        return [(output, outcome) for output, (outcome, _) in zip(outputs, answers, strict=True)]
