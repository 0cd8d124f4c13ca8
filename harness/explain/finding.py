"""Turns a failing score into a finding: its cause, its smallest case, and the evidence that is saved."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from clconform.harness.checking.assignment import Assignment
from clconform.harness.checking.checker import Checker
from clconform.harness.checking.making_checkers import describe
from clconform.harness.checking.score import Score
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.explain.attribution import NOT_SEARCHED, broken_builtin, worth_searching
from clconform.harness.explain.cause import helpful_allowances, likely_cause
from clconform.harness.explain.counterexample import Counterexample, again, confirm, shrunk, unrepeated
from clconform.harness.explain.new_faults import Suspects
from clconform.harness.explain.picturing import error_pattern, fault_at
from clconform.harness.explain.saving import with_case
from clconform.harness.judge.judgement import DEATHS
from clconform.harness.oracles.expectation import Cause
from clconform.reports.formats.records import FAILING, Failure, Fault, Result, Status
from clconform.reports.gate.causes import DENORMALS
from clconform.reports.gate.entries import Entry

_SHRUNK_PER_CAUSE = 3


def all_suspects(score: Score, result: Result | None = None, entry: Entry | None = None) -> Suspects:
    return Suspects({kind: score.suspects[kind] for kind in score.kinds})


def _counterexample(checker: Checker, score: Score, suspects: Suspects) -> Counterexample:
    if suspects.by_kind:
        return confirm(checker, suspects.by_kind, score.total.faults)
    assert score.unexplained
    return unrepeated(checker, score.unexplained[1], score.unexplained[0], steady=False)


def _status(kind: str) -> Status:
    return next((status for status in FAILING if status == kind), "fail")


def explain(
    assignment: Assignment,
    result: Result,
    score: Score,
    checker: Checker,
    second: Checker | None,
    choose: Callable[[Score, Result, Entry | None], Suspects] = all_suspects,
) -> Result:
    """Fills in the result's status and failure. `choose` says which cases show what is new about it."""
    kinds = score.kinds or (score.unexplained[0].kinds if score.unexplained else [])
    if not DEATHS.isdisjoint(kinds):
        assignment.session.require_usable()
    failure = result.failure = Failure(
        kinds=[kind.value for kind in kinds],
        cause="",
        message="",
        failed_cases=score.failed,
        wrong_elements=int(score.total.wrong),
        allow=helpful_allowances(score),
    )
    result.status = _status(kinds[0])
    suspects = choose(score, result, assignment.entry)
    example = _counterexample(checker, score, suspects)
    result.status = _status(example.kind) if example.steady else "flaky"
    shown = next(iter(suspects.by_kind), example.kind)
    failure.cause = likely_cause(score, assignment.test.variant.operation, shown, example.steady)
    cause = _cause(checker, example)
    failure.cause = cause.title if cause else failure.cause

    # Where other cases show a known fault, the broadest may be one of those.
    larger = example.recipe if suspects.known else score.broadest.get(example.kind)
    rank, share = assignment.rank(result), 1 if example.kind in DEATHS else _SHRUNK_PER_CAUSE
    if example.steady and rank <= share and not assignment.is_known(result):
        example = replace(example, shrunk=True) if suspects.shrunk else shrunk(checker, example, suspects.known)
        if checker.runner.batched:
            with suppress(BuildFailed, Died):
                alone, _ = assignment.checkers(alone=True)
                recurrence = again(alone, example)
                failure.survived_alone = recurrence is not None
                checker, example = (alone, recurrence) if recurrence else (checker, example)
    heading = "smallest failing case:" if example.shrunk else "a failing case:"
    failure.shrunk = example.shrunk
    failure.message = f"{heading}\n{describe(example.observation, example.kind, 'device', checker, second)}"
    if cause := cause and (_cause(checker, example) if example.shrunk else cause):
        failure.cause, failure.message = cause.title, f"{failure.message}\n{cause.detail}"
    if Fault.WRONG_VALUE in kinds and checker.oracle.has_tolerance:
        _add_differences(failure, score)
    probed = None
    # Our own kernels are known to be right, so only their failures can be laid on a built-in.
    if assignment.origin.target == "builtin" and failure.cause != DENORMALS:
        if worth_searching(assignment, rank):
            probed = broken_builtin(assignment, checker, example)
        else:
            failure.message += f"\n{NOT_SEARCHED}"
    if probed and probed.culprit:
        failure.cause, failure.culprit = probed.cause, structs.replace(probed.culprit)
        culprit = f"{probed.culprit.name} on {probed.culprit.type}"
        failure.message += f"\nthe kernel calls {culprit}, which fails by itself too:\n{probed.message}"
        rank = assignment.rank(result)
    if assignment.keeps_evidence(rank):
        invocation = checker.runner.invocation(example.observation.case)
        failure.case = with_case(assignment.blank_case(), example.observation, invocation)
        failure.case.probe = probed.case.probe if probed and probed.case else None
        failure.fault_at = fault_at(example.observation, example.kind)
        if example.shrunk and larger:
            failure.pattern = error_pattern(checker, example, larger, assignment.blank_case())
    return result


def _cause(checker: Checker, example: Counterexample) -> Cause | None:
    return checker.oracle.cause(example.observation.case) if example.kind is Fault.WRONG_VALUE else None


def _add_differences(failure: Failure, score: Score) -> None:
    differences = score.total.differences
    failure.least_tolerance = differences.least_tolerances() if score.kinds == [Fault.WRONG_VALUE] else {}
    options = " or ".join(f"--{name} {size:.15g}" for name, size in failure.least_tolerance.items())
    size, where = differences.worst
    advice = f"least tolerance that would pass these cases: {options}" if options else "no tolerance would pass"
    failure.message += f"\nworst difference: {size:.6g}, in {where}\n{advice}"


def describe_conflict(opencv: Supervisor, version: str, seen: Counter[object]) -> str:
    """CPU OpenCV disagreed with the model. The first few such cases of each operation are shrunk."""
    checker = opencv.checker
    example = _counterexample(checker, opencv.score, all_suspects(opencv.score))
    key = "conflict", example.recipe.variant.operation.name
    seen[key] += 1
    if example.steady and seen[key] <= (1 if example.kind in DEATHS else _SHRUNK_PER_CAUSE):
        example = shrunk(checker, example)
    what = "died" if example.kind in DEATHS else f"{version}: {example.kind}"
    return f"CPU OpenCV {what}\n{describe(example.observation, example.kind, 'OpenCV', checker)}"
