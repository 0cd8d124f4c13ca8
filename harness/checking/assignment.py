"""One test on one device, with all that running it takes from the worker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.checking.checker import Checker
from clconform.harness.checking.making_checkers import opencv_checker, subject_checker
from clconform.harness.checking.run_cases import Room
from clconform.harness.checking.supervisor import short_timeout
from clconform.harness.devices.discovery import Found
from clconform.harness.host.subject import HostFunction
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import in_catalogue
from clconform.harness.plan.tests import Test
from clconform.harness.references.choosing import Surroundings
from clconform.harness.signatures.binding import MappedBinding
from clconform.reports.formats.records import Result
from clconform.reports.formats.saved_case import CASE_VERSION, SavedCase
from clconform.reports.gate import rules
from clconform.reports.gate.entries import Entry

_SAVED_PER_CAUSE = 30


class Origin(NamedTuple):
    """Where a test comes from."""

    target: str  # the --target that replays it
    python_path: tuple[str, ...] = ()  # the folders in which that finds its imports
    file: str = ""  # the user's pytest module, from the project's root


@dataclass(frozen=True)
class Assignment:
    test: Test
    origin: Origin
    entry: Entry | None  # what the baseline expects
    settings: Settings
    session: DeviceSession
    opencv: OpenCVProcess
    seen: Counter[object] = field(default_factory=Counter)  # the worker's failures and conflicts so far, by cause
    devices: Sequence[Found] = ()  # all on which the test runs

    @property
    def room(self) -> Room:
        return Room(self.settings.memory_limit * 2**20, self.session.device.max_allocation)

    def checkers(self, alone: bool = False) -> tuple[Checker, Checker | None]:
        """The subject's and CPU OpenCV's. Raises what `Subject.prepare` does."""
        subject, variant, settings = self.test.subject, self.test.variant, self.settings
        if isinstance(subject, HostFunction):
            subject = replace(subject, file=Path(self.origin.target).absolute())
        runner = subject.prepare(self.session, variant, () if alone else self.test.batch)
        suggest = self.origin.target != "builtin"
        run = Surroundings(settings.timeout, short_timeout(settings.timeout), tuple(settings.drivers), self.devices)
        checker = subject_checker(self.session, subject, variant, runner, settings.allow, run, suggest)
        if not isinstance(oracle := checker.oracle, ModelOracle):
            return checker, None
        checker = replace(checker, oracle=replace(oracle, memory=self.room.worker))
        if variant.operation.opencv is None:
            return checker, None
        return checker, opencv_checker(self.opencv, variant, runner.limits, oracle.maths, self.room.worker)

    def is_known(self, result: Result) -> bool:
        return rules.change(result, self.entry) is None

    def rank(self, result: Result) -> int:
        """1 for the first new failure with this cause. Known failures must not use up the new ones' share."""
        assert result.failure
        key = self.session.device.folder, result.failure.cause, self.is_known(result)
        self.seen[key] += 1
        return self.seen[key]

    @staticmethod
    def keeps_evidence(rank: int) -> bool:
        return rank <= _SAVED_PER_CAUSE

    def blank_result(self) -> Result:
        test, operation = self.test, self.test.variant.operation
        return Result(
            id=test.id,
            status="pass",
            cases=0,
            op=operation.name,
            family=operation.family,
            type=test.variant.signature.label,
            file=self.origin.file,
            worst_error=0,
        )

    def blank_case(self) -> SavedCase:
        test = self.test
        return SavedCase(
            format="clconform-case",
            version=CASE_VERSION,
            id=test.id,
            op=test.variant.operation.name,
            type=test.variant.signature.label,
            own_operation=not in_catalogue(test.variant.operation) or test.subject.against is not None,
            target=self.origin.target,
            python_path=list(self.origin.python_path),
            params={},
            buffers=[],
            sources=[],
            destinations=[],
            kernel_file=test.subject.saved_spec if isinstance(test.subject, MappedBinding) else None,
            allow=sorted({*self.settings.allow, *test.subject.allow}),
        )
