"""Turns a probe's failing case into a finding: how the built-in fails, and a reproducer that has been run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from clconform.harness.devices.invocation import Invocation
from clconform.harness.judge.judgement import DEATHS
from clconform.harness.probes import programs, wording
from clconform.harness.probes.judging import Outcome, judged_by
from clconform.harness.probes.probe import Probe, ProbeCase, Setting
from clconform.harness.probes.reproducing import reproduce, saved_probe
from clconform.harness.probes.runner import ProbeRunner
from clconform.reference.builtins.c_types import FLOATS
from clconform.reference.builtins.rows import Aspect
from clconform.reference.depths import C_TYPES
from clconform.reports.formats.records import Culprit, Failure, Fault, Way
from clconform.reports.formats.saved_case import SavedProbe
from clconform.reports.gate.causes import title_of

_REPEATS = 2
_ALL_FLOATS = frozenset(C_TYPES[name] for name in FLOATS)


def _culprit(probe: Probe, way: Way, symptom: str, aspect: Aspect | None = None) -> Culprit:
    builtin = probe.builtin
    form, needs = (aspect.form, list(aspect.needs)) if aspect else (probe.form, [])
    return Culprit(op=builtin.op, name=builtin.title, type=probe.type, form=form, needs=needs, way=way, symptom=symptom)


def only_flushes(probe: Probe, outcomes: Sequence[Outcome], setting: Setting) -> bool:
    """Whether every result would be right on a device that says that it flushes denormals."""
    if not any(buffer.values.dtype in _ALL_FLOATS - setting.claims.flushes for buffer in outcomes[0].case.buffers):
        return False
    lenient = probe.cases(setting._replace(claims=replace(setting.claims, flushes=_ALL_FLOATS)))
    return not any(
        set(outcome.faults) - {Fault.WRONG_VALUE} or judged_by(outcome, case).faults
        for outcome, case in zip(outcomes, lenient, strict=False)
    )


class ProbeFinding:
    """Making one runs a few more cases in the same program. Only `reproducer` builds another."""

    def __init__(self, probe: Probe, runner: ProbeRunner, outcome: Outcome, setting: Setting, flushes: bool = False):
        self.probe, self._runner, self.outcome = probe, runner, outcome
        self.steady = outcome.kind in DEATHS or all(runner.run(outcome.case).faults for _ in range(_REPEATS))
        self._plain: ProbeCase | None = None
        way: Way = "value" if outcome.kind is Fault.WRONG_VALUE else "death" if outcome.kind in DEATHS else "access"
        if way == "value" and (place := outcome.shown):
            self._plain = probe.without_neighbours(outcome.case, place, setting)
            whole_group = self._plain and self._plain.of_items(np.zeros(outcome.case.group_size, int))
            if flushes:
                way = "denormals"
            elif (
                self.steady
                and whole_group
                and not runner.run(replace(whole_group, group_size=whole_group.items)).faults
            ):
                way, self._plain = "neighbours", None
            elif outcome.tolerance and not outcome.worst and not outcome.aspect:
                way = "edge"
        self.culprit = _culprit(probe, way, wording.symptom(probe, outcome), outcome.aspect)
        self.culprit.error = outcome.error if outcome.worst else 0

    def blame_the_batch(self) -> None:
        self.culprit.way, self.culprit.marks = "batch", []

    def _text(self, outcome: Outcome, needs: str = "") -> list[str]:
        neighbours = "it is right when every lane holds the same operands" if self.culprit.way == "neighbours" else ""
        unsteady = "" if self.steady else "it does not fail every time"
        return [*wording.details(self.probe, outcome), *filter(None, (neighbours, needs, unsteady))]

    def failure(self, kinds: list[str], with_reproducer: bool) -> tuple[Failure, SavedProbe | None]:
        failure = Failure(kinds=kinds, cause=title_of([self.culprit]), message="", culprit=self.culprit)
        text, saved = self._text(self.outcome), None
        if with_reproducer:
            found = None if self.culprit.way == "batch" else reproduce(self._runner, self.outcome, self._plain)
            runner, outcome, needs = found or (self._runner, self.outcome, "it shows only beside other probes")
            failure.shrunk, text = found is not None, self._text(outcome, needs)
            failure.survived_alone = found is not None if self._runner.program.kernels else None
            symptom = wording.symptom(self.probe, outcome)
            heading = title_of([_culprit(self.probe, self.culprit.way, symptom, outcome.aspect)])
            guarded = outcome.kind in (Fault.INVALID_ACCESS, Fault.CRASH) and runner.session.opencl.works_in_place
            saved = saved_probe(runner.invocation(outcome.case), outcome, [heading, *text], guarded)
        failure.message = "\n".join(text)
        return failure, saved


def build_failure(
    probe: Probe, kind: Fault, log: str, wants_reproducer: Callable[[Culprit], bool]
) -> tuple[Failure, SavedProbe | None]:
    culprit = _culprit(probe, "build", "it does not build" if kind is Fault.BUILD_ERROR else f"{kind} in the compiler")
    failure = Failure(kinds=[kind.value], cause=title_of([culprit]), message=log[:4000], culprit=culprit, shrunk=True)
    text = [failure.cause, f'rule: the device must have it (OpenCL C specification, "{probe.builtin.section}")']
    program = Invocation(programs.alone(probe.kernel()), [], [])
    return failure, saved_probe(program, None, text) if wants_reproducer(culprit) else None
