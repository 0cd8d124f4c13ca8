"""Runs cases on a device, the same way for every kind of target."""

import struct
import traceback
from collections.abc import Callable, Sequence
from math import prod
from typing import Protocol, TypeVar

import numpy as np

from clconform.harness.cases.case import Buffer, Case, Image, Variant
from clconform.harness.devices.arena import Output
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.process import COMPILE_LIMIT, BuildFailed, OpenCLProcess, Process
from clconform.harness.devices.protocol import Argument, Enqueue, Kernel, Local, Refusal, Table
from clconform.harness.targets.binding import SLOT, Binding, Launch, Program
from clconform.harness.targets.sources import with_true_lines
from clconform.reports.errors import CannotRun
from clconform.reports.records import Device

T = TypeVar("T")
_INT = struct.Struct("i").pack


class Runner(Protocol):
    @property
    def process(self) -> Process: ...

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        """Starts the process and builds the program if need be. Raises Died."""
        ...


def users_code(what: str, function: Callable[..., T], *arguments: object) -> T:
    """A mistake in a binding or a model is no verdict on a kernel."""
    try:
        return function(*arguments)
    except (CannotRun, MemoryError):
        raise
    except Exception as error:
        raise CannotRun(f"{what} raised an error:\n{''.join(traceback.format_exception(error)[2:])}".strip()) from None


def source_for(program: Program, device: Device) -> Source:
    options = [program.options] if isinstance(program.options, str) else list(program.options)
    options += ["-cl-kernel-arg-info", *(["-DDOUBLE_SUPPORT"] if device.doubles else [])]
    return Source(program.source, tuple(options))


class KernelRunner:
    """One variant of a binding, in a program of its own or at `slot` in a batch. Raises BuildFailed."""

    def __init__(
        self,
        process: OpenCLProcess,
        binding: Binding,
        variant: Variant,
        program: Program,
        slot: int | None = None,
    ) -> None:
        self.process, self.slot = process, slot
        self.source = source_for(program, process.found.record)
        self._kernels = process.build(self.source).kernels
        self._entry = program.entry or self._only_kernel()
        self.binding, self.limits = binding.fitted(variant, self._entry, self._kernel(self._entry), self._inspect)
        self._checked = False

    def _only_kernel(self) -> str:
        if len(self._kernels) == 1:
            return next(iter(self._kernels))
        if not self._kernels:
            raise CannotRun("the program has no kernel. Does it need a -D option?")
        raise CannotRun(f"the program has several kernels. Choose one with --entry: {', '.join(sorted(self._kernels))}")

    def _kernel(self, entry: str) -> Kernel:
        if entry not in self._kernels:
            raise CannotRun(
                f"the program has no kernel {entry!r}. It has: {', '.join(sorted(self._kernels)) or 'none'}"
            )
        return self._kernels[entry]

    def _inspect(self, helper: str) -> bytes:
        source = Source(self.source.text + helper, self.source.options)
        try:
            self.process.build(source)
        except BuildFailed:
            return bytes(1024)
        launch = Enqueue("clconform_inspect", [0], (1,), (1,))
        [output] = self.process.run([Invocation(source, [np.zeros(1024, np.uint8)], [launch])], COMPILE_LIMIT)
        return output.buffers[0].tobytes()

    def finish_compiling(self, case: Case) -> None:
        """Some drivers compile at the first launch, and a whole batch is too much for a kernel's time limit."""
        first = self.launches(case, slot=-1)[0]
        idle: list[Argument] = [argument if isinstance(argument, bytes) else None for argument in first.arguments]
        self.process.finish_compiling(self.source, first._replace(arguments=idle))

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        invocations = [Invocation(self.source, case.buffers, self.launches(case)) for case in cases]
        try:
            # A kernel that forgets its bounds runs on to the end of its last work-group.
            reach = max(min(case.dst.step, 2**20) * case.work_group[1] for case in cases)
            outputs = self.process.run(invocations, timeout, reach)
        except Refusal as refusal:
            hint = "Check the binding's argument types and the work-group size."
            raise CannotRun(f"the driver refused to launch `{self._entry}`: {refusal.text}. {hint}") from None
        for output in outputs:
            output.diagnostics = [
                d._replace(text=with_true_lines(d.text, self.source.text)) for d in output.diagnostics
            ]
            output.skipped = output.unsupported and f"Oclgrind cannot run this kernel: {output.unsupported}"
        return outputs

    def launches(self, case: Case, slot: int | None = None) -> list[Enqueue]:
        given = users_code("the binding's launch function", self.binding.launch, case)
        launches = [given] if isinstance(given, Launch) else given
        return [self._enqueue(launch, case, slot or self.slot or 0) for launch in launches]

    def _enqueue(self, launch: Launch, case: Case, slot: int) -> Enqueue:
        entry = launch.entry or self._entry
        kernel = self._kernel(entry)
        arguments = _packed(launch, slot)
        if not self._checked or len(arguments) != kernel.arity:
            _check_arguments(entry, kernel, arguments)
            self._checked = True
        size, local = launch.global_size, launch.local_size
        if local == "auto":
            local = _work_group(kernel, case.work_group, len(size))
        if local is not None:
            size = tuple(-(-extent // group) * group for extent, group in zip(size, local, strict=True))
        return Enqueue(entry, arguments, size, local)


def _work_group(kernel: Kernel, wanted: tuple[int, int], dimensions: int) -> tuple[int, ...]:
    if kernel.required_work_group:
        return kernel.required_work_group[:dimensions]
    shape = [prod(wanted)] if dimensions == 1 else [*wanted, 1][:dimensions]
    while prod(shape) > kernel.max_work_group:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)


def _packed(launch: Launch, slot: int) -> list[Argument]:
    packed: list[Argument] = []
    for argument in launch.arguments:
        if isinstance(argument, Image):
            packed += argument.buffer.number, _INT(argument.step), _INT(argument.offset)
        elif isinstance(argument, int):
            packed.append(_INT(argument))
        elif isinstance(argument, Buffer):
            packed.append(argument.number)
        elif argument is SLOT:
            packed.append(_INT(slot))
        elif isinstance(argument, np.generic | np.ndarray):
            packed.append(argument.tobytes())
        elif argument is None or isinstance(argument, Table | Local):
            packed.append(argument)
        else:
            raise CannotRun(f"cannot pass {argument!r} to a kernel: give it a size, as in numpy.float32(x)")
    return packed


def _check_arguments(entry: str, kernel: Kernel, arguments: list[Argument]) -> None:
    """Drivers tend to crash on these mistakes, which would look like a finding."""
    parameters = kernel.parameters or []
    signature = f"{entry}({', '.join(f'{each.type_name} {each.name}' for each in parameters)})"
    if len(arguments) != kernel.arity:
        raise CannotRun(f"the binding passes {len(arguments)} arguments, but {signature} takes {kernel.arity}")
    for parameter, argument in zip(parameters, arguments, strict=False):
        given = (
            "a value" if isinstance(argument, bytes) else "local memory" if isinstance(argument, Local) else "a buffer"
        )
        if given != {"private": "a value", "local": "local memory"}.get(parameter.space, "a buffer"):
            raise CannotRun(f"the binding passes {given} for `{parameter.name}` of {signature}")
