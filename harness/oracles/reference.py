"""What a user's references have in common: each gives one answer, around which a tolerance is accepted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from clconform.harness.cases.variant import Variant
from clconform.harness.oracles.expectation import Answers, Band, Expectation, Oracle
from clconform.harness.oracles.tolerance import Tolerance
from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.depths import Array, DType
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

_BAND_ELEMENTS = 2**16


class Reference(Oracle):
    name = "reference"
    has_tolerance = True

    def __init__(self, title: str, variant: Variant, maths: Maths, tolerance: Tolerance | None, flushes: bool) -> None:
        """`flushes` is whether a device in play may take single-precision denormals for zero."""
        self.title, self.variant = title, variant
        self._maths, self._stated, self._flushes = maths, tolerance, flushes
        self._largest = [0.0] * len(variant.destinations)  # the size of any finite answer so far

    def tolerance(self, dtype: DType) -> Tolerance:
        return self._stated or Tolerance.usual(dtype)

    def accepted(self, answer: Array) -> Accepted:
        """Anything is accepted where the answer is masked."""
        ideal = np.ma.getdata(answer)
        accepted = self.tolerance(ideal.dtype).around(ideal, self._flushes and ideal.dtype == np.float32)
        if not np.ma.is_masked(answer):
            return accepted
        free, (low, high) = np.ma.getmaskarray(answer), np.array(limits(ideal.dtype), ideal.dtype)
        lo, hi = np.where(free, low, accepted.lo), np.where(free, high, accepted.hi)
        return replace(accepted, lo=lo, hi=hi, nan=free | accepted.may_be_nan, ideal=ideal)

    def expectation(self, answers: Sequence[Array], period: int) -> Expectation:
        """`answers` have the destinations' types and shapes."""
        for number, answer in enumerate(answers):
            if answer.dtype.kind == "f" and self._largest[number] <= self.tolerance(answer.dtype).atol:
                self._largest[number] = max(self._largest[number], largest_finite(np.ma.getdata(answer)))
        return banded(answers, period, self._maths, lambda *rows: list(map(self.accepted, rows)))

    def comparison(self) -> str:
        dtypes = dict.fromkeys(each.dtype for each in self.variant.signature.destinations)
        limits = [self.tolerance(each).in_words(each) + (f" for {each}" * (len(dtypes) > 1)) for each in dtypes]
        default = " (the default)" if self._stated is None and any(each.kind == "f" for each in dtypes) else ""
        return f"compared with {self.title}, {' and '.join(limits)}{default}{values_in_words(self.variant)}"

    def require_telling(self) -> None:
        for largest, pixel in zip(self._largest, self.variant.signature.destinations, strict=True):
            if self._stated is None and 0 < largest <= self.tolerance(pixel.dtype).atol:
                raise CannotRun(
                    f"no value of {self.title} is larger than {largest:.3g}, so the default tolerance would pass an "
                    "image of zeros. State one, such as --rtol 1e-5"
                )


def banded(arrays: Sequence[Array], period: int, maths: Maths, accept: Callable[..., list[Accepted]]) -> Expectation:
    """`accept` gets some rows of each array, and gives what each destination may hold there.

    Its bounds are several times the size of an image, so they are never made for all of a large one at once.
    """
    rows = max(map(len, arrays))
    height = max(1, _BAND_ELEMENTS // (arrays[0][0].size * period)) * period
    height = height if all(len(each) == rows for each in arrays) else rows

    def bands() -> Iterator[Band]:
        answers, before = None, None
        for top in range(0, rows, height):
            parts = [each[top : top + height] for each in arrays]
            contents = rows > height and [(np.ma.getdata(x).tobytes(), np.ma.getmask(x).tobytes()) for x in parts]
            if answers is None or contents != before:
                answers, before = Answers(accept(*parts), maths, ()), contents
            yield Band(slice(top, top + height), answers)

    return Expectation(bands)


def largest_finite(values: Array) -> float:
    finite = np.isfinite(values)
    return max(float(values.max(initial=0, where=finite)), -float(values.min(initial=0, where=finite)))


def values_in_words(variant: Variant) -> str:
    """The range of each source, as the end of a sentence."""
    names: dict[str, list[str]] = {}
    for operand, pixel in (variant.operands[position] for position in variant.model_inputs):
        anything = "of any value, NaN and infinity too" if pixel.is_float else "of any value"
        text = f"from {operand.values.low:g} to {operand.values.high:g}" if operand.values else anything
        text = f"all {operand.values.low:g}" if operand.values and operand.values.low == operand.values.high else text
        names.setdefault(text, []).append(operand.name)
    return "".join(f", with {' and '.join(group)} {text}" for text, group in names.items())
