"""Runs bundles of cases in a process that may crash or hang, blames the right case, and goes on with the rest."""

from collections.abc import Iterator, Sequence

from clconform.harness.checking.checker import Checker, Prepared, death_of
from clconform.harness.checking.circumstances import Resemblance
from clconform.harness.checking.score import SMALL_BYTES, Numbered, Score
from clconform.harness.devices.child import Died
from clconform.harness.devices.output import Output
from clconform.harness.devices.process import TooLarge
from clconform.reports.errors import CannotRun

Job = tuple[Numbered, Prepared]

# Each group of cases may spend this long on processes that die. A death is charged what it usually takes, and not
# what the clock says, so that the same cases run every time and a baseline can compare them.
_BUDGET_SECONDS = 8
_CRASH_SECONDS, _HANG_SECONDS, _BUILD_SECONDS = 0.25, 2, 0.5
_HOPELESS_SECONDS = 2  # the budget while no case at all has survived


def short_timeout(timeout: float) -> float:
    """The limit for a small case once a hang has been seen, since a full wait for each would take hours."""
    return min(timeout, max(timeout / 20, 0.3))


class Supervisor:
    def __init__(self, checker: Checker) -> None:
        self.checker, self.score = checker, Score()
        self.resemblance = Resemblance()
        self._survivors: list[Numbered] = []  # until there is a death, nothing need be learned from them
        self._spent = 0.0
        self._died = self._hung = self._survived = False

    def renew_budget(self) -> None:
        self._spent = 0 if self._survived else self._spent

    @property
    def gave_up(self) -> bool:
        return self._spent >= (_BUDGET_SECONDS if self._survived else _HOPELESS_SECONDS)

    def run(self, jobs: Sequence[Job], may_postpone: bool) -> list[Numbered]:
        """Returns the cases that were put off because they look like one that died."""
        if self._died or not jobs:
            return self._one_by_one(jobs, may_postpone)
        excused = self.checker.runner.process.tainted
        try:
            outputs = self.checker.runner.run([prepared.case for _, prepared in jobs], self.checker.timeout)
        except TooLarge:
            return self._one_by_one(jobs, may_postpone)
        except Died as death:
            return self._after_death(jobs, death, excused, may_postpone)
        for job, output in zip(jobs, outputs, strict=True):
            self._record(job, output)
        return []

    def likeliest_to_survive_first(self, cases: Sequence[Numbered]) -> Iterator[Numbered]:
        """Each death uses up some of the budget, and shows better which of the cases that remain to leave till last."""
        remaining, spent_when_sorted = list(cases), None
        while remaining:
            if spent_when_sorted != self._spent:
                remaining.sort(key=lambda each: self.resemblance.suspicion(each.recipe))
                spent_when_sorted = self._spent
            yield remaining.pop(0)

    def _after_death(self, jobs: Sequence[Job], death: Died, excused: bool, may_postpone: bool) -> list[Numbered]:
        if death.status == "timeout" and death.index is not None and not excused:
            self._blame(jobs[death.index][0], death)
            return self._one_by_one([*jobs[: death.index], *jobs[death.index + 1 :]], may_postpone)
        postponed = self._one_by_one(jobs, may_postpone)
        if not (self._died or excused or death.resources or self.score.unexplained):
            first, last = jobs[0][0], jobs[-1][0]
            note = f"while cases {first.number} to {last.number} ran in a row, but none of them brings it back alone"
            again = Died(death.status, f"{death.status} {note}: {death.detail}")
            self.score.unexplained = death_of(again), first.recipe
        return postponed

    def _one_by_one(self, jobs: Sequence[Job], may_postpone: bool) -> list[Numbered]:
        postponed = []
        for job in jobs:
            case = job[0]
            if self.gave_up:
                self.leave_out(case)
            elif may_postpone and self.resemblance.looks_bad(case.recipe):
                postponed.append(case)
            else:
                self._alone(job)
        return postponed

    def leave_out(self, case: Numbered) -> None:
        self.score.leave_out(case, "the time for going on past crashes and hangs ran out")

    def _alone(self, job: Job) -> None:
        (case, prepared), process = job, self.checker.runner.process
        hurried = self._hung and case.recipe.size < SMALL_BYTES
        # The first death is blamed on a case only if that kills a fresh process, since an earlier one may have done
        # the damage. Later ones are taken at their word, unless a stray write has been seen.
        trusted = not process.running or (self._died and not process.tainted)
        try:
            timeout = short_timeout(self.checker.timeout) if hurried else self.checker.timeout
            [output] = self.checker.runner.run([prepared.case], timeout)
        except TooLarge as error:
            self.score.leave_out(case, "the device cannot allocate them")
            if case.recipe.size < SMALL_BYTES:
                raise CannotRun(str(error)) from None
        except Died as death:
            if hurried and death.status == "timeout":
                self._charge(case, _HANG_SECONDS)
                self.score.leave_out(case, "they gave no quick answer after another case had hung")
            elif not trusted:
                self._alone(job)
            elif death.resources:
                self._out_of_memory(case, death)
            else:
                self._blame(case, death)
        else:
            self._record(job, output)

    def _out_of_memory(self, case: Numbered, death: Died) -> None:
        if case.recipe.size < SMALL_BYTES:
            raise CannotRun(f"a process keeps being killed, perhaps for lack of memory: {death.detail}")
        self.score.leave_out(case, "there was not enough memory for them")

    def _blame(self, case: Numbered, death: Died) -> None:
        self._hung |= death.status == "timeout"
        self._charge(case, {"crash": _CRASH_SECONDS, "timeout": _HANG_SECONDS / 2}.get(death.status, _BUILD_SECONDS))
        self.score.add(case, death_of(death))

    def _charge(self, case: Numbered, seconds: float) -> None:
        self._died, self._spent = True, self._spent + seconds
        self.resemblance.learn(case.recipe, bad=True)
        while self._survivors:
            self.resemblance.learn(self._survivors.pop().recipe, bad=False)

    def _record(self, job: Job, output: Output) -> None:
        case, prepared = job
        if output.declined:
            self.score.decline(case, output.declined)
            return
        self._survived = True
        if self._died:
            self.resemblance.learn(case.recipe, bad=False)
        elif len(self._survivors) < 1000:
            self._survivors.append(case)
        self.score.add(case, self.checker.verdict(prepared, output))
