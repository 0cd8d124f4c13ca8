"""Takes cases through a runner, an oracle and the judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clconform.harness.bindings.subject import Runner, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.devices.child import Died
from clconform.harness.devices.output import Output
from clconform.harness.host.runner import HostRunner
from clconform.harness.judge.judge import Judge
from clconform.harness.judge.judgement import STRAY_WRITES, Judgement
from clconform.harness.oracles.expectation import Expectation, Oracle, poisoned
from clconform.reports.formats.records import Fault

_QUICK_JUDGE = Judge(measure=False, diagnose=False)
_MOST_KEPT = 2**21  # bytes


class Prepared(NamedTuple):
    case: Case  # with values in its destinations that the oracle rejects
    expectation: Expectation


class Observation(NamedTuple):
    """One run of one case."""

    case: Case
    expectation: Expectation
    judgement: Judgement
    output: Output | None  # a copy, which later runs leave alone; None if the process died


@dataclass(frozen=True)
class Checker:
    runner: Runner
    oracle: Oracle
    judge: Judge
    timeout: float

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None) -> str:
        """Why the user's host function or the oracle cannot afford a case, if one cannot."""
        own = self.runner.refusal(recipe, ran_before) if isinstance(self.runner, HostRunner) else ""
        return own or self.oracle.refusal(recipe, memory, ran_before)

    def prepare(self, cases: Sequence[Case]) -> list[Prepared]:
        expectations = self.oracle.expect(cases)
        return [Prepared(poisoned(case, each), each) for case, each in zip(cases, expectations, strict=True)]

    def verdict(self, prepared: Prepared, output: Output) -> Judgement:
        if output.unsupported:
            raise Unsupported(output.unsupported)
        narrower = prepared.expectation.narrower
        contents = _contents(prepared.case, output)
        # CPU OpenCV mostly gives the very bytes that the subject gave, and its errors are not measured.
        if contents and not self.judge.measure and contents == (narrower or prepared.expectation).passed:
            return Judgement()
        if narrower and not (judgement := _QUICK_JUDGE(prepared.case, narrower, output)).faults:
            return judgement
        judgement = self.judge(*prepared, output)
        if not (judgement.faults or judgement.notes):
            prepared.expectation.passed = contents
        if prepared.expectation.instead and judgement.faults:  # it ran for the sake of that fault, not of its values
            judgement.elements = judgement.unchecked = 0
        if judgement.faults and not STRAY_WRITES.isdisjoint(judgement.faults):
            self.runner.process.tainted = True
        return judgement

    def observe(self, case: Case, timeout: float | None = None) -> Observation:
        [prepared] = self.prepare([case])
        try:
            [output] = self.runner.run([prepared.case], timeout or self.timeout)
        except Died as death:
            return Observation(*prepared, death_of(death), None)
        if output.declined:
            return Observation(*prepared, Judgement(), output)
        return Observation(*prepared, self.verdict(prepared, output), Output([each.copy() for each in output.buffers]))


def _contents(case: Case, output: Output) -> bytes | None:
    """All that the judge would see of a run, if that is little enough to keep."""
    if output.overrun or output.diagnostics or case.size > _MOST_KEPT:
        return None
    return b"".join([buffer.data for buffer in output.buffers])


def death_of(death: Died) -> Judgement:
    return Judgement({Fault(death.status): death.detail})
