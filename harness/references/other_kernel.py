"""The oracle that asks another kernel. Whatever goes wrong in that kernel is no finding against the subject."""

from collections.abc import Sequence
from dataclasses import replace
from math import lcm

import numpy as np

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Subject, Unsupported
from clconform.harness.cases.arranging import FILL, plainly_stored
from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Case, describe_case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.oracles.expectation import Expectation
from clconform.harness.oracles.reference import Reference
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.references.unjudged import UnjudgedRun, refusal_by_size, run_unjudged, selected
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Device

_OTHER_FILL = 0x3C
_ALWAYS_TWICE = 2**20  # bytes in a case
_SIMULATED_PIXELS = 2**12


class KernelOracle(Reference):
    """It gives that kernel the plainest layout, so that an addressing fault which both kernels have still shows."""

    def __init__(
        self,
        kernel: Subject,
        session: DeviceSession,
        variant: Variant,
        maths: Maths,
        tolerance: Tolerance | None,
        timeout: float,
        subjects_device: Device,
    ) -> None:
        """`session` is that kernel's own."""
        self._device, self._timeout = session, timeout
        self._slow = session.device.kind == "simulator" != subjects_device.kind
        self._variant = replace(variant, path=kernel.paths_of(replace(variant, path=""))[0])
        entry = kernel.own_program(self._variant).entry if isinstance(kernel, Binding) else None
        title = kernel.name or entry or "(unnamed)"
        self._what = f"the reference kernel {title}, on {session.device.title},"
        flushes = not (maths.traits.denormals and session.traits.denormals)
        place = "" if session.device.folder == subjects_device.folder else f" on {session.device.title}"
        super().__init__(f"the kernel {title}{place}", variant, maths, tolerance, flushes)
        try:
            self._runner = kernel.prepare(session, self._variant)
        except Unsupported as reason:
            raise Unsupported(f"{self._what} cannot run: {reason}") from None
        except (BuildFailed, Died) as error:
            session.require_usable()
            raise CannotRun(f"{self._what} does not build:\n{error}") from None

    def narrowed(self, limits: Limits) -> Limits:
        """To the sizes that this kernel can take too."""
        own = self._runner.limits
        by_rows, by_cols = map(lcm, own.size_multiple, limits.size_multiple)
        rows, cols = map(max, own.least_size, limits.least_size)
        return replace(limits, size_multiple=(by_rows, by_cols), least_size=(rows, cols))

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        if self._runner.limits.size_from(*recipe.geometry[:2]) != recipe.geometry[:2]:
            return "the reference kernel cannot take their size"
        if self._slow and recipe.geometry.rows * recipe.geometry.cols > _SIMULATED_PIXELS:
            return "the reference kernel runs on a simulator, which is too slow for them"
        return refusal_by_size(recipe, memory, self._runner.limits, self._device.device)

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        first = self._run([self._plain(case, FILL) for case in cases])
        # A second run with other bytes in the destinations shows an answer that is no answer.
        doubted = [run for run in first if run.case.size <= _ALWAYS_TWICE or run.may_have_skipped()]
        second = self._run([self._plain(run.case, _OTHER_FILL) for run in doubted])
        for one, other in zip(doubted, second, strict=True):
            self._require_steady(one, other)
        return [self.expectation(run.images, run.case.row_period) for run in first]

    def _plain(self, case: Case, fill: int) -> Case:
        return plainly_stored(
            replace(case, variant=self._variant, work_group=DEFAULT_WORK_GROUP), self._runner.limits, fill
        )

    def _run(self, cases: Sequence[Case]) -> list[UnjudgedRun]:
        try:
            runs = run_unjudged(self._runner, cases, self._timeout)
        except Unsupported as reason:
            raise Unsupported(f"{self._what} cannot run: {reason}") from None
        except Died as death:
            if len(cases) == 1:
                raise self._fault(f"{death.status}: {death.detail}", cases[0]) from None
            for case in cases if death.index is None else ():
                self._run([case])
            raise self._fault(f"{death.status}: {death.detail}", cases[death.index or 0]) from None
        for run in runs:
            if run.declined:
                raise self._fault(run.declined, run.case)
            if run.faults:
                raise self._fault(f"{next(iter(run.faults))}\n{run.first_fault()}", run.case)
        return runs

    def _require_steady(self, one: UnjudgedRun, other: UnjudgedRun) -> None:
        for image, first, second in zip(one.case.destinations, one.images, other.images, strict=True):
            if np.array_equal(bits(first), bits(second)):
                continue
            differs: Array = ~self.accepted(first).contains(second) & selected(one.case)
            if differs.any():
                row, col, channel = place = np.unravel_index(differs.argmax(), differs.shape)
                untouched = bits(first)[place] == bits(one.case.pixels(image.name))[place]
                how = (
                    "keeps the value that it held before"
                    if untouched
                    else f"is {first[place]} in one run and {second[place]} in the next"
                )
                raise self._fault(f"{image.name} row {row}, column {col}, channel {channel} {how}", one.case)

    def _fault(self, text: str, case: Case) -> CannotRun:
        return CannotRun(
            f"{self._what} has a fault of its own, so it cannot judge another: {text}\n"
            f"on this input:\n{describe_case(case)}\nCheck that kernel by itself for the smallest case."
        )
