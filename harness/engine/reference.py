"""Puts each case to CPU OpenCV too. A disagreement with the model is never blamed on the device."""

from collections import Counter
from collections.abc import Sequence

from clconform.harness.cases.case import Variant
from clconform.harness.devices.arena import Output
from clconform.harness.devices.child import Died
from clconform.harness.engine.describe import describe_case, describe_fault
from clconform.harness.engine.expectation import Expectation
from clconform.harness.engine.judge import Judge
from clconform.harness.opencv.process import OpenCVProcess
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES, CPU_GAPS
from clconform.reports.errors import CannotRun

_TIME_LIMIT = 120


class Reference:
    """CPU OpenCV's record on one variant."""

    def __init__(self, process: OpenCVProcess, variant: Variant) -> None:
        self._process, self.variant = process, variant
        self.allowances: Counter[str] = Counter()
        self.conflict = ""
        operation, signature = variant.operation, variant.signature
        release = ".".join(process.version.split(".")[:2]) if operation.opencv else ""
        self._gaps = [gap for gap in CPU_GAPS if gap.covers(operation, signature, release)]
        self._judge = Judge([a for a in CPU_ALLOWANCES if a.covers(operation, signature, release)], measure=False)

    def _avoided(self, expectation: Expectation) -> str:
        case = expectation.case
        if self.variant.operation.opencv is None:
            return "no-opencv-call"
        return next((gap.name for gap in self._gaps if gap.applies(case.variant.signature, case.params)), "")

    def check(self, expectations: Sequence[Expectation]) -> None:
        asked = []
        for expectation in expectations:
            if not (gap := self._avoided(expectation)):
                asked.append(expectation.for_cpu_opencv())
            elif self.variant.operation.opencv:
                dst = expectation.case.dst
                self.allowances[gap] += dst.rows * dst.cols * dst.type.channels
        if not asked:
            return
        try:
            answers = self._process.run([expectation.case for expectation in asked], _TIME_LIMIT)
        except Died as death:
            if death.resources:
                raise CannotRun(f"CPU OpenCV ran out of memory: {death.detail}") from None
            self.conflict = self.conflict or f"CPU OpenCV died: {death.detail}"
            return
        for expectation, (output, outcome) in zip(asked, answers, strict=True):
            if outcome.error:
                self.conflict = self.conflict or f"CPU OpenCV refused the case: {outcome.error}"
                continue
            judgement = self._judge(expectation, output)
            if judgement.notes:
                self.allowances.update(judgement.noted("allowed"))
            if judgement.faults and not self.conflict:
                kind, where = next(iter(judgement.faults.items()))
                fault = describe_fault(expectation, kind, where, {"OpenCV": self.output(expectation)})
                self.conflict = (
                    f"CPU OpenCV {self._process.version}: {kind}\n{describe_case(expectation.case)}\n{fault}"
                )
                return  # the other outputs have just been overwritten

    def output(self, expectation: Expectation) -> Output | None:
        """OpenCV's answer, if it has one."""
        if self._avoided(expectation):
            return None
        try:
            [(output, outcome)] = self._process.run([expectation.case], _TIME_LIMIT)
        except Died:
            return None
        return None if outcome.error else output
