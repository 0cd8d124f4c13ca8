"""What the model expects of one case."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clconform.harness.cases.case import Case
from clconform.harness.targets.runners import users_code
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.traits import Traits
from clconform.reference.operation import Maths
from clconform.reference.pixels import DEPTHS, Array
from clconform.reports.errors import CannotRun

_BAND_ELEMENTS = 2**15  # the model's temporaries then stay in the processor's cache
_KEPT_ELEMENTS = 2**21  # beyond this, answers are computed again rather than stored

# glibc gives each band's temporaries back to the system, only to fault them in again, until it has seen
# a larger block freed (see M_MMAP_THRESHOLD in mallopt(3)). This block is never touched.
np.empty(2**24, np.uint8)


class Band(NamedTuple):
    """Some rows of the destinations."""

    rows: slice
    sources: list[Array]  # the same rows, for a pointwise operation; else whole
    selected: Array | None  # from the mask
    answers: list[Accepted]


class Expectation:
    def __init__(self, case: Case, rules: Traits | Maths) -> None:
        signature = case.variant.signature
        self.case = case
        work = DEPTHS[signature.working_depth].dtype
        self.maths = rules if isinstance(rules, Maths) else Maths(signature, rules, work)
        dst = case.dst
        small = dst.rows * dst.cols * dst.type.channels <= _KEPT_ELEMENTS
        self._kept = list(self._compute()) if small or not case.variant.operation.pointwise else None

    def for_cpu_opencv(self) -> "Expectation":
        maths = self.maths.for_cpu_opencv()
        return self if maths == self.maths else Expectation(self.case, maths)

    def bands(self) -> Iterator[Band]:
        return self._compute() if self._kept is None else iter(self._kept)

    def _compute(self) -> Iterator[Band]:
        case = self.case
        pointwise, dst = case.variant.operation.pointwise, case.dst
        sources = [image.pixels(case.buffers) for image in case.sources]
        whole = None if pointwise else self._model(sources, dst.rows)
        height = max(1, _BAND_ELEMENTS // (dst.cols * dst.type.channels))
        for top in range(0, dst.rows, height):
            rows = slice(top, top + height)
            selected = None if case.mask is None else case.mask.pixels(case.buffers)[rows] != 0
            if whole is None:
                part = [source[rows].copy() for source in sources]
                yield Band(rows, part, selected, self._model(part, len(part[0])))
            else:
                yield Band(rows, sources, selected, [answer.rows(rows) for answer in whole])

    def _model(self, sources: list[Array], rows: int) -> list[Accepted]:
        case = self.case
        operation = case.variant.operation
        for source in sources:
            source.flags.writeable = False
        answers = users_code(f"the model of {operation.name}", operation.accepted, self.maths, sources, case.params)
        for answer, image in zip(answers, case.destinations, strict=True):
            if answer.lo.shape != (wanted := (rows, image.cols, image.type.channels)):
                raise CannotRun(f"the model of {operation.name} gave shape {answer.lo.shape}, not {wanted}")
        return answers

    def poison(self) -> None:
        """Fill each destination with values that the model rejects, unless it is also a source."""
        case = self.case
        inputs = len(case.inputs)
        for band in self.bands():
            for image, answer in zip(case.destinations, band.answers, strict=True):
                if image.buffer.number >= inputs:
                    with np.errstate(all="ignore"):
                        values = answer.rejected_values()
                    image.pixels(case.buffers).view(values.dtype)[band.rows] = values
