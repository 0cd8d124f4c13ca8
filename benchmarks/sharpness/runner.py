"""Checks specimens as `clconform check` would, but keeps the child processes and builds between them."""

from dataclasses import dataclass, field

from benchmarks.sharpness.specimen import HARMLESS, VALUE_FAULTS, Kind, Specimen
from clconform.harness.devices.discovery import select
from clconform.harness.engine.examiner import Examiner
from clconform.harness.engine.plan import plan
from clconform.harness.engine.settings import Settings
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.target import load_target
from clconform.reports.records import FAILING, KernelFile, Result


@dataclass
class Outcome:
    """For each seed, the first result that was no pass, or else the last. The first seed's is shrunk."""

    specimen: Specimen
    results: dict[int, Result] = field(default_factory=dict)
    simulated: bool = False  # on some seed, it took Oclgrind to find the fault

    def as_expected(self, result):
        if self.specimen.kind in HARMLESS:
            return result.status == "pass"
        # A slip in an edit must not count as a fault caught.
        return result.status in FAILING and (result.status == "build-error") == (self.specimen.kind is Kind.BUILD)

    @property
    def missed_seeds(self):
        return [seed for seed, result in self.results.items() if not self.as_expected(result)]

    @property
    def first(self):
        return next(iter(self.results.values()))

    @property
    def pixels(self):
        """In the shrunk case's destination, if there is one."""
        failure = self.first.failure
        if not (failure and failure.shrunk):
            return None
        return failure.case.destinations[0].rows * failure.case.destinations[0].cols

    @property
    def shrunk_too_little(self):
        fewest = 4 if self.specimen.op.startswith("nv12") else 1  # NV12 comes in 2 x 2 blocks
        return self.specimen.kind in VALUE_FAULTS and self.pixels != fewest


class Runner:
    def __init__(self, devices):
        # The simulator comes last, because it is slow and is needed only for what the others miss.
        self.devices = sorted(select(devices), key=lambda found: found.record.kind == "simulator")
        if any(found.record.kind not in ("cpu", "simulator") for found in self.devices):
            raise SystemExit("these kernels crash and hang on purpose: choose CPU devices only")
        self._settings = Settings()
        self._opencv = OpenCVProcess()
        self._examiner = Examiner(self._settings, self._opencv)

    def close(self):
        self._examiner.close()
        self._opencv.close()

    def measure(self, specimen, seeds):
        test, outcome = self._planned(specimen), Outcome(specimen)
        # A run shrinks only its first few failures of each cause, and each specimen stands for a run.
        self._examiner.causes.clear()
        for seed in seeds:
            self._settings.seed = seed
            for found in self.devices:
                result = self._examiner.examine(test, found, "k.cl", known=lambda _, s=seed: s != seeds[0])
                if result.status != "pass":
                    outcome.simulated |= found.record.kind == "simulator"
                    break
            outcome.results[seed] = result
        return outcome

    def _planned(self, specimen):
        settings = self._settings
        settings.kernel_file = KernelFile(path="k.cl", align=specimen.align, in_place=specimen.in_place)
        settings.kernel_source, settings.timeout = specimen.source, specimen.timeout
        settings.ops, settings.types = [specimen.op], [specimen.type]
        [test] = plan(load_target(settings), settings)
        return test
