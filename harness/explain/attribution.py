"""Finds the built-in that makes one of our own image kernels fail."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.kernel_runner import BuiltProgram, KernelRunner
from clconform.harness.bindings.launch import Program
from clconform.harness.cases.case import Case
from clconform.harness.checking.assignment import Assignment
from clconform.harness.checking.checker import Checker
from clconform.harness.checking.run_probe import Prober
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.explain.counterexample import Counterexample, shrunk
from clconform.harness.judge.judgement import DEATHS
from clconform.harness.probes import tracing
from clconform.harness.probes.claims import claims_of
from clconform.harness.probes.expressions import ExpressionProbe, chains_of, single_calls, verdicts_on
from clconform.harness.probes.planning import probe_sets
from clconform.harness.probes.probe import Probe
from clconform.harness.probes.tracing import TracedCall
from clconform.reference.builtins.c_types import INTEGERS
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reports.formats.records import PROBE_PREFIX, Failure

_LARGEST_TRACED = 2**16  # bytes in a case; the calls of a larger one would overflow a driver's buffer for printf
_MOST_CHAINS = 64
_REPEATS = 8  # a race does not show every time
_PATIENCE = 8  # searches in a row that name nothing
NOT_SEARCHED = f"no built-in was looked for, as the last {_PATIENCE} searches found none: run this test alone for that"


def worth_searching(assignment: Assignment, rank: int) -> bool:
    """A search takes seconds. Where a driver fails throughout and no built-in is to blame, only the first failure of
    each cause gets one, until one of those succeeds."""
    return rank == 1 or assignment.seen[_fruitless(assignment)] < _PATIENCE


def _fruitless(assignment: Assignment) -> object:
    return "fruitless searches", assignment.session.device.folder


def broken_builtin(assignment: Assignment, checker: Checker, example: Counterexample) -> Failure | None:
    """The failure of the probe that explains the example, if there is one."""
    prober = Prober(assignment.session, assignment.settings, assignment.seen)
    can_trace = example.steady and example.kind not in DEATHS
    traced = _by_tracing(assignment, prober, checker, example) if can_trace else None
    failure = traced or _by_standing_in(assignment, prober, checker, example)
    key = _fruitless(assignment)
    assignment.seen[key] = 0 if failure else assignment.seen[key] + 1
    return failure


def _by_tracing(assignment: Assignment, prober: Prober, checker: Checker, example: Counterexample) -> Failure | None:
    example = example if example.shrunk else shrunk(checker, example)
    if example.recipe.size > _LARGEST_TRACED:
        return None
    calls = _traced_calls(assignment, example.observation.case)
    verdicts = verdicts_on(calls, claims_of(assignment.session.found))
    for probe in _suspects(single_calls(calls, verdicts)):
        if failure := prober.remembered_failure(probe):
            return failure
    chains = chains_of(calls, verdicts)[:_MOST_CHAINS]
    return next(filter(None, (prober.aside(probe, chains).failure for probe in chains)), None)


def _by_standing_in(
    assignment: Assignment, prober: Prober, checker: Checker, example: Counterexample
) -> Failure | None:
    """A built-in is the cause if its probe fails, and the kernel passes once it does without that built-in."""
    runner, found = checker.runner, assignment.session.found
    assert isinstance(runner, KernelRunner)
    source = runner.program.source
    names = set(re.findall(r"\b([a-z_]+?)\d*(_rt[ezpn])?\b", source.text))
    sets = [probe_sets().get(PROBE_PREFIX + "".join(name)) for name in sorted(names)]
    tried: set[str] = set()
    for each in (each for each in sets if each and each.builtin.name not in FUNCTIONS):
        probes = [probe for probe in each.make() if probe.stand_in(found)]
        for probe in prober.failing_among(probes):
            if (stand_in := probe.stand_in(found)) in tried:
                continue
            tried.add(stand_in)
            with suppress(BuildFailed, Died):
                program = BuiltProgram(
                    runner.process, Program(stand_in + source.text, source.options, runner.program.named)
                )
                without = replace(checker, runner=replace(runner, program=program))
                if not any(without.observe(example.observation.case).judgement.faults for _ in range(_REPEATS)):
                    return prober.remembered_failure(probe)
    return None


def _suspects(wrong_calls: Sequence[ExpressionProbe]) -> Iterator[Probe]:
    """The usual probe of each, and then one with the kernel's own values, which the usual one may lack."""
    for each in wrong_calls:
        yield from (probe for probe in probe_sets()[each.builtin.op].make() if probe.id == each.id)
        yield each


def _traced_calls(assignment: Assignment, case: Case) -> list[TracedCall]:
    binding, variant, session = assignment.test.subject, assignment.test.variant, assignment.session
    assert isinstance(binding, Binding)
    program = binding.own_program(variant)
    functions = tracing.traceable_in(program.source, [*INTEGERS, "float", *["double"] * session.device.doubles])
    # A driver without overloading, printf or 64-bit integers leaves the cause unknown.
    with suppress(BuildFailed, Died):
        traced = BuiltProgram(session.opencl, replace(program, source=tracing.prelude(functions) + program.source))
        invocation = binding.runner(traced, variant).invocation(case)
        return list(tracing.read_calls(session.opencl.printed_by(invocation, assignment.settings.timeout), functions))
    return []
