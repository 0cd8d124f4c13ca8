"""`replay`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from clconform.harness.cases.case import Case, Variant
from clconform.harness.cases.coverage import Coverage
from clconform.harness.cases.saved import restored_case, restored_launch
from clconform.harness.devices import discovery
from clconform.harness.devices.arena import Output
from clconform.harness.devices.child import Died
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.process import BuildFailed, OpenCLProcess
from clconform.harness.devices.protocol import Refusal
from clconform.harness.engine.describe import describe_case
from clconform.harness.engine.examination import judge_for
from clconform.harness.engine.judge import KINDS
from clconform.harness.engine.plan import Test
from clconform.harness.engine.reference import Reference
from clconform.harness.engine.settings import Settings
from clconform.harness.engine.station import Station
from clconform.harness.engine.trial import Trial, Unsupported
from clconform.harness.engine.witness import Witness, observe
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.binding import Program, Subject
from clconform.harness.targets.convention import read_kernel_file
from clconform.harness.targets.runners import Runner, source_for
from clconform.harness.targets.sources import MAX_SOURCE_BYTES
from clconform.harness.targets.target import load_target
from clconform.reference.catalogue import CATALOGUE
from clconform.reports import layout
from clconform.reports.errors import CannotRun
from clconform.reports.records import KernelCall, KernelFile, SavedCase
from clconform.reports.storage import load_case
from clconform.reports.writers.text import printable

_REPEATS = 3  # a race does not show every time


@dataclass
class _SavedRunner:
    """Gives the driver just what the saved case says that it was given."""

    process: OpenCLProcess
    call: KernelCall

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        if self.call.source.size > 4 * MAX_SOURCE_BYTES:
            raise CannotRun("the saved case is damaged: its source is absurdly long")
        launches = [restored_launch(launch) for launch in self.call.launches]
        options = [option for option in self.call.options if option not in ("-DDOUBLE_SUPPORT", "-cl-kernel-arg-info")]
        program = Program(layout.unpack(self.call.source).tobytes().decode(errors="replace"), options)
        source = source_for(program, self.process.found.record)
        built = self.process.build(source)
        if any(
            each.entry not in built.kernels or built.kernels[each.entry].arity != len(each.arguments)
            for each in launches
        ):
            raise CannotRun("the saved case is damaged: its launch does not fit its kernel")
        try:
            return self.process.run(
                [Invocation(source, c.buffers, launches) for c in cases], timeout + 20 * built.seconds
            )
        except Refusal as refusal:
            raise CannotRun(f"the driver refused the saved launch: {refusal.text}") from None


def _current_target(saved: SavedCase, target: str | None) -> Settings | None:
    """Where today's kernel is, or None to run the saved one. Python is loaded only from the user's own word."""
    spec = saved.kernel_file
    if target and target.lower().endswith(".cl"):
        spec = structs.replace(spec, path=target) if spec else KernelFile(path=target)
    elif target or saved.kernel is None:
        return Settings(target=target or "opencv")
    elif spec is None or not Path(spec.path).is_file():
        return None
    return Settings(target=spec.path, kernel_file=spec, kernel_source=read_kernel_file(spec), ops=[saved.op])


def _find_test(saved: SavedCase, subjects: Sequence[Subject]) -> Test:
    tests = []
    for subject in subjects:
        for signature in subject.signatures() if subject.operation.name == saved.op else ():
            plain = Variant(subject.operation, signature)
            paths = getattr(subject, "paths", None)
            if signature.label == saved.type:
                variants = [Variant(subject.operation, signature, path) for path in (paths(plain) if paths else [""])]
                tests += [Test(subject, variant, Coverage.DRAWN_ONLY, 0) for variant in variants]
    if not tests:
        raise CannotRun(
            f"no test for {saved.op} on {saved.type} here. If a file of yours defines it, give --target FILE.py"
        )
    return next((test for test in tests if test.id == saved.id.removesuffix("-alone")), tests[0])


def _replay_on(
    station: Station,
    opencv: OpenCVProcess,
    saved: SavedCase,
    test: Test,
    case: Case | None,
    settings: Settings,
) -> tuple[int, str]:
    try:
        runner: Runner
        if type(test.subject) is Subject and saved.kernel:
            if reason := station.lacks(test.variant, None):
                raise Unsupported(reason)
            runner = _SavedRunner(station.opencl, saved.kernel)
            runner.run([], settings.timeout)
        else:
            runner = station.runner(test)[0]
        if case is None:
            return 0, "pass: the program builds"
        judge = judge_for(test, settings.allow, suggest=False)
        trial = Trial(runner, Reference(opencv, test.variant), judge, station.traits, settings.timeout)
        for _ in range(_REPEATS):
            sighting = observe(trial, runner, case)
            if sighting.output and sighting.output.skipped:
                raise Unsupported(sighting.output.skipped)
            if kinds := [kind for kind in KINDS if kind in sighting.judgement.faults]:
                return (
                    1,
                    f"FAIL: {', '.join(kinds)}\n{Witness(trial, runner, kinds[0], sighting, True).describe_fault()}",
                )
        return 0, "pass"
    except Unsupported as reason:
        return 2, f"did not run: {reason}"
    except (BuildFailed, Died) as error:
        station.require_usable()
        return 1, f"FAIL: the program does not build\n{error}"


def replay_command(
    path: Path, devices: list[str], drivers: list[str], target: str | None, allow: list[str], timeout: float
) -> int:
    saved = load_case(path)
    settings = Settings(allow=[*allow, *saved.allow], timeout=timeout)
    current = _current_target(saved, target)
    subjects = load_target(current).subjects if current else [Subject(op) for op in CATALOGUE.values()]
    test = _find_test(saved, subjects)
    case = restored_case(saved, test.variant) if saved.buffers else None
    print(printable(f"{saved.id}, with {f'the current kernel of {current.target}' if current else 'the saved kernel'}"))
    if case:
        print(describe_case(case))
    statuses = []
    with closing(OpenCVProcess()) as opencv:
        for found in discovery.select(devices, drivers, with_simulator=saved.kernel_file is not None):
            with closing(Station(found, seed=0)) as station:
                status, text = _replay_on(station, opencv, saved, test, case, settings)
            print(printable(f"{found.record.title}: {text}"), flush=True)
            statuses.append(status)
    return 1 if 1 in statuses else min(statuses)
