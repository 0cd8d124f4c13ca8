"""Builds a program, and runs cases on its kernels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from clconform.harness.bindings.arguments import check_arguments, enqueue, packed, require_one_format
from clconform.harness.bindings.image_objects import require_image_support
from clconform.harness.bindings.launch import Launch, Program
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.opencl_process import COMPILE_LIMIT, OpenCLProcess
from clconform.harness.devices.output import Output
from clconform.harness.devices.process import BuildFailed
from clconform.harness.devices.protocol import Enqueue, ImageObject, Kernel, Local, PackedArgument, Refusal, Sampler
from clconform.harness.sources.reading import with_true_lines
from clconform.harness.users_code import users_code
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Device

LaunchFunction = Callable[[Case], Launch | Iterable[Launch]]


def source_for(program: Program, device: Device) -> Source:
    options = (*program.options, "-cl-kernel-arg-info", *(["-DDOUBLE_SUPPORT"] if device.doubles else []))
    return Source(program.source, options)


def _without_memory(argument: PackedArgument) -> PackedArgument:
    """A pointer may be null, but an image object or local memory may not be left out."""
    if isinstance(argument, ImageObject):
        return argument._replace(buffer=0, rows=1, cols=1)
    return argument if isinstance(argument, bytes | Sampler | Local) else None


class BuiltProgram:
    """Making one raises BuildFailed, or Died if the compiler does."""

    def __init__(self, process: OpenCLProcess, program: Program) -> None:
        self.process, self.source = process, source_for(program, process.found.record)
        self.kernels = process.build(self.source).kernels
        self.named = program.entry  # if the program names its kernel

    @property
    def entry(self) -> str:
        if self.named or len(self.kernels) == 1:
            return self.named or next(iter(self.kernels))
        if not self.kernels:
            raise CannotRun("the program has no kernel. Does it need a -D option?")
        raise CannotRun(f"the program has several kernels. Choose one with --entry: {', '.join(sorted(self.kernels))}")

    def kernel(self, entry: str) -> Kernel:
        if entry not in self.kernels:
            raise CannotRun(f"the program has no kernel {entry!r}. It has: {', '.join(sorted(self.kernels)) or 'none'}")
        return self.kernels[entry]

    def inspect(self, helper: str) -> bytes:
        """Append a kernel called `clconform_inspect`, run one work item of it, and return the 1024 bytes it wrote."""
        source = Source(self.source.text + helper, self.source.options)
        invocation = Invocation(source, [np.zeros(1024, np.uint8)], [Enqueue("clconform_inspect", [0], (1,), (1,))])
        try:
            [output] = self.process.run([invocation], COMPILE_LIMIT)
        except BuildFailed:
            return bytes(1024)
        return output.buffers[0].tobytes()


@dataclass
class KernelRunner:
    """One variant, in a program of its own or at `slot` in a batch."""

    program: BuiltProgram
    launch: LaunchFunction
    limits: Limits
    slot: int | None = None
    build: str = "alone"
    _checked: set[object] = field(default_factory=set)

    @property
    def process(self) -> OpenCLProcess:
        return self.program.process

    @property
    def batched(self) -> bool:
        return self.slot is not None

    def finish_compiling(self, case: Case) -> None:
        """Some drivers compile at the first launch, and a whole batch is too much for a kernel's time limit."""
        first = self._launches(case, slot=-1)[0]
        idle = list(map(_without_memory, first.arguments))
        self.process.finish_compiling(self.program.source, first._replace(arguments=idle))

    def invocation(self, case: Case) -> Invocation:
        # OpenCL 1.2 refuses an empty grid, and a host would not launch one.
        launches = [each for each in self._launches(case, self.slot or 0) if all(each.global_size)]
        if any(image.storage == "image" for image in case.images):
            if not self.limits.larger_destinations and any(
                each.storage == "image" and any(each.border) for each in case.destinations
            ):
                raise Unsupported(
                    "the kernel now asks for image sizes, and the case's destination is larger than its area"
                )
            require_one_format(launches, case)
            require_image_support(self.process.found, launches)
        return Invocation(self.program.source, case.buffers, launches)

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        # A kernel that forgets its bounds runs on to the end of its last work-group.
        reach = max(min(case.dst.step, 2**20) * case.work_group[1] for case in cases)
        try:
            outputs = self.process.run([self.invocation(case) for case in cases], timeout, reach)
        except Refusal as refusal:
            hint = "Check the binding's argument types and the work-group size."
            raise CannotRun(f"the driver refused a launch of {cases[0].variant.id}: {refusal.text}. {hint}") from None
        for output in outputs:
            text = self.program.source.text
            output.diagnostics = [each._replace(text=with_true_lines(each.text, text)) for each in output.diagnostics]
        return outputs

    def _launches(self, case: Case, slot: int) -> list[Enqueue]:
        launches = users_code("the binding's launch function", self._ask, case, passes=(Unsupported,))
        return [self._enqueue(each, case, slot) for each in launches]

    def _ask(self, case: Case) -> list[Launch]:
        given = self.launch(case)
        launches = list(given) if isinstance(given, Iterable) else [given]
        if not launches or not all(
            isinstance(each, Launch) and isinstance(each.arguments, Sequence) for each in launches
        ):
            wanted = "a Launch with a list of arguments, or several"
            raise CannotRun(f"the binding's launch function must return {wanted}, not {given!r:.200}")
        return launches

    def _enqueue(self, launch: Launch, case: Case, slot: int) -> Enqueue:
        entry = launch.entry or self.program.entry
        kernel, arguments = self.program.kernel(entry), packed(launch.arguments, slot)
        # Checking costs more than launching, so each pattern of arguments is checked once.
        pattern = entry, len(arguments), len(case.buffers), *map(type, launch.arguments)
        if pattern not in self._checked:
            check_arguments(entry, kernel, launch, case)
            self._checked.add(pattern)
        return enqueue(entry, kernel, launch, arguments, case)
