"""One device's processes, and the builds that tests on it share."""

from functools import cached_property

from clconform.harness.cases.case import Limits, Variant
from clconform.harness.cases.coverage import Coverage, cases
from clconform.harness.devices.child import Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import BuildFailed, OpenCLProcess
from clconform.harness.engine.plan import Test
from clconform.harness.engine.trial import Unsupported
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.opencv.target import OpenCVRunner
from clconform.harness.targets.binding import Binding, OpenCVKernel, Program
from clconform.harness.targets.runners import KernelRunner, Runner, users_code
from clconform.reference.accuracy.traits import Traits

# Mesa's compiler inlines everything, and its time grows much faster than the program.
_LARGEST_BATCH = {"rusticl": 4}


class Station:
    def __init__(self, found: Found, seed: int, use_caches: bool = True) -> None:
        self.found, self.device, self._seed = found, found.record, seed
        self.opencl = OpenCLProcess(found, use_caches)
        self._opencv: OpenCVProcess | None = None
        self._unit, self._bisected = "", False
        self._parts: list[list[Test]] = []  # the current batch, split wherever it failed to build
        self._program: tuple[list[Test], Program] | None = None
        self._known_usable = False

    @cached_property
    def traits(self) -> Traits:
        device = self.device
        nan_to_zero = device.opencl_version >= (3, 1)
        return Traits(device.denormals, device.round_to_nearest, device.inf_nan, device.embedded, nan_to_zero)

    def close(self) -> None:
        for process in filter(None, (self.opencl, self._opencv)):
            process.close()

    def own_program(self, test: Test) -> Program:
        assert isinstance(test.subject, Binding)
        return users_code("the binding's program function", test.subject.program, test.variant)

    def lacks(self, variant: Variant, program: Program | None) -> str:
        if not self.device.doubles and ("64F" in variant.signature.depths or (program and program.needs_doubles)):
            return "the device has no doubles"
        return "the device has no 64-bit integers" if program and program.needs_int64 and not self.device.int64 else ""

    def _reason_to_skip(self, test: Test) -> str:
        if self.device.doubles and self.device.int64:
            return ""
        return self.lacks(test.variant, self.own_program(test) if isinstance(test.subject, Binding) else None)

    def runner(self, test: Test) -> tuple[Runner, Limits, str]:
        """Also says how the test was built. Raises Unsupported, BuildFailed, or Died if the compiler does."""
        if reason := self._reason_to_skip(test):
            raise Unsupported(reason)
        if isinstance(test.subject, OpenCVKernel):
            self._opencv = self._opencv or OpenCVProcess(self.found)
            return OpenCVRunner(self._opencv, test.subject), test.subject.limits(test.variant), "by OpenCV"
        if test.batch and self._unit != test.unit:
            self._unit, self._bisected = test.unit, False
            members = [each for each in test.batch if not self._reason_to_skip(each)]
            size = _LARGEST_BATCH.get(self.device.platform, len(members))
            self._parts = [members[start : start + size] for start in range(0, len(members), size)]
        while len(part := next((part for part in self._parts if test in part), [test])) > 1:
            try:
                runner = self._in_batch(test, part)
            except (BuildFailed, Died):
                self.require_usable()
                self._bisected = True
                self._parts.remove(part)
                self._parts += [part[: len(part) // 2], part[len(part) // 2 :]]
            else:
                split = ", split from one that did not build" if self._bisected else ""
                return runner, runner.limits, f"batch of {len(part)}{split}"
        runner = self.alone(test)
        return runner, runner.limits, "alone"

    def _in_batch(self, test: Test, part: list[Test]) -> KernelRunner:
        binding = test.subject
        assert isinstance(binding, Binding) and binding.batch
        first_use = self._program is None or self._program[0] is not part
        if self._program is None or first_use:
            self._program = (
                part,
                users_code("the binding's batch function", binding.batch, [t.variant for t in part]),
            )
        runner = KernelRunner(self.opencl, binding, test.variant, self._program[1], part.index(test))
        if first_use:
            runner.finish_compiling(next(cases(test.variant, runner.limits, Coverage.DRAWN_ONLY, self._seed, 1)))
        return runner

    def alone(self, test: Test) -> KernelRunner:
        assert isinstance(test.subject, Binding)
        program = self.own_program(test)
        try:
            return KernelRunner(self.opencl, test.subject, test.variant, program)
        except Died:  # blamed on this program only if it also kills a fresh process
            return KernelRunner(self.opencl, test.subject, test.variant, program)

    def require_usable(self) -> None:
        if not self._known_usable:
            self.opencl.require_usable()
            self._known_usable = True
