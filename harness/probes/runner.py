"""Runs a probe's cases in one program, and judges them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from clconform.harness.bindings.batches import BatchBuilder
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.devices.child import Died
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.protocol import Refusal
from clconform.harness.devices.quirks import largest_batch
from clconform.harness.probes import programs
from clconform.harness.probes.claims import why_unsupported
from clconform.harness.probes.judging import Outcome, judge
from clconform.harness.probes.probe import Probe, ProbeCase, ProbeKernel
from clconform.harness.probes.programs import ProbeProgram
from clconform.reports.formats.records import Fault

_CASES_AT_ONCE = 4


@dataclass
class ProbeRunner:
    session: DeviceSession
    kernel: ProbeKernel
    program: ProbeProgram
    timeout: float
    build: str = "alone"  # in words

    @cached_property
    def largest_group(self) -> int:
        return self.program.largest_group(self.session.opencl, self.kernel)

    def invocation(self, case: ProbeCase) -> Invocation:
        return self.program.invocation(self.kernel, case, self.largest_group)

    def with_source(self, source: Source) -> "ProbeRunner":
        return ProbeRunner(self.session, self.kernel, ProbeProgram(source), self.timeout)

    def run_all(self, cases: Iterator[ProbeCase]) -> Iterator[Outcome]:
        """It ends at the first case that kills the process, since each death costs a new one."""
        while some := list(islice(cases, _CASES_AT_ONCE)):
            try:
                yield from self._run(some)
            except Died as death:
                if death.index is not None:
                    yield Outcome(some[death.index], {Fault.TIMEOUT: death.detail})
                    return
                # What ran in that process before may be to blame, so only a death in a fresh one counts.
                for case in some:
                    yield (outcome := self.run(case))
                    if Fault.CRASH in outcome.faults or Fault.TIMEOUT in outcome.faults:
                        return

    def run(self, case: ProbeCase) -> Outcome:
        try:
            return self._run([case])[0]
        except Died as death:
            return Outcome(case, {Fault(death.status): death.detail})

    def _run(self, cases: Sequence[ProbeCase]) -> list[Outcome]:
        process = self.session.opencl
        if process.tainted:
            process.discard()
        try:
            outputs = process.run([self.invocation(case) for case in cases], self.timeout)
        except Refusal as refusal:  # a probe asks only for what the device has said that it can do
            raise Died("crash", f"the driver refused the launch: {refusal.text}") from None
        if reason := next((each.unsupported for each in outputs if each.unsupported), ""):
            raise Unsupported(reason)
        outcomes = [judge(case, output) for case, output in zip(cases, outputs, strict=True)]
        process.tainted = any(output.overrun for output in outputs)
        return outcomes


def _build_batch(session: DeviceSession, probes: Sequence[Probe]) -> ProbeProgram:
    program = programs.batch([each.kernel() for each in probes])
    program.build(session.opencl)
    return program


def runner_for(session: DeviceSession, probe: Probe, batch: Sequence[Probe], timeout: float) -> ProbeRunner:
    """Raises Unsupported, BuildFailed, or Died if the compiler does."""
    if reason := why_unsupported(probe, session.found):
        raise Unsupported(reason)
    kernel = probe.kernel()
    # Where large batches are slow, probes are quickest one by one.
    if (
        batch
        and not largest_batch(session.device)
        and (
            slot := session.kept(BatchBuilder[Probe, ProbeProgram]).slot_of(
                probe, batch, lambda device, each: not why_unsupported(each, session.found), _build_batch
            )
        )
    ):
        return ProbeRunner(session, kernel, slot.program, timeout, slot.build)
    program = ProbeProgram(programs.alone(kernel))
    program.build(session.opencl)
    return ProbeRunner(session, kernel, program, timeout)
