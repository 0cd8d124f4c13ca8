"""Takes one probe on one device from its cases to its result."""

import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.checking.score import GroupScore
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.judge.judgement import DEATHS
from clconform.harness.plan.settings import Settings
from clconform.harness.probes import programs, wording
from clconform.harness.probes.claims import claims_of
from clconform.harness.probes.expressions import ExpressionProbe
from clconform.harness.probes.findings import ProbeFinding, build_failure, only_flushes
from clconform.harness.probes.judging import Outcome
from clconform.harness.probes.probe import Probe, Setting
from clconform.harness.probes.runner import ProbeRunner, runner_for
from clconform.reference.builtins.c_types import FLOATS, element_of
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import FAILING, CaseGroup, Culprit, ErrorUnit, Failure, Fault, Result
from clconform.reports.formats.saved_case import CASE_VERSION, SavedCase, SavedProbe

_REPRODUCERS_PER_CAUSE = 2
_UNITS: dict[str, ErrorUnit] = {"half": "half", "float": "float", "double": "double"}


@dataclass(frozen=True)
class Prober:
    """Runs probes on one device, for one worker."""

    session: DeviceSession
    settings: Settings
    seen: Counter[object]  # the worker's failures so far, since only the first few of a cause get a reproducer

    def setting(self, runner: ProbeRunner) -> Setting:
        few = self.session.device.kind == "simulator"
        dense = self.settings.profile == "qualify" and not few
        return Setting(claims_of(self.session.found), self.settings.seed, few, dense, runner.largest_group)

    def run(self, probe: Probe, batch: Sequence[Probe] = ()) -> Result:
        builtin = probe.builtin
        result = Result(
            id=probe.id, status="pass", cases=0, op=builtin.op, family=builtin.family, type=probe.type, worst_error=0
        )
        # Once a batch has been seen to be miscompiled, each of its other probes gets a program of its own.
        miscompiled = self.session.device.folder, batch[0].id if batch else ""
        try:
            runner = runner_for(self.session, probe, () if self.seen[miscompiled] else batch, self.settings.timeout)
            self._run(probe, runner, result)
            if result.failure and result.failure.culprit and result.failure.culprit.way == "batch":
                self.seen[miscompiled] += 1
        except Unsupported as reason:
            result.status, result.reason, result.cases = "unsupported", str(reason), 0
        except (BuildFailed, Died) as error:
            if isinstance(error, Died) and error.resources:
                raise CannotRun(f"the compiler was killed in {probe.id}, perhaps for lack of memory") from None
            self.session.require_usable()
            result.status, result.build = error.status if isinstance(error, Died) else "build-error", "alone"
            _attach(result, *build_failure(probe, Fault(result.status), str(error), self._is_among_first))
        return result

    def aside(self, probe: Probe, batch: Sequence[Probe] = ()) -> Result:
        """For a probe that is not one of the run's tests. It gets a reproducer, and uses up none of theirs."""
        return replace(self, seen=Counter()).run(probe, batch)

    def remembered_failure(self, probe: Probe) -> Failure | None:
        """With its reproducer. One broken built-in may be asked about for hundreds of image tests."""
        known = self.session.kept(_no_failures_yet)
        if probe.id not in known or (known[probe.id] is None and isinstance(probe, ExpressionProbe)):
            known[probe.id] = self.aside(probe).failure
        return known[probe.id]

    def failing_among(self, probes: Sequence[Probe]) -> list[Probe]:
        """Each runs once in a session. They may differ in all but their built-in."""
        known = self.session.kept(_no_verdicts_yet)
        for shares_entry in (True, False):
            batch = [probe for probe in probes if probe.id not in known and probe.shares_entry == shares_entry]
            known |= {probe.id: bool(self.aside(probe, batch).failure) for probe in batch}
        return [probe for probe in probes if known[probe.id]]

    def _run(self, probe: Probe, runner: ProbeRunner, result: Result) -> None:
        setting = self.setting(runner)
        outcomes = list(runner.run_all(probe.cases(setting)))
        _count(result, outcomes)
        result.build = runner.build
        if not (failing := [each for each in outcomes if each.faults]):
            return
        kinds = [kind for kind in Fault if any(kind in each.faults for each in failing)]
        if not DEATHS.isdisjoint(kinds):
            self.session.opencl.require_usable()
        gravest = [each for each in failing if each.kind is kinds[0]]
        gravest = [each for each in gravest if each.case.aspect == gravest[0].case.aspect]
        shown = max(gravest, key=lambda each: each.error if each.worst else 0)
        finding = ProbeFinding(probe, runner, shown, setting, only_flushes(probe, outcomes, setting))
        finding.culprit.marks = wording.marks(probe, gravest[0])
        if finding.steady and runner.program.shared and not self._fails_by_itself(probe, runner, shown):
            finding.blame_the_batch()
        result.status = next((each for each in FAILING if each == kinds[0]), "fail") if finding.steady else "flaky"
        result.fixed, result.drawn = (_group([e for e in outcomes if e.case.drawn == drawn]) for drawn in (False, True))
        result.digest = result.fixed.digest + result.drawn.digest
        with_reproducer = self._is_among_first(finding.culprit)
        failure, saved = finding.failure([kind.value for kind in kinds], with_reproducer)
        failure.failed_cases, failure.wrong_elements = len(failing), sum(each.wrong_count for each in failing)
        _attach(result, failure, saved)

    def _fails_by_itself(self, probe: Probe, runner: ProbeRunner, outcome: Outcome) -> bool:
        """A driver may miscompile the kernel that a batch shares. One failure of a built-in that needs no batch
        stands for its others in the same batch, since each check costs a build."""
        key = self.session.device.folder, probe.builtin.op, hash(runner.program.source)
        if not self.seen[key]:
            sources = programs.alone(runner.kernel), programs.alone_out_of_line(runner.kernel)
            with suppress(BuildFailed):
                if not any(runner.with_source(each).run(outcome.case).faults for each in sources):
                    return False
        self.seen[key] += 1
        return True

    def _is_among_first(self, culprit: Culprit) -> bool:
        key = self.session.device.folder, "" if culprit.way == "batch" else culprit.op, culprit.way
        needs = frozenset(culprit.needs)
        self.seen[key, culprit.type, needs] += 1
        plainer = (frozenset(some) for count in range(len(needs)) for some in combinations(needs, count))
        if any(self.seen[key, culprit.type, each] for each in plainer):
            return False  # it will be listed under that failure
        self.seen[key, needs] += 1
        return self.seen[key, needs] <= (
            1 if culprit.way in ("death", "denormals", "batch") else _REPRODUCERS_PER_CAUSE
        )


