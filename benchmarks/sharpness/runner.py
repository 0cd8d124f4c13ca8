"""Checks specimens as `clconform check` would, but keeps the child processes and builds between them."""

from dataclasses import dataclass, field

from benchmarks.sharpness.specimen import HARMLESS, VALUE_FAULTS, Kind, Specimen
from clconform.harness.checking.assignment import Origin
from clconform.harness.devices.discovery import select
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import Target, load_target
from clconform.harness.plan.tests import plan
from clconform.harness.run.worker import Worker
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.footprints import Mapped, Reduction, Window
from clconform.reports.formats.records import FAILING, Fault, Result
from clconform.reports.formats.saved_case import KernelFile, KernelMapping
from clconform.reports.gate.entries import Entry, kind_word

# A failure that a baseline knows is not shrunk, which on the later seeds would only take time.
ANY_FAILURE = Entry("", "flaky", tuple(map(kind_word, Fault)))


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
        """In the shrunk case, if there is one: in its destination, or in the source of a reduction."""
        failure = self.first.failure
        if not (failure and failure.shrunk):
            return None
        is_reduction = isinstance(CATALOGUE[self.specimen.op].footprint, Reduction)
        [image, *_] = failure.case.sources if is_reduction else failure.case.destinations
        return image.rows * image.cols

    @property
    def shrunk_too_little(self):
        fewest = 4 if self.specimen.op.startswith("nv12") else 1  # NV12 comes in 2 x 2 blocks
        if self.specimen.kind not in VALUE_FAULTS or self.pixels == fewest:
            return False
        footprint = CATALOGUE[self.specimen.op].footprint
        if self.pixels is None or not isinstance(footprint, Window | Mapped):
            return True
        case = self.first.failure.case
        params = {name: int(texts[0]) for name, texts in case.params.items() if texts[0].isdigit()}
        window = footprint.around(500, 500, (1000, 1000), params)  # of a pixel that is far from every edge
        return case.destinations[0].rows > window.rows or case.destinations[0].cols > window.cols


class Runner:
    def __init__(self, devices):
        # The simulator comes last, because it is slow and is needed only for what the others miss.
        self.devices = sorted(select(devices), key=lambda found: found.record.kind == "simulator")
        if any(found.record.kind not in ("cpu", "simulator") for found in self.devices):
            raise SystemExit("these kernels crash and hang on purpose: choose CPU devices only")
        self._settings = Settings()
        self._worker = Worker(self._settings)

    def close(self):
        self._worker.close()

    def measure(self, specimen, seeds):
        test, outcome = self._planned(specimen), Outcome(specimen)
        # A run shrinks only its first few failures of each cause, and each specimen stands for a run.
        self._worker.seen.clear()
        for seed in seeds:
            self._settings.seed = seed
            for found in self.devices:
                result = self._worker.run(test, found, Origin("k.cl"), None if seed == seeds[0] else ANY_FAILURE)
                if result.status != "pass":
                    outcome.simulated |= found.record.kind == "simulator"
                    break
            outcome.results[seed] = result
        return outcome

    def _planned(self, specimen):
        settings = self._settings
        standard = [KernelMapping(entry=None, op=specimen.op)]
        settings.kernel_file = KernelFile(
            path="k.cl", align=specimen.align, in_place=specimen.in_place, mappings=standard
        )
        settings.kernel_source, settings.timeout = specimen.source, specimen.timeout
        settings.ops, settings.types = [specimen.op], [specimen.type]
        target = Target("k.cl", [specimen.bind(specimen.source)]) if specimen.bind else load_target(settings)
        [test] = plan(target, settings)
        return test
