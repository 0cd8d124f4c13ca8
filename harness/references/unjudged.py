"""Runs cases for the sake of their pixels, with no oracle to judge them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clconform.harness.bindings.subject import Runner, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.judge.describe import describe_fault
from clconform.harness.judge.judge import Judge
from clconform.harness.judge.judgement import STRAY_WRITES, Place
from clconform.harness.oracles.expectation import Expectation
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reports.formats.records import Device, Fault


class UnjudgedRun(NamedTuple):
    case: Case
    images: list[Array]  # a copy of each destination, as the kernel left it
    faults: dict[Fault, Place]  # those that need no expected values, such as a stray write
    declined: str = ""  # why the code did not run on the case

    def untouched(self, number: int) -> Array:
        """Where a blank destination still holds what it held before."""
        image = self.case.destinations[number]
        same: Array = bits(self.images[number]) == bits(image.pixels(self.case.buffers))
        return same if self.case.starts_blank(image) else np.zeros_like(same)

    def first_fault(self) -> str:
        """In words."""
        kind, place = next(iter(self.faults.items()))
        return describe_fault(self.case, Expectation(list), kind, place, {"": None}, "")

    def may_have_skipped(self) -> bool:
        return any(self.untouched(number).any() for number in range(len(self.images)))


def run_unjudged(runner: Runner, cases: Sequence[Case], timeout: float) -> list[UnjudgedRun]:
    """Raises what the runner does, and Unsupported."""
    runs = []
    for case, output in zip(cases, runner.run(cases, timeout) if cases else (), strict=True):
        if output.unsupported:
            raise Unsupported(output.unsupported)
        if output.declined:
            runs.append(UnjudgedRun(case, [], {}, output.declined.reason))
            continue
        faults = Judge()(case, Expectation(list), output).faults
        if not STRAY_WRITES.isdisjoint(faults):
            runner.process.tainted = True
        runs.append(UnjudgedRun(case, [image.pixels(output.buffers).copy() for image in case.destinations], faults))
    return runs


def selected(case: Case) -> Array | bool:
    """Where the destinations are to be written."""
    return case.mask.pixels(case.buffers) != 0 if case.mask else True


def refusal_by_size(recipe: Recipe, memory: int, limits: Limits, device: Device) -> str:
    """Why a kernel with these limits cannot be given copies of the case, if it cannot."""
    if 2 * recipe.size > memory:
        return "the runs to compare them with would pass --memory-limit"
    objects = [image for image in recipe.images if limits.storage_of(image.name) == "image"]
    rows, cols = limits.largest_image or (2**31, 2**31)
    if max(recipe.buffer_sizes) > device.max_allocation or any(x.rows > rows or x.cols > cols for x in objects):
        return f"they are too large for the reference on {device.name}"
    return ""
