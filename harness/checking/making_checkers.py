"""Puts together the checkers of one variant: the subject's, and CPU OpenCV's as a second reference."""

from collections.abc import Sequence

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Runner, Subject
from clconform.harness.cases.case import describe_case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.checker import Checker, Observation
from clconform.harness.devices.output import Output
from clconform.harness.judge.describe import describe_fault
from clconform.harness.judge.judge import Judge
from clconform.harness.judge.judgement import Element
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.opencv.second_reference import CPURunner
from clconform.harness.opencv.target import OpenCVRunner
from clconform.harness.oracles.model import TALL_BAND_MEMORY, ModelOracle
from clconform.harness.plan.selection import find_allowances
from clconform.harness.plan.target import in_catalogue
from clconform.harness.references.choosing import Surroundings, oracle_for
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES
from clconform.reference.operation import Maths
from clconform.reports.formats.records import Fault

_OPENCV_TIME_LIMIT = 120


def subject_checker(
    session: DeviceSession,
    subject: Subject,
    variant: Variant,
    runner: Runner,
    allow: Sequence[str],
    run: Surroundings,
    suggest: bool = False,
) -> Checker:
    """With `suggest`, it notes the allowances that are not in force and would have helped."""
    oracle = oracle_for(session, subject, variant, runner, run)
    if subject.against is not None:  # allowances are departures from a model
        return Checker(runner, oracle, Judge(differences=oracle.has_tolerance), run.timeout)
    # OpenCV's own kernels get only those of their allowances that their release needs.
    release = runner.process.release if isinstance(runner, OpenCVRunner) else ""
    own = [
        each for each in find_allowances(subject.allow) if each.covers(variant.operation, variant.signature, release)
    ]
    in_force = [*find_allowances(allow), *own]
    relevant = [each for each in DOCUMENTED if each.covers(variant.operation, variant.signature)]
    granted = [each for each in relevant if each in in_force]
    if not in_catalogue(variant.operation.original or variant.operation):
        granted += [each for each in find_allowances([*allow, *subject.allow]) if each.suits_any_model]
    judge = Judge(granted, [each for each in relevant if suggest and each not in in_force])
    return Checker(runner, oracle, judge, run.timeout)


def opencv_checker(
    process: OpenCVProcess, variant: Variant, limits: Limits, maths: Maths, memory: int = TALL_BAND_MEMORY
) -> Checker:
    allowances = [each for each in CPU_ALLOWANCES if each.covers(variant.operation, variant.signature, process.release)]
    # These answers are read only once, so more memory would gain nothing.
    oracle = ModelOracle(maths.for_cpu_opencv(), memory=min(memory, TALL_BAND_MEMORY))
    judge = Judge(allowances, measure=False)
    return Checker(CPURunner(process, variant, limits), oracle, judge, _OPENCV_TIME_LIMIT)


def describe(observation: Observation, kind: Fault, who: str, checker: Checker, second: Checker | None = None) -> str:
    """The case and its first fault, with OpenCV's answer beside a wrong value."""
    case, expectation, judgement, output = observation
    outputs: dict[str, Output | None] = {who: output}
    if second and isinstance(judgement.faults[kind], Element) and kind is not Fault.MASKED_OFF:
        other = second.observe(case)
        answered = other.output and not other.output.declined and Fault.REFUSED not in other.judgement.faults
        outputs["OpenCV"] = other.output if answered else None
    oracle = checker.oracle.name if checker.oracle.has_reference or kind is not Fault.NEVER_WRITTEN else ""
    fault = describe_fault(case, expectation, kind, judgement.faults[kind], outputs, oracle)
    return f"{describe_case(case)}\n{fault}"
