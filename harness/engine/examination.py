"""Takes one test on one device all the way to its result."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from clconform.harness.cases.case import Limits
from clconform.harness.cases.coverage import Coverage, cases
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.engine.cause import DOES_NOT_BUILD, likely_cause
from clconform.harness.engine.gaps import untested
from clconform.harness.engine.judge import DEATHS, STRAY, WRONG_VALUE, Judge
from clconform.harness.engine.plan import Test
from clconform.harness.engine.reference import Reference
from clconform.harness.engine.selection import find_allowances
from clconform.harness.engine.settings import Settings
from clconform.harness.engine.station import Station
from clconform.harness.engine.trial import Trial, Unsupported
from clconform.harness.engine.witness import Witness
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.runners import Runner, source_for
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reports.errors import CannotRun
from clconform.reports.records import FAILING, FORMAT_VERSION, Failure, KernelCall, Packed, Result, SavedCase

_SHRUNK_PER_CAUSE = 3
_SAVED_PER_CAUSE = 30


def judge_for(test: Test, allow: list[str], suggest: bool) -> Judge:
    variant = test.variant
    in_force = find_allowances([*allow, *test.subject.allow])
    relevant = [each for each in DOCUMENTED if each.covers(variant.operation, variant.signature)]
    return Judge([a for a in relevant if a in in_force], [a for a in relevant if suggest and a not in in_force])


@dataclass
class Examination:
    settings: Settings
    station: Station
    opencv: OpenCVProcess
    test: Test
    origin: str  # the --target that replays it
    known: Callable[[Result], bool]  # known failures are not shrunk
    causes: Counter[tuple[str, str, bool]]  # failures so far in this worker

    def __post_init__(self) -> None:
        test = self.test
        operation, label = test.variant.operation, test.variant.signature.label
        self.result = Result(
            id=test.id,
            status="pass",
            cases=0,
            op=operation.name,
            family=operation.family,
            type=label,
            worst_error=0,
        )

    def run(self) -> Result:
        result = self.result
        try:
            runner, limits, result.build = self.station.runner(self.test)
            self._run_cases(runner, limits)
        except Unsupported as reason:
            result.status, result.reason = "unsupported", str(reason)
        except (BuildFailed, Died) as error:
            self._compiler_failed(error)
        return result

    def _trial(self, runner: Runner, limits: Limits, coverage: Coverage) -> Trial:
        test, settings, device = self.test, self.settings, self.station.device
        judge = judge_for(test, settings.allow, suggest=self.origin != "builtin")
        trial = Trial(runner, Reference(self.opencv, test.variant), judge, self.station.traits, settings.timeout)
        # A case exists four times over: here, in two processes' shared memory, and on the device.
        largest = min(settings.memory_limit * 2**20 // 4, device.max_allocation, device.memory // 2)
        trial.run(cases(test.variant, limits, coverage, settings.seed, test.examples, largest))
        return trial

    def _run_cases(self, runner: Runner, limits: Limits) -> None:
        result, device = self.result, self.station.device
        coverage = self.test.coverage & (Coverage.SMALL if device.kind == "simulator" else ~Coverage(0))
        damaged_earlier = runner.process.tainted
        trial = self._trial(runner, limits, coverage)
        if damaged_earlier and trial.kinds and STRAY.isdisjoint(trial.kinds):
            runner.process.close()  # an earlier test's stray write may be to blame
            trial = self._trial(runner, limits, coverage)
        total = trial.total
        result.cases, result.digest = trial.ran, f"{trial.digest:08x}"
        result.elements, result.unchecked, result.deviations = map(
            int, (total.elements, total.unchecked, total.deviations)
        )
        result.worst_error, result.allowed_error = total.worst
        result.allowances, result.reference_allowances = (
            total.noted("allowed"),
            dict(trial.reference.allowances),
        )
        result.conflict = trial.reference.conflict
        result.untested = untested(self.test.variant, limits, device, trial.skipped)
        if trial.kinds or trial.sequence:
            self._explain(trial, limits)
        elif not trial.ran:
            result.reason = max(trial.skipped, key=lambda reason: trial.skipped[reason], default="no case ran")
            result.status = "not-offloaded" if "on the CPU" in result.reason else "unsupported"
        if not trial.kinds and damaged_earlier:
            runner.process.close()

    def _explain(self, trial: Trial, limits: Limits) -> None:
        result, total = self.result, trial.total
        if any(kind in DEATHS for kind in trial.kinds):
            self.station.require_usable()
        witness = Witness.find(trial)
        died = next((status for status in FAILING if status == witness.kind), None)
        result.status = (died or "fail") if witness.steady else "flaky"
        excusable = total.noted("excusable")
        failure = result.failure = Failure(
            kinds=trial.kinds or ["crash"],
            cause="",
            message="",
            failed_cases=trial.failed_mask.bit_count(),
            failed_mask=f"{trial.failed_mask:x}",
            wrong_elements=int(total.wrong),
            allow=list(excusable) if trial.kinds == [WRONG_VALUE] and sum(excusable.values()) == total.wrong else [],
        )
        failure.cause = likely_cause(trial, result, witness.steady)
        rank = self._rank(failure.cause)
        if witness.steady and rank <= (1 if witness.kind in DEATHS else _SHRUNK_PER_CAUSE) and not self.known(result):
            witness.shrink(limits)
            if result.build.startswith("batch"):
                with suppress(BuildFailed, Died):
                    failure.survived_alone = witness.recurs(self.station.alone(self.test), witness.case)
        failure.shrunk, failure.message = witness.shrunk, witness.describe()
        if rank <= _SAVED_PER_CAUSE:
            failure.case = witness.fill(self._blank_case())

    def _rank(self, cause: str) -> int:
        """1 for the first new failure with this cause. Known failures must not use up the new ones' share."""
        key = self.station.device.folder, cause, self.known(self.result)
        self.causes[key] += 1
        return self.causes[key]

    def _compiler_failed(self, error: BuildFailed | Died) -> None:
        if isinstance(error, Died) and error.resources:
            raise CannotRun(f"the compiler ran out of memory in {self.test.id}: {error.detail}")
        self.station.require_usable()
        result = self.result
        result.status, result.build = error.status if isinstance(error, Died) else "build-error", "alone"
        cause = DOES_NOT_BUILD if isinstance(error, BuildFailed) else f"{error.status} in the compiler"
        result.failure = Failure(kinds=[result.status.replace("-", " ")], cause=cause, message=str(error)[:4000])
        if self._rank(cause) <= _SAVED_PER_CAUSE:
            source = source_for(self.station.own_program(self.test), self.station.device)
            result.failure.case = self._blank_case()
            result.failure.case.kernel = KernelCall(
                source=Packed.of(source.text.encode()), options=list(source.options), launches=[]
            )

    def _blank_case(self) -> SavedCase:
        result = self.result
        return SavedCase(
            format="clconform-case",
            version=FORMAT_VERSION,
            id=result.id,
            op=result.op,
            type=result.type,
            target=self.origin,
            params={},
            buffers=[],
            sources=[],
            destinations=[],
            kernel_file=self.settings.kernel_file,
            allow=sorted({*self.settings.allow, *self.test.subject.allow}),
        )
