"""The oracle that asks a user's plain Python function."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial

import numpy as np

from clconform.harness.cases.case import Case, describe_case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.oracles.blame import Function, function_title, require_callable_with, with_input
from clconform.harness.oracles.cost import Cost
from clconform.harness.oracles.expectation import Expectation
from clconform.harness.oracles.model import model_sources
from clconform.harness.oracles.reference import Reference
from clconform.harness.oracles.returned import as_images
from clconform.harness.oracles.time_limit import OutOfTime, time_limit
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.users_code import users_code
from clconform.reference.accuracy.accepted import saturate
from clconform.reference.depths import Array, DType
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

_TIMEOUTS = 3  # Python is slower than a kernel, and a first call may import or compile much
_USUAL_BYTES = 2**24  # a larger case gets more time, in proportion


class FunctionOracle(Reference):
    def __init__(
        self, function: Function, variant: Variant, maths: Maths, tolerance: Tolerance | None, timeout: float
    ) -> None:
        super().__init__(function_title(function), variant, maths, tolerance, flushes=not maths.traits.denormals)
        self._function, self._cost = function, Cost(self._answers)
        self._seconds = _TIMEOUTS * timeout
        self._what = f"your reference {self.title}"
        sources = [variant.operands[position][0].name for position in variant.model_inputs]
        require_callable_with(self._what, function, sources, [param.name for param in variant.operation.params])

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        expectations = []
        for case in cases:
            with self._cost.clock.timing([case]):
                answers = self._answers(case)
            expectations.append(self.expectation(answers, case.row_period))
        return expectations

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        return self._cost.refusal(recipe, memory, ran_before)

    def _answers(self, case: Case) -> list[Array]:
        try:
            return self._call(case)
        except OutOfTime as place:
            raise CannotRun(
                f"{self._what} did not return within {self._limit(case):.3g} s\n{place}\n"
                f"on this input:\n{describe_case(case)}\nIf it is only slow, give a longer --timeout."
            ) from None
        except CannotRun as error:
            raise with_input(str(error), case, self._works) from None

    def _limit(self, case: Case) -> float:
        return self._seconds * max(1, case.size / _USUAL_BYTES)

    def _works(self, case: Case) -> bool:
        with suppress(CannotRun, OutOfTime):
            return bool(self._call(case))
        return False

    def _call(self, case: Case) -> list[Array]:
        # The function gets copies, and so may change them.
        sources = [each.copy() if isinstance(each, np.ndarray) else deepcopy(each) for each in model_sources(case)]
        call = partial(self._function, *sources, **deepcopy(dict(case.params)))
        shapes = [(image.rows, image.cols, image.type.channels) for image in case.destinations]
        with np.errstate(all="ignore"):
            with time_limit(self._limit(case)):
                returned = users_code(self._what, call, passes=(OutOfTime,))
            images = as_images(self._what, returned, shapes)
            return [_stored(each, image.type.dtype) for each, image in zip(images, case.destinations, strict=True)]


def _stored(values: Array, dtype: DType) -> Array:
    """Always a copy, since a function may return the same array at every call."""
    stored = np.ascontiguousarray(saturate(np.ma.getdata(values), dtype))
    return np.ma.MaskedArray(stored, np.ma.getmask(values).copy()) if np.ma.is_masked(values) else stored
