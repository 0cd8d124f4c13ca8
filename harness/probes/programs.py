"""Turns probes' kernels into programs: one alone, as a reproducer has it, or many at once, which compiles faster."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.devices.protocol import Enqueue, Local, PackedArgument
from clconform.harness.probes.probe import GROUP_SIZE, ProbeCase, ProbeKernel

ENTRY = "probe"
_LARGEST_GROUP = 256
_SPACES = ("global", "constant", "local")


def _pragmas(kernels: Sequence[ProbeKernel]) -> list[str]:
    names = sorted({name for kernel in kernels for name in kernel.extensions})
    return [f"#pragma OPENCL EXTENSION {name} : enable" for name in names]


def _entry(name: str, parameters: Sequence[str], lines: Sequence[str]) -> list[str]:
    body = ["size_t i = get_global_id(0);", *lines]
    return [f"kernel void {name}({', '.join(parameters)}) {{", *(f"    {line}" for line in body), "}"]


def _function(name: str, kernel: ProbeKernel, inlined: bool = False) -> list[str]:
    attribute = "always_inline" if inlined else "noinline"
    head = f"__attribute__(({attribute})) void {name}({', '.join(kernel.parameters)}, size_t i) {{"
    return [head, *(f"    {line}" for line in kernel.lines), "}"]


def _name(parameter: str) -> str:
    return parameter.replace("*", " ").split()[-1]


def _places(kernel: ProbeKernel) -> list[tuple[str, int]]:
    """For each parameter, its address space and how many of that space come before it."""
    spaces = [parameter.split()[0] for parameter in kernel.parameters]
    return [(space, spaces[:index].count(space)) for index, space in enumerate(spaces)]


def _source(lines: list[str], kernel: ProbeKernel) -> Source:
    return Source("\n".join(lines), kernel.options, as_is=True)


def alone(kernel: ProbeKernel) -> Source:
    return _source([*_pragmas([kernel]), *_entry(ENTRY, kernel.parameters, kernel.lines), ""], kernel)


def alone_out_of_line(kernel: ProbeKernel) -> Source:
    """Some faults show only in a function that is not inlined, as it is in a batch."""
    call = f"body({', '.join(map(_name, kernel.parameters))}, i);"
    lines = [*_pragmas([kernel]), *_function("body", kernel), *_entry(ENTRY, kernel.parameters, [call]), ""]
    return _source(lines, kernel)


class ProbeProgram(NamedTuple):
    source: Source
    kernels: Sequence[ProbeKernel] = ()  # of a batch, each at its slot
    shared: Sequence[tuple[str, int]] = ()  # the shared entry's pointers, if it has one

    def entry(self, kernel: ProbeKernel) -> str:
        return f"{ENTRY}{self.kernels.index(kernel)}" if self.kernels and not self.shared else ENTRY

    def invocation(self, kernel: ProbeKernel, case: ProbeCase, largest_group: int) -> Invocation:
        arguments = list(range(len(case.buffers)) if case.arguments is None else case.arguments)
        if self.shared:
            arguments = self._shared_arguments(
                self.kernels.index(kernel), dict(zip(_places(kernel), arguments, strict=True))
            )
        launch = Enqueue(self.entry(kernel), arguments, (case.items,), (min(case.group_size, largest_group),))
        buffers = [np.ascontiguousarray(buffer.values).reshape(-1).view(np.uint8) for buffer in case.buffers]
        return Invocation(self.source, buffers, [launch])

    def _shared_arguments(self, slot: int, given: dict[tuple[str, int], PackedArgument]) -> list[PackedArgument]:
        # A pointer may be null, but local memory may not be left out.
        pointers = [given.get(place, Local(4) if place[0] == "local" else None) for place in self.shared]
        return [np.int32(slot).tobytes(), *pointers]

    def build(self, process: OpenCLProcess) -> None:
        """Raises BuildFailed, or Died if the compiler does."""
        process.build(self.source)
        if self.shared:  # some drivers finish compiling at the first launch, and again if a later grid is small
            group = min(GROUP_SIZE, self.largest_group(process, self.kernels[0]))
            process.finish_compiling(self.source, Enqueue(ENTRY, self._shared_arguments(-1, {}), (2**16,), (group,)))

    def largest_group(self, process: OpenCLProcess, kernel: ProbeKernel) -> int:
        """A power of two."""
        allowed = min(process.build(self.source).kernels[self.entry(kernel)].max_work_group, _LARGEST_GROUP)
        return 1 << (allowed.bit_length() - 1)


def batch(given: Sequence[ProbeKernel]) -> ProbeProgram:
    """The kernels agree in their options, and in whether they can share an entry."""
    kernels = list(dict.fromkeys(given))
    lines = _pragmas(kernels)
    if not kernels[0].shares_entry:
        for slot, kernel in enumerate(kernels):
            lines += _entry(f"{ENTRY}{slot}", kernel.parameters, kernel.lines)
        return ProbeProgram(_source(lines, kernels[0]), kernels)
    calls, most = [], Counter[str]()
    for slot, kernel in enumerate(kernels):
        # Inlining vectors into the entry would make compiling several times slower.
        lines += _function(f"body{slot}", kernel, kernel.inlined)
        casts = (parameter.removesuffix(_name(parameter)) for parameter in kernel.parameters)
        pointers = [f"({cast}){space}{number}" for cast, (space, number) in zip(casts, _places(kernel), strict=True)]
        calls.append(f"case {slot}: body{slot}({', '.join(pointers)}, i); break;")
        most |= Counter(space for space, _ in _places(kernel))
    shared = [(space, number) for space in _SPACES for number in range(most[space])]
    # A driver aligns local memory for the type that is pointed to, so that must be the largest of all.
    largest = (
        "long16" if any(re.search(r"\b(u?long|double)", " ".join(each.parameters)) for each in kernels) else "int16"
    )
    parameters = [
        "int slot",
        *(f"{space} {largest if space == 'local' else 'uchar'} *{space}{n}" for space, n in shared),
    ]
    lines += _entry(ENTRY, parameters, ["switch (slot) {", *calls, "}"])
    return ProbeProgram(_source(lines, kernels[0]), kernels, shared)
