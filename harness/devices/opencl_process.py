"""The parent's side of the child that builds programs and launches kernels on one device."""

import re
import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from math import prod

from clconform.harness.devices import drivers
from clconform.harness.devices.child import START_LIMIT, AllocationFailed, Child, Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.forking import OPENCL_SERVICE
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.output import Output
from clconform.harness.devices.private_cache import PrivateCache
from clconform.harness.devices.process import BuildFailed, DeviceLost, Process, TooLarge, opened
from clconform.harness.devices.protocol import Enqueue, Kernel, Refusal
from clconform.harness.devices.stray_access import report_stray_access
from clconform.harness.devices.tables import check_tables, with_tables_as_buffers

COMPILE_LIMIT = 600  # seconds; a batch can take a slow compiler minutes
_PROGRAMS_KEPT = 3
_BUILDS_PER_PROCESS = 100  # compilers leak
_USUAL_BYTES = 2**26  # a larger case gets more time, in proportion
_SIMULATED_ITEMS = 2**12  # and so does one with more work items than this on Oclgrind
_INCLUDE = re.compile(r"#\s*include| -include")
_TRIAL = "kernel void trial(global int *unused) {}"


@dataclass
class Built:
    handle: int
    kernels: dict[str, Kernel]
    seconds: float


@dataclass
class _History:
    """What is remembered about a source when the child that built it is gone."""

    build_seconds: float = 0.0  # the longest, since a cached build says nothing about the compiler's speed
    shapes_seen: set[object] = field(default_factory=set)
    idle: Enqueue | None = None  # the launch that finishes compiling it


def _shapes(invocation: Invocation) -> set[object]:
    """Some drivers finish compiling at the first launch of each work-group shape, or of a large grid."""
    return {(e.entry, e.local_size or e.global_size, max(e.global_size) >> 16 > 0) for e in invocation.launches}


