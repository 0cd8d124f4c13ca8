"""Runs cases on CPU OpenCV. Where it disagrees with the model, the device is never blamed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.output import Declined, Diagnostic, Output
from clconform.harness.opencv.process import OpenCVProcess
from clconform.reference.allowances.allowance import Gap
from clconform.reference.allowances.opencv_cpu import CPU_GAPS


def _applies(gap: Gap, case: Case) -> bool:
    to_source = gap.applies_to_source is None or gap.applies_to_source(case.src.region(case.buffers), case.params)
    return to_source and gap.applies(case.variant.signature, case.params)


@dataclass
class CPURunner:
    process: OpenCVProcess
    variant: Variant
    limits: Limits
    build = "by OpenCV"
    batched = False

    @cached_property
    def _gaps(self) -> list[Gap]:
        variant = self.variant
        return [gap for gap in CPU_GAPS if gap.covers(variant.operation, variant.signature, self.process.release)]

    def invocation(self, case: Case) -> None:
        return None

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        """A case that is not put to OpenCV is declined, with the name of the gap as the reason."""
        gaps = [next((gap for gap in self._gaps if _applies(gap, case)), None) for case in cases]
        asked = [case for case, gap in zip(cases, gaps, strict=True) if gap is None]
        answers = iter(self.process.run(asked, timeout) if asked else ())
        outputs = []
        for gap in gaps:
            if gap:
                outputs.append(Output([], declined=Declined("unsupported", gap.name)))
                continue
            output, outcome = next(answers)
            output.diagnostics = [Diagnostic("refused the case", outcome.error)] if outcome.error else []
            outputs.append(output)
        return outputs
