"""The same kernel on another of the run's devices."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.launch import Program
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Runner, Subject, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.child import Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import BuildFailed, TooLarge
from clconform.harness.references.nudges import CONSTANT_NUDGES, nudged_program
from clconform.harness.references.unjudged import UnjudgedRun, run_unjudged

_COMPARED_BYTES = 2**17  # a larger case is not run on both devices


class Peer:
    """A fault on this device is left for its own test to find."""

    def __init__(
        self, session: DeviceSession, found: Found, subject: Subject, variant: Variant, timeout: float
    ) -> None:
        """`session` is on the device under test."""
        self.name, self.flushes = found.record.title, not found.record.denormals
        self._session, self._subject, self._variant, self._timeout = session, subject, variant, timeout
        self._runner: Runner | None = None
        self.compared, self.note = False, ""
        try:
            self._runner = subject.prepare(session.beside(found), variant)
        except (Unsupported, BuildFailed, Died):
            self.note = f"not compared with {self.name}, where the kernel does not run"

    def run(self, cases: Sequence[Case]) -> list[UnjudgedRun | None]:
        """None for each case that has no sound answer there."""
        small, runs = [case for case in cases if case.size <= _COMPARED_BYTES], list[UnjudgedRun]()
        try:
            runs = run_unjudged(self._runner, small, self._timeout) if self._runner else []
        except (Died, TooLarge, Unsupported):
            self._runner, self.note = None, f"some cases were not compared with {self.name}, where the kernel failed"
        sound = {run.case: run for run in runs if not (run.faults or run.declined)}
        self.compared |= bool(sound)
        return [sound.get(case) for case in cases]

    def with_nudged_constants(self, case: Case) -> list[UnjudgedRun]:
        """On the device under test. Two devices round differently inside a formula too, where no input reaches."""
        return [run for runner in self._nudged_runners for run in run_unjudged(runner, [case], self._timeout)]

    @cached_property
    def _nudged_runners(self) -> list[Runner]:
        subject, runners = self._subject, list[Runner]()
        if isinstance(subject, Binding):
            apart = self._session.beside(self._session.found)
            for nudges in CONSTANT_NUDGES:
                changed = replace(subject, program=partial(_nudged, subject, nudges))
                with suppress(BuildFailed, Died):
                    runners.append(changed.prepare(apart, self._variant))
        return runners


def _nudged(binding: Binding, nudges: Sequence[int], variant: Variant) -> Program:
    return nudged_program(binding.own_program(variant), nudges)
