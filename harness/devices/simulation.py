"""Runs in a child: runs a case on Oclgrind, and gathers what it finds."""

import struct
from collections.abc import Sequence
from functools import cached_property

import pyopencl as cl

from clconform.harness.devices import quirks
from clconform.harness.devices.launching import Launcher
from clconform.harness.devices.oclgrind import Findings, read_findings
from clconform.harness.devices.output import Diagnostic
from clconform.harness.devices.protocol import Enqueue
from clconform.harness.devices.serve import take_printed

_COPY = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
_LOCATE = "kernel void locate(global uchar *buffer, global ulong *address) { *address = (ulong)buffer; }"
_UNSET = "the result depends on local memory that the kernel reads before it sets it"


class Simulation:
    def __init__(self, context: cl.Context, queue: cl.CommandQueue, library: str) -> None:
        self._context, self._queue = context, queue
        self._filling, self._used_local_memory = 0, False
        quirks.fill_oclgrind_local_memory(library, self._next_filling)

    def _next_filling(self) -> int:
        self._used_local_memory = True
        return self._filling

    def run(self, launcher: Launcher, hosts: Sequence[memoryview], launches: Sequence[Enqueue]) -> Findings:
        """A kernel with local memory runs twice, with other bytes in it at the start.

        Oclgrind runs work items in a fixed order, so any difference comes from those bytes. Its own detector of
        unset values has false alarms.
        """
        self._used_local_memory = False
        buffers, findings = self._run_once(launcher, hosts, launches, filling=0x00)
        other_buffers: list[cl.Buffer] = []
        if self._used_local_memory and not findings.unsupported:
            other_buffers, other = self._run_once(launcher, hosts, launches, filling=0xFF)
            if other.diagnostics and not findings.diagnostics:
                findings.diagnostics.append(Diagnostic("unset memory", f"{_UNSET}:\n{other.diagnostics[0].text}"))
        for host, buffer in zip(hosts, buffers, strict=True):
            cl.enqueue_copy(self._queue, host, buffer)
        for number, (host, buffer) in enumerate(zip(hosts, other_buffers, strict=False)):
            cl.enqueue_copy(self._queue, result := bytearray(len(host)), buffer)
            if result != host:
                offset = next(i for i, (one, two) in enumerate(zip(host, result, strict=True)) if one != two)
                text = f"{_UNSET}: byte {offset} of buffer {number} changes with it"
                findings.diagnostics.append(Diagnostic("unset memory", text, number))
        return findings

    def _run_once(
        self, launcher: Launcher, hosts: Sequence[memoryview], launches: Sequence[Enqueue], filling: int
    ) -> tuple[list[cl.Buffer], Findings]:
        """The buffers are of the exact size, since Oclgrind knows no limits but theirs."""
        self._filling = filling
        buffers = [cl.Buffer(self._context, _COPY, hostbuf=host) for host in hosts]
        take_printed()
        launcher.enqueue(buffers, launches)
        self._queue.finish()
        printed = take_printed()
        return buffers, read_findings(printed, [self._address(buffer) for buffer in buffers] if printed else ())

    @cached_property
    def _locator(self) -> Launcher:
        program = quirks.plain_program(self._context, _LOCATE)
        quirks.build_plain_program(program, "", self._queue.device)
        return Launcher(self._context, self._queue, {"locate": cl.Kernel(program, "locate")})

    def _address(self, buffer: cl.Buffer) -> int:
        """Oclgrind's reports give addresses, which only a kernel can tie to a buffer."""
        answer = cl.Buffer(self._context, cl.mem_flags.WRITE_ONLY, 8)
        self._locator.enqueue([buffer, answer], [Enqueue("locate", [0, 1], (1,), (1,))])
        cl.enqueue_copy(self._queue, address := bytearray(8), answer)
        return int(struct.unpack("Q", address)[0])
