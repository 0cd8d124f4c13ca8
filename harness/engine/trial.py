"""Runs all of one test's cases, and keeps score."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from clconform.harness.cases.case import Case
from clconform.harness.devices.arena import Output
from clconform.harness.devices.child import Died
from clconform.harness.engine.expectation import Expectation
from clconform.harness.engine.judge import DEATHS, KINDS, NEVER_WRITTEN, STRAY, WRONG_VALUE, Judge, Judgement
from clconform.harness.engine.reference import Reference
from clconform.harness.targets.runners import KernelRunner, Runner, users_code
from clconform.reference.accuracy.traits import Traits
from clconform.reference.operation import Maths
from clconform.reference.pixels import DEPTHS
from clconform.reports.errors import CannotRun

IN_A_ROI = "only in a ROI"
_BUNDLE_BYTES = 2**21
_BUNDLE_CASES = 64
_SUSPECTS_KEPT = 6
_SMALL_BYTES = 2**20
_CRASHES_PER_TEST = 2  # each costs new processes, so the remaining cases are left


class Unsupported(Exception):
    """The device or target lacks something. Its text is the reason."""


def _bundles(cases: Iterable[Case]) -> Iterator[list[Case]]:
    """Small cases travel together. A large one goes alone, and before the next is made."""
    bundle: list[Case] = []
    size = 0
    for case in cases:
        if bundle and size + case.size > _BUNDLE_BYTES:
            yield bundle
            bundle, size = [], 0
        bundle.append(case)
        size += case.size
        del case
        if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_CASES:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


@dataclass
class Trial:
    runner: Runner
    reference: Reference
    judge: Judge
    traits: Traits | Maths
    timeout: float

    total: Judgement = field(default_factory=Judgement)
    seen: int = 0  # cases made
    ran: int = 0
    digest: int = 0
    failed_mask: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    suspects: dict[str, list[Case]] = field(default_factory=dict)  # a few small failing cases of each kind
    circumstances: set[str] | None = None  # what all failing cases have in common
    sequence: str = ""  # a death that no single case brings back
    deaths: int = 0

    def __post_init__(self) -> None:
        runner, variant = self.runner, self.reference.variant
        if isinstance(runner, KernelRunner) and runner.binding.calls and isinstance(self.traits, Traits):
            calls = users_code("the binding's calls function", runner.binding.calls, variant)
            signature = variant.signature
            self.traits = Maths(signature, self.traits, DEPTHS[signature.working_depth].dtype, frozenset(calls))

    def run(self, cases: Iterable[Case]) -> None:
        for bundle in _bundles(cases):
            if not self._run_bundle(bundle):
                return
            bundle.clear()

    def _run_bundle(self, bundle: list[Case]) -> bool:
        """Returns whether to go on."""
        expectations = [Expectation(case, self.traits) for case in bundle]
        for case, expectation in zip(bundle, expectations, strict=True):
            self._add_to_digest(case)
            expectation.poison()
        self.reference.check(expectations)
        innocent = self.runner.process.tainted
        try:
            outputs = self.runner.run(bundle, self.timeout)
        except Died as death:
            return self._one_by_one(expectations, death, innocent)
        for expectation, output in zip(expectations, outputs, strict=True):
            self._record(expectation, output)
        return True

    def _add_to_digest(self, case: Case) -> None:
        """Before poisoning, which depends on the device."""
        self.digest = zlib.crc32(repr((case.geometry, case.params)).encode(), self.digest)
        for image in case.inputs:
            buffer = case.buffers[image.buffer.number]
            sparse = buffer.size > 4 * image.rows * image.cols * image.type.size
            self.digest = zlib.crc32(image.pixels(case.buffers).tobytes() if sparse else buffer.data, self.digest)

    def _record(self, expectation: Expectation, output: Output) -> None:
        if output.skipped:
            self.skipped[output.skipped] = self.skipped.get(output.skipped, 0) + 1
            self.seen += 1
        else:
            self._score(expectation.case, self.verdict(expectation, output))

    def verdict(self, expectation: Expectation, output: Output) -> Judgement:
        if "OCLGRIND FATAL ERROR" in output.diagnostics:
            reason = output.diagnostics.partition("OCLGRIND FATAL ERROR")[2].splitlines()[1:2]
            raise Unsupported(f"Oclgrind cannot run this kernel: {''.join(reason).strip()}")
        judgement = self.judge(expectation, output)
        if judgement.faults and not STRAY.isdisjoint(judgement.faults):
            self.runner.process.tainted = True
        return judgement

    def _score(self, case: Case, judgement: Judgement) -> None:
        self.total.add(judgement)
        if judgement.faults:
            self.failed_mask |= 1 << self.seen
            found = _circumstances(case)
            self.circumstances = found if self.circumstances is None else self.circumstances & found
        for kind in judgement.faults:
            ranked = sorted([*self.suspects.get(kind, []), case], key=lambda each: each.size)
            self.suspects[kind] = ranked[:1] + [each for each in ranked[1:_SUSPECTS_KEPT] if each.size < _SMALL_BYTES]
        self.seen += 1
        self.ran += 1

    def _one_by_one(self, expectations: list[Expectation], first_death: Died, innocent: bool) -> bool:
        """Find the case to blame. It must kill a fresh process on its own."""
        blamed = self.deaths
        for expectation in expectations:
            answer = self._alone(expectation.case)
            if isinstance(answer, Output):
                self._record(expectation, answer)
                continue
            if answer.resources:
                raise CannotRun(f"a case of {expectation.case.size >> 20} MiB did not fit: {answer.detail}")
            self._score(expectation.case, Judgement({answer.status: answer.detail}))
            self.deaths += 1
            if answer.status == "timeout" or self.deaths >= _CRASHES_PER_TEST:
                return False
        if self.deaths == blamed and not innocent and not first_death.resources and not self.sequence:
            first = self.seen - len(expectations)
            self.sequence = (
                f"{first_death.status} while cases {first} to {self.seen - 1} ran in a row, but none of them "
                f"brings it back alone: {first_death.detail}"
            )
            self.suspects["sequence"] = [expectations[0].case]
        return True

    def _alone(self, case: Case) -> Output | Died:
        fresh = not self.runner.process.running
        try:
            return self.runner.run([case], self.timeout)[0]
        except Died as death:
            return death if fresh else self._alone(case)

    @property
    def kinds(self) -> list[str]:
        found = set(self.total.faults)
        # A wrong value now and then happens to equal what the destination held before.
        counts = self.total.noted("kind")
        if WRONG_VALUE in found and counts.get(NEVER_WRITTEN, 0) < 4:
            found.discard(NEVER_WRITTEN)
        # On a CPU, a kernel that writes where it should not kills its process or not as luck has it.
        if not STRAY.isdisjoint(found):
            found -= set(DEATHS)
        # A large case that kills the process says less than a small one that shows the same fault.
        late = [kind for kind in found.intersection(DEATHS) if self.suspects[kind][0].size > _SMALL_BYTES]
        return sorted(found, key=lambda kind: (kind in late, KINDS.index(kind)))


def _circumstances(case: Case) -> set[str]:
    src = case.src
    held = {
        "only in place": case.in_place,
        "only with large sizes, steps or offsets": max(src.rows, src.cols) > 515 or max(src.step, src.offset) >= 2**16,
        IN_A_ROI: any(image.offset or image.step != image.cols * image.type.size for image in case.images),
    }
    return {name for name, holds in held.items() if holds}
