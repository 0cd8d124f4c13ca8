"""The `opencv` target: OpenCV's own OpenCL kernels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clconform.harness.bindings.binding import missing_feature
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Member, Subject, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.output import Declined, Diagnostic, Output
from clconform.harness.opencv.process import OpenCVProcess, looks_like_scalar
from clconform.harness.opencv.protocol import Outcome
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import OpenCVCall

_COMPILE_SECONDS = 2  # for each case: OpenCV compiles as it goes, so compiling cannot have a limit of its own
_TAKEN_FOR_A_SCALAR = Declined("unsupported", "the Python binding takes so small an image for a scalar")


def declined(call: OpenCVCall, outcome: Outcome) -> Declined | None:
    """None only if the operation's own kernel was launched."""
    if outcome.error:
        return Declined("unsupported", f"OpenCV refused: {' '.join(outcome.error.split('error:')[-1].split())[:160]}")
    if any(re.fullmatch(call.kernel, name) for name in outcome.kernels):
        return None
    helpers = ", ".join(sorted(set(outcome.kernels)))
    reason = "OpenCV ran it on the CPU" + (f", or with a helper kernel alone ({helpers})" if helpers else "")
    return Declined("not-offloaded", reason)


@dataclass
class OpenCVRunner:
    process: OpenCVProcess
    call: OpenCVCall
    limits: Limits
    build = "by OpenCV"
    batched = False

    def invocation(self, case: Case) -> None:
        return None

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        usable = [case for case in cases if not looks_like_scalar(case)]
        answers = iter(self.process.run(usable, timeout + _COMPILE_SECONDS * len(usable)) if usable else ())
        outputs = []
        for case in cases:
            if looks_like_scalar(case):
                output = Output([], declined=_TAKEN_FOR_A_SCALAR)
            else:
                output, outcome = next(answers)
                output.declined = declined(self.call, outcome)
                if outcome.misfit:
                    output.diagnostics = [*output.diagnostics, Diagnostic("wrong type or size", outcome.misfit)]
            outputs.append(output)
        return outputs


def _process_on(session: DeviceSession) -> OpenCVProcess:
    return OpenCVProcess(session.found)


class OpenCVKernel(Subject):
    """One of OpenCV's own kernels. A case counts only if that kernel was seen to be launched."""

    def prepare(self, session: DeviceSession, variant: Variant, batch: Sequence[Member] = ()) -> OpenCVRunner:
        if reason := missing_feature(session.device, variant):
            raise Unsupported(reason)
        call = variant.operation.opencv_call
        assert call
        limits = replace(
            self.limits(variant),
            same_in_every_channel=call.same_in_every_channel,
            few_params=call.compiles_params,
            least_size=call.least_size,
        )
        return OpenCVRunner(session.kept(_process_on), call, limits)


def opencv_subjects() -> list[Subject]:
    allow = [allowance.name for allowance in DOCUMENTED]
    return [
        OpenCVKernel(each, align="matrix", in_place=True, allow=allow) for each in CATALOGUE.values() if each.opencv
    ]
