"""Finds the built-in that makes one of our own image kernels fail, by watching the kernel call it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.kernel_runner import BuiltProgram
from clconform.harness.cases.case import Case
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.judge.judgement import DEATHS
from clconform.harness.probes import tracing
from clconform.harness.probes.claims import claims_of
from clconform.harness.probes.expressions import ExpressionProbe, chains_of, single_calls, verdicts_on
from clconform.harness.probes.planning import probe_sets
from clconform.harness.probes.probe import Probe
from clconform.harness.probes.tracing import TracedCall
from clconform.harness.run.assignment import Assignment
from clconform.harness.run.checker import Checker
from clconform.harness.run.counterexample import Counterexample, shrunk
from clconform.harness.run.run_probe import Prober
from clconform.reference.builtins.c_types import INTEGERS
from clconform.reports.formats.records import Failure

_LARGEST_TRACED = 2**16  # bytes in a case; the calls of a larger one would overflow a driver's buffer for printf
_MOST_CHAINS = 64


def broken_builtin(assignment: Assignment, checker: Checker, example: Counterexample) -> Failure | None:
    """The failure of the probe that explains the example, if there is one."""
    if example.kind in DEATHS or not example.steady:
        return None
    example = example if example.shrunk else shrunk(checker, example)
    if example.recipe.size > _LARGEST_TRACED:
        return None
    prober = Prober(assignment.session, assignment.settings, assignment.seen)
    calls = _traced_calls(assignment, example.observation.case)
    verdicts = verdicts_on(calls, claims_of(assignment.session.found))
    for probe in _suspects(single_calls(calls, verdicts)):
        if failure := prober.remembered_failure(probe):
            return failure
    chains = chains_of(calls, verdicts)[:_MOST_CHAINS]
    return next(filter(None, (prober.run(probe, chains, always_reproduce=True).failure for probe in chains)), None)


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
