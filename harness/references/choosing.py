"""Chooses the oracle for what a subject is to be judged against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import NO_REFERENCE, Runner, Subject
from clconform.harness.cases.variant import Variant
from clconform.harness.devices import discovery
from clconform.harness.devices.discovery import Found
from clconform.harness.oracles.expectation import Oracle
from clconform.harness.oracles.function import FunctionOracle
from clconform.harness.references.no_reference import SelfOracle
from clconform.harness.references.other_kernel import KernelOracle
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun


@dataclass(frozen=True)
class Surroundings:
    """What an oracle may use of the run."""

    timeout: float
    hurried_timeout: float  # for use once a case has hung
    drivers: tuple[str, ...] = ()  # as --driver names them
    devices: Sequence[Found] = ()  # all on which the subject is tested


@cache
def _device_named(name: str, drivers: tuple[str, ...]) -> Found:
    first, *others = discovery.select([name], drivers)
    if others:
        folders = ", ".join(each.record.folder for each in (first, *others))
        raise CannotRun(f"the reference kernel needs one device, but {name!r} matches several: {folders}")
    return first


def oracle_for(session: DeviceSession, subject: Subject, variant: Variant, runner: Runner, run: Surroundings) -> Oracle:
    """With a reference kernel, the runner's limits become those of both kernels."""
    against, maths = subject.against, Maths.of(variant.signature, session.traits)
    if against is None:
        return subject.oracle(session, variant)
    if against is NO_REFERENCE:
        return SelfOracle(session, subject, variant, runner, (run.timeout, run.hurried_timeout), run.devices)
    if not isinstance(against, Subject):
        return FunctionOracle(against, variant, maths, subject.tolerance, run.timeout)
    name = subject.against_device
    own = session.beside(session.found if name is None else _device_named(name, run.drivers))
    oracle = KernelOracle(against, own, variant, maths, subject.tolerance, run.timeout, session.device)
    runner.limits = oracle.narrowed(runner.limits)
    return oracle
