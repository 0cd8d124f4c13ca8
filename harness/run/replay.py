"""Runs a saved case again: on the kernel that is saved in it, or on today's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from clconform.harness.bindings.binding import missing_feature
from clconform.harness.bindings.image_objects import require_image_support
from clconform.harness.bindings.kernel_runner import BuiltProgram
from clconform.harness.bindings.launch import Program
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Member, Subject, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.devices.output import Output
from clconform.harness.devices.protocol import Enqueue, Refusal
from clconform.harness.devices.stored_launches import restored_launch
from clconform.harness.plan.tests import Test
from clconform.harness.sources.includes import MAX_SOURCE_BYTES
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operands import Operand, Role
from clconform.reference.operation import Operation
from clconform.reference.pixels import PixelType, Signature
from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout
from clconform.reports.formats.saved_case import ExpectedValues, SavedCase, SavedInvocation, View


@dataclass
class _SavedRunner:
    program: BuiltProgram
    launches: list[Enqueue]
    limits = Limits()
    build = "alone"
    batched = False

    @property
    def process(self) -> OpenCLProcess:
        return self.program.process

    def invocation(self, case: Case) -> Invocation:
        return Invocation(self.program.source, case.buffers, self.launches)

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        # A saved batch may take long to finish compiling, which some drivers do at the first launch.
        limit = timeout + 20 * self.process.build(self.program.source).seconds
        try:
            return self.process.run([self.invocation(case) for case in cases], limit)
        except Refusal as refusal:
            raise CannotRun(f"the driver refused the saved launch: {refusal.text}") from None


@dataclass(frozen=True, eq=False)
class _SavedKernel(Subject):
    """Gives the driver just what the saved case says that it was given."""

    saved: SavedInvocation
    scratch: Sequence[View]

    def on_path(self, variant: Variant, path: str) -> Variant:
        listed = {operand.name for operand, _ in variant.operands}
        own = [Operand(view.name, Role.SCRATCH, type=view.type) for view in self.scratch if view.name not in listed]
        return replace(variant, scratch=tuple(own))

    def prepare(self, session: DeviceSession, variant: Variant, batch: Sequence[Member] = ()) -> _SavedRunner:
        if reason := missing_feature(session.device, variant):
            raise Unsupported(reason)
        layout.require(self.saved.source.size <= 4 * MAX_SOURCE_BYTES, "its source is absurdly long")
        launches = [restored_launch(launch) for launch in self.saved.launches]
        require_image_support(session.found, launches)
        # These are added again, if they fit this device.
        options = [option for option in self.saved.options if option not in ("-DDOUBLE_SUPPORT", "-cl-kernel-arg-info")]
        text = layout.unpack(self.saved.source).tobytes().decode(errors="replace")
        program = BuiltProgram(session.opencl, Program(text, options))
        for entry, arguments, *_ in launches:
            fits = entry in program.kernels and program.kernels[entry].arity == len(arguments)
            layout.require(fits, "its launch does not fit its kernel")
        return _SavedRunner(program, launches)


@dataclass(frozen=True, eq=False)
class SavedAnswers:
    """A model that gives what was expected when the case was saved."""

    saved: SavedCase

    def __call__(self, *sources: Any, **params: Any) -> tuple[Accepted, ...]:
        return tuple(map(_accepted, self.saved.expected, self.saved.destinations))


def saved_kernel(saved: SavedCase) -> Subject:
    assert saved.kernel
    if saved.scratch:
        layout.check(saved)
    known = None if saved.own_operation else CATALOGUE.get(saved.op)
    return _SavedKernel(known or _stand_in(saved), saved.kernel, saved.scratch)


def with_saved_answers(subject: Subject, saved: SavedCase) -> Subject:
    """Today's kernel, judged by what its reference said when the case was saved."""
    if not saved.expected:
        return subject
    return replace(subject, op=replace(subject.operation, model=_stand_in(saved).model), against=None, tolerance=None)


def _stand_in(saved: SavedCase) -> Operation:
    """A saved case never causes Python to be loaded, so a user's own model is replaced by the answers that it gave."""
    layout.check(saved)
    layout.require(saved.expected or not saved.buffers, "it holds no expected values")

    def types(views: list[View]) -> tuple[PixelType, ...]:
        return tuple(PixelType.parse(view.type) for view in views)

    operands = [Operand(view.name) for view in saved.sources]
    operands += [Operand(saved.mask.name, Role.MASK)] if saved.mask else []
    operands += [Operand(view.name, Role.IN_OUT if view.in_out else Role.OUT) for view in saved.destinations]
    operands += [Operand(view.name, Role.SCRATCH, type=view.type) for view in saved.scratch]
    signature = Signature(types(saved.sources), types(saved.destinations) or (PixelType("8U", 1),), saved.type)
    try:
        return Operation(name=saved.op, model=SavedAnswers(saved), signatures=[signature], operands=operands)
    except ValueError as error:
        raise CannotRun(f"the saved case is damaged: {error}") from None


def _accepted(expected: ExpectedValues, view: View) -> Accepted:
    image, choices = layout.SavedImage(view), []
    for each in expected.ranges:
        lo, hi, ideal = (
            layout.unpack(x).view(each.dtype).reshape(image.shape) for x in (each.lo, each.hi, expected.ideal)
        )
        nan = layout.unpack(each.nan).reshape(image.shape) != 0
        choices.append(Accepted(lo, hi, nan, ideal, raw=np.dtype(each.dtype).kind != image.dtype.kind))
    return reduce(or_, choices)


def find_test(saved: SavedCase, subjects: Sequence[Subject]) -> Test:
    """The one that the case came from, or else another of its operation and type."""
    tests = [
        Test(subject, subject.on_path(variant, path))
        for subject in subjects
        if subject.operation.name == saved.op
        for variant in subject.variants([saved.type])
        if variant.signature.label == saved.type
        and all(saved.params.get(k, [str(v)]) == [str(v)] for k, v in variant.fixed)
        for path in subject.paths_of(variant)
    ]
    if not tests:
        raise CannotRun(
            f"no test for {saved.op} on {saved.type} here. If a file of yours defines it, give --target FILE.py"
        )
    return next((test for test in tests if test.id == saved.id.removesuffix("-alone")), tests[0])
