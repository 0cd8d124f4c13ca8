"""Runs in a child: calls a user's host function, and notes the kernels that it launches."""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyopencl as cl

from clconform.harness.devices.oclgrind import read_findings
from clconform.harness.devices.protocol import Refusal
from clconform.harness.devices.serve import SharedMemory, take_printed
from clconform.harness.devices.watching import Watcher, only_device
from clconform.harness.host.protocol import HostCall, HostOutcome, Identity, PackedImage
from clconform.harness.host.subject import HostFunction
from clconform.harness.oracles.returned import as_images
from clconform.harness.plan.target import subjects_in_file
from clconform.harness.users_code import users_code
from clconform.reference.depths import Array
from clconform.reports.errors import CannotRun


@cache
def _find(identity: Identity) -> HostFunction:
    sys.path += [folder for folder in identity.python_path if folder not in sys.path]
    for subject in subjects_in_file(Path(identity.file)):
        if isinstance(subject, HostFunction) and subject.name == identity.name:
            labels = [signature.label for signature in subject.operation.signatures]
            if any(variant.id == identity.variant for variant in subject.variants(labels)):
                return subject
    raise CannotRun(f"{identity.file} no longer defines {identity.variant} when it is loaded in the device's process")


class HostService:
    def __init__(self, shared: SharedMemory) -> None:
        self._shared = shared
        self._sight_proved = False

    def open(self, library: str, bundled: bool, index: int) -> None:
        self._device = only_device(library, bundled, index)
        self._context = cl.Context([self._device])
        self._queue = cl.CommandQueue(self._context)
        self._watcher = Watcher(self._queue.int_ptr)

    def load(self, identity: Identity) -> None:
        try:
            _find(identity)
        except CannotRun as error:
            raise Refusal("usage", str(error)) from None

    def run(self, identity: Identity, calls: list[HostCall]) -> list[HostOutcome]:
        subject, outcomes = _find(identity), list[HostOutcome]()
        for call in calls:
            take_printed()
            self._watcher.launches.clear()
            error = self._attempt(subject, call)
            kernels = [each.name for each in self._watcher.launches if each.device == self._device]
            outcomes.append(HostOutcome(kernels, read_findings(take_printed()), error))
            if error:
                break
            if not kernels:
                self._require_sight()
            self._shared.report_progress(len(outcomes))
        return outcomes

    def _require_sight(self) -> None:
        if self._sight_proved:
            return
        cl.Program(self._context, "kernel void trial(int unused) {}").build().trial(
            self._queue, (1,), (1,), np.int32(0)
        )
        self._queue.finish()
        self._watcher.require_sight("the host function's")
        self._sight_proved = True

    def _view(self, image: PackedImage) -> Array:
        return np.ndarray(image.shape, image.dtype, self._shared.view(), image.start)

    def _attempt(self, subject: HostFunction, call: HostCall) -> str:
        """Returns what went wrong in the user's code, if anything did."""
        try:
            self._call(subject, call)
        except CannotRun as error:
            return str(error)
        return ""

    def _call(self, subject: HostFunction, call: HostCall) -> None:
        # It gets copies, since it may keep them for longer than the shared memory holds this case.
        inputs = [*call.sources, *filter(None, [call.mask])]
        given = [self._view(image).copy() for image in inputs]
        keywords = call.params | ({"mask": given[-1]} if call.mask else {})
        keywords |= {"queue": self._queue} if subject.takes_queue else {}
        returned = users_code(subject.title, partial(subject.function, *given[: len(call.sources)], **keywords))
        results = as_images(subject.title, returned, [image.shape for image in call.destinations])
        self._queue.finish()
        selected = self._view(call.mask) != 0 if call.mask else True
        for image, pixels in zip(inputs, given, strict=True):
            # The judge finds a source that was changed. One that is also a destination is about to be written.
            if not subject.in_place and all(image.start != each.start for each in call.destinations):
                self._view(image).reshape(-1)[:] = pixels.reshape(-1)
        for image, pixels in zip(call.destinations, results, strict=True):
            # Converting the result here could hide a fault, or make one.
            if pixels.dtype != image.dtype:
                raise CannotRun(f"{subject.title} returned {pixels.dtype}, not {np.dtype(image.dtype)}")
            np.copyto(self._view(image), pixels, where=selected)
