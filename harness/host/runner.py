"""Runs cases on a host function, in a process on the device under test."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.cases.case import Case, Image
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.devices.child import START_LIMIT, AllocationFailed, Child, Died
from clconform.harness.devices.output import Declined, Output
from clconform.harness.devices.process import Process, TooLarge, library_environment, open_device
from clconform.harness.devices.protocol import Refusal, Region
from clconform.harness.host.protocol import HostCall, HostOutcome, Identity, PackedImage
from clconform.harness.oracles.blame import with_input
from clconform.harness.oracles.cost import Clock
from clconform.reports.errors import CannotRun

_SERVICE = "clconform.harness.host.service:HostService"
_COMPILE_SECONDS = 10  # for each case: a host function compiles as it goes, so that cannot have a limit of its own
_USUAL_BYTES = 2**24  # a larger case gets more time, in proportion


class HostProcess(Process):
    def __init__(self, session: DeviceSession) -> None:
        super().__init__()
        self._found = session.found

    def _spawn(self) -> Child:
        return open_device(_SERVICE, self._found, library_environment(self._found))


def _as_call(case: Case, regions: list[Region]) -> HostCall:
    def packed(image: Image) -> PackedImage:
        shape = image.rows, image.cols, image.type.channels
        return PackedImage(regions[image.buffer.number][0], shape, image.type.dtype.str)

    sources = [packed(case.images[position]) for position in case.variant.model_inputs]
    return HostCall(
        sources, packed(case.mask) if case.mask else None, list(map(packed, case.destinations)), dict(case.params)
    )


@dataclass
class HostRunner:
    process: HostProcess
    identity: Identity
    kernel: str  # a regular expression for the name of a kernel that must be launched
    limits: Limits
    clock: Clock = field(default_factory=Clock)
    build = "by the host function"
    batched = False

    def invocation(self, case: Case) -> None:
        return None

    def refusal(self, recipe: Recipe, ran_before: bool | None) -> str:
        return "the host function is too slow for them" if self.clock.rules_out(recipe, ran_before) else ""

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        outcomes, layout = self._call(cases, timeout)
        if error := outcomes[-1].error:
            raise with_input(error, cases[len(outcomes) - 1], partial(self._works, timeout))
        outputs = [self.process.arena.unpack(regions) for regions in layout]
        for output, outcome in zip(outputs, outcomes, strict=True):
            (output.diagnostics, output.unsupported), output.declined = outcome.findings, self._declined(outcome)
        return outputs

    def _works(self, timeout: float, case: Case) -> bool:
        with suppress(Died):
            [outcome], _ = self._call([case], timeout)
            return not outcome.error
        return False

    def _call(self, cases: Sequence[Case], timeout: float) -> tuple[list[HostOutcome], list[list[Region]]]:
        child = self.process.start()
        layout = self.process.arena.pack([[buffer.data for buffer in case.buffers] for case in cases])
        limits = [timeout * max(1, case.size / _USUAL_BYTES) + _COMPILE_SECONDS for case in cases]
        try:
            child.call("load", self.identity, timeout=START_LIMIT)
            with self.clock.timing(cases):
                return child.call("run", self.identity, list(map(_as_call, cases, layout)), timeout=limits), layout
        except Refusal as refusal:
            raise CannotRun(refusal.text) from None
        except AllocationFailed as failure:
            raise TooLarge(f"there is no room for the case: {failure.detail}") from None

    def _declined(self, outcome: HostOutcome) -> Declined | None:
        if any(re.fullmatch(self.kernel, name) for name in outcome.kernels):
            return None
        others = ", ".join(sorted(set(outcome.kernels)))
        what = f"no kernel that matches {self.kernel!r}, only {others}," if others else "no kernel"
        return Declined("not-offloaded", f"the host function launched {what} on this device")