class OpenCLProcess(Process):
    def __init__(self, found: Found, use_caches: bool = True) -> None:
        super().__init__()
        self.found = found
        self._built: dict[Source, Built] = {}
        self._histories: defaultdict[int, _History] = defaultdict(_History)  # by hash, since sources are long
        self._handles = count()
        self._builds = 0
        # Drivers key their caches on the build options, among other things. Putting the driver's own
        # fingerprint there stops a new build of it from being served what an old one compiled.
        self._cache_key = found.record.build_id if use_caches else secrets.token_hex(8)
        self._private_cache = None if use_caches else PrivateCache()
        self.works_in_place = False  # the driver works directly on shared memory
        self._adopted: Child | None = None
        self._abandoned = False

    def adopt(self, child: Child) -> None:
        """Takes over the child that described this device, which saves starting another."""
        if self._private_cache or self._adopted:
            child.close()
        else:
            self._adopted = child

    def abandon(self) -> None:
        """Ends a build that another thread is waiting for, and lets it start no other."""
        self._abandoned = True
        if self._child:
            self._child.kill()

    def _spawn(self) -> Child:
        self._built.clear()
        self._builds = 0
        child, self._adopted = self._adopted or self._new_child(), None
        opened(child, self.found)
        self.works_in_place = self.found.record.kind == "cpu" and child.call("works_in_place", timeout=START_LIMIT)
        return child

    def _new_child(self) -> Child:
        environment, cache = self.found.driver.environment, self._private_cache
        if cache is None:
            return Child(OPENCL_SERVICE, environment)
        return Child(OPENCL_SERVICE, environment | cache.environment, [cache.descriptor])

    def close(self) -> None:
        super().close()
        if self._adopted:
            self._adopted.close()
        self._adopted = None

    def build(self, source: Source) -> Built:
        """Raises BuildFailed, or Died if the compiler does."""
        if (
            not self._private_cache
            and source not in self._built
            and _INCLUDE.search(" ".join([source.text, *source.options]))
        ):
            # Some caches do not notice a change in an included file.
            self.close()
            self._cache_key, self._private_cache = secrets.token_hex(8), PrivateCache()
        if self._builds >= _BUILDS_PER_PROCESS and source not in self._built:
            self.close()
        child = self.start()
        if self._abandoned:
            raise DeviceLost("the run has ended")
        if source in self._built:
            self._built[source] = self._built.pop(source)  # now the most recently used
            return self._built[source]
        forget = self._built.pop(next(iter(self._built))).handle if len(self._built) >= _PROGRAMS_KEPT else None
        handle, started = next(self._handles), time.monotonic()
        self._builds += 1
        try:
            options = [*source.options, f"-DCLCONFORM_BUILD_{self._cache_key}"]
            if source.as_is:
                options.append("-DCLCONFORM_AS_IS")
            kernels = child.call("build", handle, source.text, options, forget, timeout=COMPILE_LIMIT)
        except Refusal as refusal:
            raise BuildFailed(refusal.text) from None
        built = self._built[source] = Built(handle, kernels, time.monotonic() - started)
        history = self._histories[hash(source)]
        history.build_seconds = max(history.build_seconds, built.seconds)
        if history.idle:
            self.finish_compiling(source, history.idle)
        return built

    def finish_compiling(self, source: Source, idle: Enqueue) -> None:
        """Launch a kernel that touches no memory, under the compiler's time limit, now and after each new build.

        Its image objects may each be one pixel of buffer 0.
        """
        handle = self.build(source).handle
        self.start().call("launch_idle", handle, idle, timeout=COMPILE_LIMIT)
        self._histories[hash(source)].idle = idle

    def run(self, invocations: Sequence[Invocation], timeout: float, reach: int = 0) -> list[Output]:
        """Run invocations that share a source, with `timeout` seconds for each.

        `reach` is how far past a buffer a kernel that forgets its bounds may go. Raises BuildFailed, Died, TooLarge,
        or Refusal for a launch that the driver turns down.
        """
        if not invocations:
            return []
        source = invocations[0].source
        built, history = self.build(source), self._histories[hash(source)]
        child, limits, seen = self.start(), [], set(history.shapes_seen)
        for invocation in invocations:
            new_shapes = _shapes(invocation) - seen
            seen |= new_shapes
            compiling = len(new_shapes) * (2 + 5 * history.build_seconds)
            limits.append(timeout * self._size_factor(invocation) + compiling)
        try:
            outputs = self._execute(built, invocations, limits, reach)
        except Died:
            history.shapes_seen.update(*map(_shapes, invocations[: child.steps_done + 1]))
            raise
        history.shapes_seen = seen
        if self.works_in_place and any(output.diagnostics for output in outputs):
            return self._one_by_one(built, invocations, limits, reach, outputs)
        return outputs

    def printed_by(self, invocation: Invocation, timeout: float) -> str:
        """What its kernels write with printf, which is otherwise thrown away."""
        self.build(invocation.source)
        self.start().call("keep_printed", timeout=START_LIMIT)
        self.run([invocation], timeout)
        return str(self.start().call("take_printed", timeout=START_LIMIT))

    def _size_factor(self, invocation: Invocation) -> float:
        if self.found.record.kind == "simulator":
            return max(1, sum(prod(launch.global_size) for launch in invocation.launches) / _SIMULATED_ITEMS)
        return max(1, sum(buffer.nbytes for buffer in invocation.buffers) / _USUAL_BYTES)

    def _execute(
        self, built: Built, invocations: Sequence[Invocation], limits: list[float], reach: int
    ) -> list[Output]:
        groups = [with_tables_as_buffers(invocation) for invocation in invocations]
        largest = max((len(buffer) for buffers, _ in groups for buffer in buffers), default=0)
        if largest > (allowed := self.found.record.max_allocation):
            raise TooLarge(f"a buffer of {largest:,} bytes is more than the {allowed:,} that the device allows")
        layout = self.arena.pack([buffers for buffers, _ in groups], self.found.alignment, reach, self.works_in_place)
        jobs = [(regions, launches) for regions, (_, launches) in zip(layout, groups, strict=True)]
        call, findings, accesses = partial(self.start().call, timeout=limits), [], []
        try:
            if self.found.record.kind == "simulator":
                findings = call("simulate", built.handle, jobs)
            elif self.works_in_place:
                accesses = call("run_in_place", built.handle, jobs)
            else:
                call("run_on_copy", built.handle, self.arena.parts(layout, self.found.alignment, allowed), jobs)
        except AllocationFailed as failure:
            raise TooLarge(f"the device has no room for the case: {failure.detail}") from None
        outputs = [self.arena.unpack(regions) for regions in layout]
        for output, found in zip(outputs, findings, strict=False):
            output.diagnostics, output.unsupported = found
        for output, invocation, (buffers, _) in zip(outputs, invocations, groups, strict=True):
            check_tables(output, buffers, len(invocation.buffers))
        for access in accesses:
            report_stray_access(access, layout, outputs)
        return outputs

    def _one_by_one(
        self, built: Built, invocations: Sequence[Invocation], limits: list[float], reach: int, together: list[Output]
    ) -> list[Output]:
        """An access to a guard does not say which case made it, and leaves the guard open for later ones."""
        outputs = []
        for index, (invocation, limit) in enumerate(zip(invocations, limits, strict=True)):
            self.arena.clear()
            try:
                [output] = self._execute(built, [invocation], [limit], reach)
            except Died as death:
                death.index = index if death.status == "timeout" else None
                raise
            outputs.append(replace(output, buffers=[buffer.copy() for buffer in output.buffers]))
        if not any(output.diagnostics for output in outputs):  # it comes and goes, and must not be lost
            for output, first in zip(outputs, together, strict=True):
                output.diagnostics = first.diagnostics
        return outputs

    def require_usable(self) -> None:
        """Tell a driver that cannot run anything from one that has a fault to report."""
        try:
            self.finish_compiling(Source(_TRIAL), Enqueue("trial", [None], (1,), (1,)))
        except (BuildFailed, Died, Refusal) as error:
            problem = " ".join(str(error).split())
            advice = drivers.advice(self.found.driver, problem)
            raise DeviceLost(
                f"{self.found.record.title} cannot run even an empty kernel: {problem}. {advice}"
            ) from None
