"""The `opencv` target: OpenCV's own OpenCL kernels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clconform.harness.cases.case import Case, Limits, Variant
from clconform.harness.devices.output import Output
from clconform.harness.opencv.process import OpenCVProcess, looks_like_scalar
from clconform.harness.opencv.protocol import Outcome
from clconform.harness.targets.binding import OpenCVKernel, Subject
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Operation

# A launch is known by its kernel's name and OP_ macro. Helpers that fill, copy or convert match none.
_ELEMENT_WISE = r"KF OP_\w+"
_BY_FAMILY = {"flip": r"arithm_flip_\w+", "border": "copyMakeBorder", "colour": r"(RGB|Gray|YUV|YCrCb)2\w+"}
_BY_OPERATION = {"convert": "KF OP_SUB"}  # its call first launches an XOR, to make an image of zeros
_COMPILE_SECONDS = 2  # for each case: OpenCV compiles as it goes, so compiling cannot have a limit of its own


def _kernel_names(operation: Operation) -> str:
    return _BY_OPERATION.get(operation.name) or _BY_FAMILY.get(operation.family, _ELEMENT_WISE)


class _Comparison(OpenCVKernel):
    """`compare` is documented for one channel, and 4.14 gives every channel the scalar's first value."""

    def limits(self, variant: Variant) -> Limits:
        return replace(super().limits(variant), uniform_scalar=bool(variant.operation.params))


def opencv_subjects() -> list[Subject]:
    allow = [allowance.name for allowance in DOCUMENTED]
    subjects: list[Subject] = []
    for operation in CATALOGUE.values():
        kind = _Comparison if operation.family == "compare" else OpenCVKernel
        subjects.append(kind(operation, _kernel_names(operation), align="matrix", in_place=True, allow=allow))
    return subjects


def reason_not_judged(subject: OpenCVKernel, outcome: Outcome) -> str:
    """Empty only if the operation's own kernel was launched."""
    if outcome.error:
        return f"OpenCV refused: {' '.join(outcome.error.split('error:')[-1].split())[:160]}"
    if any(re.fullmatch(subject.kernel_names, name) for name in outcome.kernels):
        return ""
    helpers = ", ".join(sorted(set(outcome.kernels)))
    return "OpenCV ran it on the CPU" + (f", or with a helper kernel alone ({helpers})" if helpers else "")


@dataclass
class OpenCVRunner:
    process: OpenCVProcess
    subject: OpenCVKernel

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        usable = [case for case in cases if not looks_like_scalar(case)]
        answers = iter(self.process.run(usable, timeout + _COMPILE_SECONDS * len(usable)) if usable else ())
        outputs = []
        for case in cases:
            if looks_like_scalar(case):
                output = Output([], skipped="the Python binding takes so small an image for a scalar")
            else:
                output, outcome = next(answers)
                gave_up = output.unsupported and f"Oclgrind cannot run this kernel: {output.unsupported}"
                output.skipped = gave_up or reason_not_judged(self.subject, outcome)
            outputs.append(output)
        return outputs