def _no_failures_yet(session: DeviceSession) -> dict[str, Failure | None]:
    return {}


def _no_verdicts_yet(session: DeviceSession) -> dict[str, bool]:
    return {}


def _attach(result: Result, failure: Failure, saved: SavedProbe | None) -> None:
    result.failure = failure
    if saved is None:
        return
    failure.case = SavedCase(
        format="clconform-case",
        version=CASE_VERSION,
        id=result.id,
        op=result.op,
        type=result.type,
        target="builtin",
        params={},
        buffers=[],
        sources=[],
        destinations=[],
        probe=saved,
    )


def _count(result: Result, outcomes: Sequence[Outcome]) -> None:
    result.cases = len(outcomes)
    for each in outcomes:
        result.elements += each.elements
        result.unchecked += each.unchecked
        result.deviations += each.deviations
    worst = max(outcomes, key=lambda each: each.error)
    if tolerance := worst.tolerance:
        result.worst_error, result.allowed_error = float(f"{worst.error:.4g}"), tolerance.allowed or 0
        result.no_bound = tolerance.allowed is None
        elements = (element_of(each.values.dtype) for each in worst.case.buffers if each.answer)
        result.error_unit = _UNITS[next(each for each in elements if each in FLOATS)] if tolerance.in_ulps else "bound"


def _group(outcomes: Sequence[Outcome]) -> CaseGroup:
    group = GroupScore(count=len(outcomes))
    for number, each in enumerate(outcomes):
        for buffer in each.case.buffers:
            # A result's first contents come from its answer, whose last bit may vary with the C library.
            group.digest = zlib.crc32(b"" if buffer.answer else buffer.values.tobytes(), group.digest)
        for kind in each.faults:
            group.failing[kind] = group.failing.get(kind, 0) | 1 << number
        group.wrong, group.error = group.wrong + each.wrong_count, max(group.error, float(f"{each.error:.4g}"))
    return group.record()
