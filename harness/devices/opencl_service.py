"""Runs in a child: builds programs and launches kernels."""

import ctypes
import hashlib
import mmap
import os
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import pyopencl as cl

from clconform.harness.devices import loading, quirks
from clconform.harness.devices.guards import Guards
from clconform.harness.devices.launching import Launcher
from clconform.harness.devices.memory_files import memory_file
from clconform.harness.devices.oclgrind import Findings
from clconform.harness.devices.protocol import (
    Enqueue,
    Kernel,
    KernelParameter,
    Refusal,
    RefusalKind,
    Region,
    StrayAccess,
)
from clconform.harness.devices.serve import SharedMemory
from clconform.harness.devices.simulation import Simulation

_IN_PLACE = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
_KEPT_BYTES = 2**22  # small cases reuse one allocation
_KEPT_RUNS = 8  # PoCL 7 slows down with each sub-buffer that an allocation has ever had
_SPACES: dict[object, str] = {0x119B: "global", 0x119C: "local", 0x119D: "constant", 0x119E: "private"}
_ACCESS: dict[object, str] = {0x11A0: "read_only", 0x11A1: "write_only", 0x11A2: "read_write"}
_CODES = cl.status_code
_NO_MEMORY = {_CODES.MEM_OBJECT_ALLOCATION_FAILURE, _CODES.OUT_OF_HOST_MEMORY, _CODES.INVALID_BUFFER_SIZE}
_BAD_LAUNCH = {
    _CODES.INVALID_ARG_SIZE,
    _CODES.INVALID_ARG_VALUE,
    _CODES.INVALID_WORK_GROUP_SIZE,
    _CODES.INVALID_WORK_ITEM_SIZE,
    _CODES.INVALID_WORK_DIMENSION,
    _CODES.INVALID_GLOBAL_WORK_SIZE,
    _CODES.INVALID_IMAGE_SIZE,
    _CODES.INVALID_IMAGE_FORMAT_DESCRIPTOR,
    _CODES.IMAGE_FORMAT_NOT_SUPPORTED,
}

Job = tuple[list[Region], list[Enqueue]]


def _refusal(error: cl.Error) -> Refusal:
    kind: RefusalKind = "resources" if error.code in _NO_MEMORY else "usage" if error.code in _BAD_LAUNCH else "driver"
    return Refusal(kind, str(error))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise _refusal(error) from None


