"""Takes one test on one device from its cases to its result."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.kernel_runner import source_for
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.cases.coverage import Coverage, drawn_cases, fixed_cases
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.users_inputs import users_cases
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.assignment import Assignment
from clconform.harness.checking.checker import Checker, death_of
from clconform.harness.checking.run_cases import run_cases
from clconform.harness.checking.score import Score
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.devices.stored_launches import stored_invocation
from clconform.harness.explain.cause import DOES_NOT_BUILD
from clconform.harness.explain.finding import describe_conflict, explain
from clconform.harness.explain.new_faults import suspects_to_show
from clconform.harness.judge.judgement import STRAY_WRITES
from clconform.harness.run.untested import untested
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import ErrorUnit, Failure, Fault, Result
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES

Groups = list[Callable[[], Iterator[Recipe]]]
_FLOAT_UNITS: dict[str, ErrorUnit] = {"16F": "half", "32F": "float", "64F": "double"}


def run_test(assignment: Assignment) -> Result:
    try:
        return _run(assignment)
    except Unsupported as reason:
        result = assignment.blank_result()
        result.status, result.reason = "unsupported", str(reason)
        return result
    except (BuildFailed, Died) as error:
        return _compiler_failed(assignment, error)


def case_groups(assignment: Assignment, checker: Checker) -> Groups:
    """The fixed cases and the user's own, and then the drawn ones."""
    test, device, limits = assignment.test, assignment.session.device, checker.runner.limits
    coverage = test.coverage & Coverage.SMALL if device.kind == "simulator" else test.coverage
    largest = min(assignment.room.worker // 4, device.max_allocation, device.memory // 2)
    room = min(assignment.room.case, MAX_BUFFER_BYTES)
    users = partial(users_cases, test.variant, limits, room, simulated=device.kind == "simulator")
    return [
        lambda: chain(fixed_cases(test.variant, limits, coverage, largest), users()),
        partial(drawn_cases, test.variant, limits, assignment.settings.seed, test.examples),
    ]


def _run(assignment: Assignment) -> Result:
    checker, second_checker = assignment.checkers()
    process, groups = checker.runner.process, case_groups(assignment, checker)
    damaged_earlier = process.tainted
    subject, second = Supervisor(checker), Supervisor(second_checker) if second_checker else None
    known = (assignment.entry.fixed, assignment.entry.drawn) if assignment.entry else (None, None)
    fixed, drawn = (
        run_cases(group(), subject, second, assignment.room, before).record()
        for group, before in zip(groups, known, strict=True)
    )
    score = subject.score
    if damaged_earlier and STRAY_WRITES.isdisjoint(score.kinds):
        process.discard()
        if score.kinds or checker.oracle.death:  # an earlier test's stray write may be to blame
            return _run(assignment)
    if checker.oracle.death and not (score.kinds or score.unexplained):  # no case brought it back
        score.unexplained = death_of(checker.oracle.death), next(chain.from_iterable(group() for group in groups))

    result = counted(assignment, checker, score, second.score if second else None)
    result.digest = fixed.digest + drawn.digest
    if second and (second.score.kinds or second.score.unexplained):
        result.conflict = describe_conflict(second, assignment.opencv.version, assignment.seen)
    if score.kinds or score.unexplained:
        result.fixed, result.drawn = fixed, drawn
        again = [group() for group in groups]
        return explain(assignment, result, score, checker, second_checker, partial(suspects_to_show, groups=again))
    if not score.ran:
        declined = score.declined.most_common(1)
        result.status, result.reason = declined[0][0][:2] if declined else ("unsupported", "no case ran")
    elif score.total.unchecked == score.total.elements:
        raise CannotRun(f"the model of {assignment.test.id} accepts any value for every element, so nothing was tested")
    elif fixed.declined:
        result.fixed = fixed
    checker.oracle.require_telling()
    return result


def counted(assignment: Assignment, checker: Checker, score: Score, second: Score | None) -> Result:
    """A passing result with the score's figures."""
    result, total = assignment.blank_result(), score.total
    result.build, result.cases, result.cases_not_run = checker.runner.build, score.ran, score.not_run.total()
    result.elements, result.unchecked, result.deviations = map(int, (total.elements, total.unchecked, total.deviations))
    result.worst_error, result.allowed_error = total.worst
    if result.worst_error or score.failed:
        result.error_unit = _error_unit(assignment.test.variant)
    result.allowances = total.noted("allowed")
    result.reference_allowances = second.excused if second else {}
    if score.ran:
        result.comparison, result.notes = checker.oracle.comparison(), checker.oracle.notes()
        result.no_reference = not checker.oracle.has_reference
    result.untested = untested(assignment.test.variant, checker.runner.limits, assignment.session.device, score)
    return result


def _error_unit(variant: Variant) -> ErrorUnit:
    units = {_FLOAT_UNITS.get(pixel.depth, "integer") for pixel in variant.signature.destinations}
    return units.pop() if len(units) == 1 else ""


def _compiler_failed(assignment: Assignment, error: BuildFailed | Died) -> Result:
    test, session, result = assignment.test, assignment.session, assignment.blank_result()
    if isinstance(error, Died) and error.resources:
        raise CannotRun(f"the compiler was killed in {test.id}, perhaps for lack of memory: {error.detail}")
    session.require_usable()
    result.status, result.build = error.status if isinstance(error, Died) else "build-error", "alone"
    cause = DOES_NOT_BUILD if isinstance(error, BuildFailed) else f"{error.status} in the compiler"
    result.failure = Failure(kinds=[Fault(result.status).value], cause=cause, message=str(error)[:4000])
    if assignment.keeps_evidence(assignment.rank(result)) and isinstance(test.subject, Binding):
        result.failure.case = assignment.blank_case()
        result.failure.case.kernel = stored_invocation(
            source_for(test.subject.own_program(test.variant), session.device)
        )
    return result
