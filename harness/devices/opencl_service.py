"""Runs in a child: builds programs and launches kernels."""

import hashlib
import os
from collections.abc import Sequence
from typing import Any, cast

import pyopencl as cl

from clconform.harness.devices import loading, quirks
from clconform.harness.devices.oclgrind import Findings, read_findings
from clconform.harness.devices.protocol import Enqueue, Kernel, KernelParameter, Local, Refusal, RefusalKind, Region
from clconform.harness.devices.serve import SharedMemory, serve

_COPY = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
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
}

Job = tuple[list[Region], list[Enqueue]]


def _refusal(error: cl.Error) -> Refusal:
    kind: RefusalKind = "resources" if error.code in _NO_MEMORY else "usage" if error.code in _BAD_LAUNCH else "driver"
    return Refusal(kind, str(error))


class OpenCLService:
    def __init__(self, shared: SharedMemory) -> None:
        self._shared = shared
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
                "alignment": max(device.mem_base_addr_align // 8, 128),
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

    def run(self, handle: int, used: int, jobs: list[Job]) -> None:
        """Run every case in sub-buffers of one allocation: one transfer each way."""
        host = self._shared.view()[:used]
        try:
            arena = self._allocation(used)
            # Not COPY_HOST_PTR: NVIDIA would then upload each sub-buffer apart, and wait its turn on a shared GPU.
            cl.enqueue_copy(self._queue, arena, host)
            # Some drivers need every sub-buffer kept alive until the queue is empty.
            buffers = [[arena.get_sub_region(*region) for region in regions] for regions, _ in jobs]
            ends = [self._launch(handle, each, launches) for each, (_, launches) in zip(buffers, jobs, strict=True)]
            for done, end in enumerate(ends, 1):
                if end:
                    end.wait()
                self._shared.report_progress(done)
            cl.enqueue_copy(self._queue, host, arena)
        except cl.Error as error:
            raise _refusal(error) from None

    def _allocation(self, size: int) -> cl.Buffer:
        if size > _KEPT_BYTES:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        if not self._kept:
            self._kept = [cl.Buffer(self._context, cl.mem_flags.READ_WRITE, _KEPT_BYTES)] * _KEPT_RUNS
        return self._kept.pop()

    def simulate(self, handle: int, used: int, jobs: list[Job]) -> list[Findings]:
        """Run each case in exact-size buffers, whose limits Oclgrind sees. Returns what it printed for each."""
        memory, printed = self._shared.view(), []
        try:
            for regions, launches in jobs:
                mark = os.fstat(2).st_size
                hosts = [memory[start : start + size] for start, size in regions]
                buffers = [cl.Buffer(self._context, _COPY, hostbuf=host) for host in hosts]
                self._launch(handle, buffers, launches)
                for host, buffer in zip(hosts, buffers, strict=True):
                    cl.enqueue_copy(self._queue, host, buffer)
                printed.append(read_findings(os.pread(2, os.fstat(2).st_size, mark).decode(errors="replace")))
                self._shared.report_progress(len(printed))
                os.ftruncate(2, 0)
                os.lseek(2, 0, os.SEEK_SET)
        except cl.Error as error:
            raise _refusal(error) from None
        return printed

    def _launch(self, handle: int, buffers: Sequence[cl.Buffer], launches: list[Enqueue]) -> cl.Event | None:
        end = None
        for entry, arguments, global_size, local_size in launches:
            kernel: Any = self._programs[handle][entry]
            for index, argument in enumerate(arguments):
                if isinstance(argument, bytes):
                    quirks.set_value_argument(kernel, index, argument)
                elif isinstance(argument, int):
                    kernel.set_arg(index, buffers[argument])
                else:
                    kernel.set_arg(index, cl.LocalMemory(argument.size) if isinstance(argument, Local) else None)
            end = cl.enqueue_nd_range_kernel(self._queue, kernel, global_size, local_size)
        return end


if __name__ == "__main__":
    serve(OpenCLService)