def _alignment(device: cl.Device) -> int:
    return max(device.mem_base_addr_align // 8, 128)


class OpenCLService:
    def __init__(self, shared: SharedMemory) -> None:
        self._shared = shared
        self._guards = Guards()
        self._kept: list[cl.Buffer] = []  # the same allocation, once for each use that it has left
        self._programs: dict[int, dict[str, cl.Kernel]] = {}

    def probe(self, library: str, bundled: bool) -> list[dict[str, Any]]:
        before = loading.mapped_libraries()
        devices = loading.load_devices(library)
        path = loading.library_path(library)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        # A compiler that is loaded only when needed is usually named like the driver, and lies beside it.
        siblings = {str(sibling) for sibling in path.parent.glob(path.name[:6] + "*.so*")}
        loaded = loading.stamp((loading.mapped_libraries() - before) | siblings)
        common = {"library": str(path), "library_sha256": digest, "build_id": digest[:8] + loaded[:8]}
        return [
            {
                **loading.describe(device),
                **common,
                "alignment": _alignment(device),
                "local_memory": device.local_mem_size,
                **loading.image_limits(device),
                **loading.optional_features(device),
                "processor": quirks.name_unknown_processor(device) if bundled else "",
            }
            for device in devices
        ]

    def open(self, library: str, bundled: bool, index: int) -> None:
        self._device = loading.load_devices(library)[index]
        if bundled:
            quirks.name_unknown_processor(self._device)
        try:
            self._context = cl.Context([self._device])
            self._queue = cl.CommandQueue(self._context)
        except cl.Error as error:
            raise Refusal("usage", str(error)) from None
        self._one_at_a_time = quirks.reports_launches_late(self._device)
        if loading.is_simulator(self._device):
            self._simulation = Simulation(self._context, self._queue, library)

    def build(self, handle: int, source: str, options: list[str], forget: int | None) -> dict[str, Kernel]:
        if forget is not None:
            del self._programs[forget]
        program = quirks.plain_program(self._context, source)
        try:
            quirks.build_plain_program(program, " ".join(options), self._device)
        except cl.Error as error:
            if error.code in _NO_MEMORY:
                raise _refusal(error) from None
            log = str(program.get_build_info(self._device, cl.program_build_info.LOG)).strip()
            raise Refusal("build", log or str(error)) from None
        names = filter(None, str(program.get_info(cl.program_info.KERNEL_NAMES)).split(";"))
        try:
            kernels = self._programs[handle] = {name: cl.Kernel(program, name) for name in names}
        except cl.Error as error:
            raise Refusal("build", str(error)) from None
        return {name: self._describe(kernel) for name, kernel in kernels.items()}

    def _describe(self, kernel: cl.Kernel) -> Kernel:
        info, group_info = cl.kernel_arg_info, cl.kernel_work_group_info
        parameters: list[KernelParameter] | None
        try:
            parameters = [
                KernelParameter(
                    str(kernel.get_arg_info(i, info.NAME)),
                    str(kernel.get_arg_info(i, info.TYPE_NAME)).strip("\0 "),
                    _SPACES[kernel.get_arg_info(i, info.ADDRESS_QUALIFIER)],
                    bool(cast(int, kernel.get_arg_info(i, info.TYPE_QUALIFIER)) & cl.kernel_arg_type_qualifier.CONST),
                    _ACCESS.get(kernel.get_arg_info(i, info.ACCESS_QUALIFIER), ""),
                )
                for i in range(kernel.num_args)
            ]
        except cl.Error:
            parameters = None
        largest = kernel.get_work_group_info(group_info.WORK_GROUP_SIZE, self._device)
        required = tuple(kernel.get_work_group_info(group_info.COMPILE_WORK_GROUP_SIZE, self._device))
        return Kernel(parameters, kernel.num_args, largest, required if all(required) else None)

    def keep_printed(self) -> None:
        self._usual_output, self._printed = os.dup(1), memory_file("printed")
        os.dup2(self._printed, 1)

    def take_printed(self) -> str:
        ctypes.CDLL(None).fflush(None)  # some drivers print through the C library's buffer
        os.dup2(self._usual_output, 1)
        os.close(self._usual_output)
        with os.fdopen(self._printed, errors="replace") as printed:
            printed.seek(0)
            return printed.read()

    def works_in_place(self) -> bool:
        """Whether the driver keeps no copy of a buffer made from host memory."""
        size = _alignment(self._device)
        host, ones = memoryview(mmap.mmap(-1, 2 * size))[size:], b"\1" * size  # no better aligned than it must be
        try:
            buffer = cl.Buffer(self._context, _IN_PLACE, hostbuf=host)
            source = cl.Buffer(self._context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones)
            cl.enqueue_copy(self._queue, buffer, source).wait()
        except cl.Error:
            return False
        return host == ones

    def launch_idle(self, handle: int, launch: Enqueue) -> None:
        """It needs no shared memory, so the parent may use that for another child meanwhile."""
        with _refusing():
            one_pixel = cl.Buffer(self._context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(16))
            self._run_jobs(handle, [[one_pixel]], [([], [launch])])

    def run_in_place(self, handle: int, jobs: list[Job]) -> list[StrayAccess]:
        """Run every case directly in shared memory, with unreadable pages between the buffers."""
        memory = self._shared.view()
        with (
            self._guards.around(memory, [region for regions, _ in jobs for region in regions]) as accesses,
            _refusing(),
        ):
            buffers = [
                [cl.Buffer(self._context, _IN_PLACE, hostbuf=memory[start : start + size]) for start, size in regions]
                for regions, _ in jobs
            ]
            self._run_jobs(handle, buffers, jobs)
        return accesses

    def run_on_copy(self, handle: int, parts: list[Region], jobs: list[Job]) -> None:
        """Run every case in sub-buffers of a copy of shared memory, which has an allocation for each of `parts`."""
        memory, starts = self._shared.view(), [start for start, _ in parts]
        hosts = [memory[start : start + size] for start, size in parts]

        def sub_buffer(start: int, size: int) -> cl.Buffer:
            part = bisect(starts, start) - 1
            return copies[part].get_sub_region(start - starts[part], size)

        with _refusing():
            copies = [self._allocation(size, reuse=len(parts) == 1) for _, size in parts]
            # Not COPY_HOST_PTR: NVIDIA would then upload each sub-buffer apart, and wait its turn on a shared GPU.
            for host, copy in zip(hosts, copies, strict=True):
                cl.enqueue_copy(self._queue, copy, host)
            # Some drivers need every sub-buffer kept alive until the queue is empty.
            buffers = [[sub_buffer(*region) for region in regions] for regions, _ in jobs]
            self._run_jobs(handle, buffers, jobs)
            for host, copy in zip(hosts, copies, strict=True):
                cl.enqueue_copy(self._queue, host, copy)

    def _allocation(self, size: int, reuse: bool) -> cl.Buffer:
        if size > _KEPT_BYTES or not reuse:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        if not self._kept:
            self._kept = [cl.Buffer(self._context, cl.mem_flags.READ_WRITE, _KEPT_BYTES)] * _KEPT_RUNS
        return self._kept.pop()

    def _run_jobs(self, handle: int, buffers: list[list[cl.Buffer]], jobs: list[Job]) -> None:
        launcher = Launcher(self._context, self._queue, self._programs[handle])
        at_once = 1 if self._one_at_a_time else len(jobs)
        try:
            for first in range(0, len(jobs), at_once):
                ends = [launcher.enqueue(buffers[i], jobs[i][1]) for i in range(first, first + at_once)]
                for done, end in enumerate(ends, first + 1):
                    if end:
                        end.wait()
                    self._shared.report_progress(done)
        finally:  # after a launch that is refused, earlier ones still use the buffers
            self._queue.finish()

    def simulate(self, handle: int, jobs: list[Job]) -> list[Findings]:
        memory, findings = self._shared.view(), []
        launcher = Launcher(self._context, self._queue, self._programs[handle])
        with _refusing():
            for regions, launches in jobs:
                hosts = [memory[start : start + size] for start, size in regions]
                findings.append(self._simulation.run(launcher, hosts, launches))
                self._shared.report_progress(len(findings))
        return findings
