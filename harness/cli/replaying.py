"""`replay`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from clconform.harness.bindings.subject import Subject, Unsupported
from clconform.harness.cases.case import Case
from clconform.harness.checking.assignment import Assignment, Origin
from clconform.harness.checking.making_checkers import describe
from clconform.harness.devices import discovery
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.explain.saving import restored_case
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.run.replay import SavedAnswers, find_test, saved_kernel, with_saved_answers
from clconform.harness.run.replay_probe import replay_probe
from clconform.harness.run.worker import Worker
from clconform.harness.signatures.binding import bindings_of, reference_file
from clconform.harness.signatures.files import read_checked
from clconform.harness.user_modules import load_function
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Fault
from clconform.reports.formats.saved_case import KernelFile, KernelMapping, SavedCase, SavedProbe
from clconform.reports.formats.storage import load_case
from clconform.reports.writers.text import printable

_REPEATS = 3  # a race does not show every time


def _current_subjects(
    saved: SavedCase, target: str | None, against: str | None
) -> tuple[str, Sequence[Subject]] | None:
    """Where today's kernel is, or None to run the saved one. Python is loaded only from the user's own word."""
    spec = saved.kernel_file
    if target and target.lower().endswith(".cl"):
        spec = structs.replace(spec, path=target) if spec else KernelFile(path=target)
    elif target or saved.opencv_call:
        loaded = load_target(Settings(target=target or "opencv"))
        same = [each for each in loaded.kernel_files if spec and each.is_of(spec)]
        return target or "opencv", same[0].bindings(spec.mappings) if spec and same else loaded.subjects
    elif saved.kernel is None:
        raise CannotRun(f"{saved.id} is of a host function: give --target with the file that defines it")
    elif spec is None or not Path(spec.path).is_file():
        return None
    return spec.path, _kernel_subjects(saved, spec, against)


def _kernel_subjects(saved: SavedCase, spec: KernelFile, against: str | None) -> Sequence[Subject]:
    """A reference that cannot be asked again is replaced by the answers that it gave."""
    mappings, other = (
        spec.mappings or [KernelMapping(entry=spec.entry, op=saved.op, local_size=spec.local_size)],
        reference_file(spec),
    )
    if other and Path(other.path).is_file() and not against:
        return bindings_of(read_checked(structs.replace(spec, mappings=mappings)))
    mappings = [structs.replace(each, reference=None) for each in mappings]
    alone = structs.replace(spec, mappings=mappings, against=None, against_device=None)
    bindings = bindings_of(read_checked(alone), load_function(against) if against else None)
    return [with_saved_answers(each, saved) if spec.against and not against else each for each in bindings]


def _replay_on(assignment: Assignment, case: Case | None) -> tuple[int, str]:
    try:
        checker, second = assignment.checkers()
        if isinstance(checker.oracle, ModelOracle) and isinstance(
            assignment.test.variant.operation.model, SavedAnswers
        ):
            checker = replace(checker, oracle=replace(checker.oracle, name="saved answer"))
        if case is None:
            return 0, "pass: the program builds"
        for _ in range(_REPEATS):
            observation = checker.observe(case)
            if observation.output and observation.output.declined:
                raise Unsupported(observation.output.declined.reason)
            if kinds := observation.judgement.kinds:
                lines = [f"FAIL: {', '.join(kinds)}", describe(observation, kinds[0], "device", checker, second)]
                cause = checker.oracle.cause(observation.case) if kinds[0] is Fault.WRONG_VALUE else None
                return 1, "\n".join([*lines, cause.detail] if cause else lines)
        return 0, "pass"
    except Unsupported as reason:
        return 2, f"did not run: {reason}"
    except (BuildFailed, Died) as error:
        assignment.session.require_usable()
        return 1, f"FAIL: the program does not build\n{error}"


def _replay_probe(name: str, saved: SavedProbe, settings: Settings) -> int:
    print(printable(f"{name}, with the saved kernel"))
    statuses = []
    with closing(Worker(settings)) as worker:
        for found in discovery.select(settings.devices, settings.drivers, with_simulator=False):
            status, text = replay_probe(saved, worker.session(found), settings.timeout)
            print(printable(f"{found.record.title}: {text}"), flush=True)
            statuses.append(status)
    return 1 if 1 in statuses else min(statuses)


def replay_command(
    path: Path, settings: Settings, target: str | None, python_path: list[str], against: str | None
) -> int:
    saved = load_case(path)
    if saved.probe and not saved.kernel:
        return _replay_probe(saved.id, saved.probe, settings)
    sys.path += [str(Path(folder).absolute()) for folder in python_path]
    settings = structs.replace(settings, allow=[*settings.allow, *saved.allow])
    current = _current_subjects(saved, target, against)
    if against and not (current and saved.kernel_file):
        raise CannotRun("--against is for a case of `clconform check` whose kernel file is at hand")
    test = find_test(saved, current[1] if current else [saved_kernel(saved)])
    limits = test.subject.limits(test.variant) if current else None
    case = restored_case(saved, test.variant, limits) if saved.buffers else None
    print(printable(f"{saved.id}, with {f'the current kernel of {current[0]}' if current else 'the saved kernel'}"))
    statuses, users_kernel = [], saved.target not in ("builtin", "opencv")
    with closing(Worker(settings)) as worker:
        devices = discovery.select(settings.devices, settings.drivers, with_simulator=users_kernel)
        for found in devices:
            status, text = _replay_on(worker.assign(test, found, Origin(target or saved.target), None, devices), case)
            print(printable(f"{found.record.title}: {text}"), flush=True)
            statuses.append(status)
    return 1 if 1 in statuses else min(statuses)
