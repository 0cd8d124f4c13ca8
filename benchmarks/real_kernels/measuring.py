"""Checks each sampled kernel as it is, and then some of them with a seeded fault."""

import sys
from contextlib import closing
from typing import NamedTuple

from benchmarks.real_kernels import faults
from benchmarks.real_kernels.entries import ENTRIES, Entry
from benchmarks.real_kernels.hosts import HOSTS
from benchmarks.real_kernels.no_faults import why_no_fault
from benchmarks.real_kernels.runner import Outcome
from benchmarks.real_kernels.sample import Kernel
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.devices import discovery

SEEDED = 30
SIMULATOR = "oclgrind"


class Checked(NamedTuple):
    kernel: Kernel
    entry: Entry
    without_precondition: Outcome | None
    outcomes: dict[str, Outcome]  # by device, with any precondition stated

    @property
    def verdict(self):
        verdicts = [each.verdict for each in self.outcomes.values()]
        return "finding" if "finding" in verdicts else verdicts[0]

    @property
    def way(self):
        return "neither" if self.verdict == "none" else "binding" if self.kernel.entry in HOSTS else "options"

    @property
    def surprise(self):
        """How the result differs from what its entry records."""
        if self.without_precondition and self.without_precondition.verdict != "finding":
            return "its precondition is not needed"
        if self.verdict == "none":
            return "" if self.entry.obstacle and self.kernel.entry not in HOSTS else "no verdict"
        if (self.verdict == "finding") != bool(self.entry.fault):
            return "its fault is not found" if self.entry.fault else "a finding that has not been traced"
        return ""


class Seeded(NamedTuple):
    kernel: Kernel
    fault: faults.Seeded
    passed_over: list[tuple[faults.Seeded, str]]  # the edits before it, and why each is no fault
    with_original: Outcome
    without_reference: Outcome


def check_all(runner, kernels, device, simulated):
    """The simulator is slow, so it runs only the entries in `simulated` and those with a known race."""
    checked = []
    for kernel in kernels:
        print(kernel.name, file=sys.stderr)
        entry = ENTRIES[kernel.entry]
        unstated = runner.run(kernel, [device], keep=False) if entry.precondition else None
        devices = [device, SIMULATOR] if kernel.entry in simulated or entry.race else [device]
        checked.append(Checked(kernel, entry, unstated, {each: runner.run(kernel, [each]) for each in devices}))
    return checked


def first_fault(runner, kernel, turn, device):
    passed_over = []
    with closing(DeviceSession(discovery.select([device])[0], use_caches=True)) as session:
        for edit in faults.edits(runner.source(kernel), kernel.entry, turn):
            if not (reason := why_no_fault(session.opencl, runner, kernel, edit)):
                return edit, passed_over
            passed_over.append((edit, reason))
    raise ValueError(f"no rule gives {kernel.name} a fault")


def seed_faults(runner, checked, device):
    """In the first kernels of the sample that pass."""
    seeded = []
    for turn, kernel in enumerate([each.kernel for each in checked if each.verdict == "pass"][:SEEDED]):
        print(f"{kernel.name}, with a fault", file=sys.stderr)
        fault, passed_over = first_fault(runner, kernel, turn, device)
        unedited = runner.run(kernel, [device], seeded=runner.source(kernel), compare=True)
        assert unedited.verdict == "pass", f"{kernel.name} fails against itself, so a finding would prove nothing"
        outcomes = []
        for compare in (True, False):
            outcome = runner.run(kernel, [device], seeded=fault.source, compare=compare)
            if outcome.verdict == "pass" and fault.rule.needs_simulator:
                outcome = runner.run(kernel, [SIMULATOR], seeded=fault.source, compare=compare)
            outcomes.append(outcome)
        seeded.append(Seeded(kernel, fault, passed_over, *outcomes))
    return seeded
