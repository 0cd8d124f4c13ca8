"""The oracle that asks a user's plain Python function."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

from clconform.harness.cases.case import Case, describe_case
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.oracles.cost import Cost
from clconform.harness.oracles.expectation import Expectation
from clconform.harness.oracles.model import model_sources
from clconform.harness.oracles.reference import Reference
from clconform.harness.oracles.returned import Misfit, as_images
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.users_code import users_code
from clconform.reference.accuracy.accepted import saturate
from clconform.reference.depths import Array, DType
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

Function = Callable[..., object]

_TINY = 16
_TINY_HINT = "If it needs larger images, state the least: --least-size COLSxROWS, or least_size=(rows, cols) in Python."


def function_title(function: Function) -> str:
    """As in `mine.py:blur`. It holds no folder or address, and so is the same on every machine."""
    function = function.func if isinstance(function, partial) else inspect.unwrap(function)
    name, code = getattr(function, "__name__", type(function).__name__), getattr(function, "__code__", None)
    return f"{Path(code.co_filename).name}:{name}" if code else name


def require_callable_with(what: str, function: Function, sources: Sequence[str], keywords: Sequence[str]) -> None:
    with suppress(ValueError):  # a compiled function may not say what it takes
        try:
            inspect.signature(function).bind(*sources, **dict.fromkeys(keywords))
        except TypeError as error:
            call = ", ".join([*sources, *(f"{name}=..." for name in keywords)])
            raise CannotRun(f"{what} is called with ({call}), which it does not take: {error}") from None


def with_input(problem: str, case: Case) -> CannotRun:
    """The error for a user's function that went wrong on this case."""
    is_tiny = min(case.src.rows, case.src.cols) < _TINY
    return CannotRun("\n".join([problem, "on this input:", describe_case(case), *[_TINY_HINT] * is_tiny]))


class FunctionOracle(Reference):
    def __init__(self, function: Function, variant: Variant, maths: Maths, tolerance: Tolerance | None) -> None:
        super().__init__(function_title(function), variant, maths, tolerance, flushes=not maths.traits.denormals)
        self._function, self._cost = function, Cost(self._answers)
        self._what = f"your reference {self.title}"
        sources = [variant.operands[position][0].name for position in variant.model_inputs]
        require_callable_with(self._what, function, sources, [param.name for param in variant.operation.params])

    def expect(self, cases: Sequence[Case]) -> list[Expectation]:
        expectations = []
        for case in cases:
            with self._cost.timing(case):
                answers = self._answers(case)
            expectations.append(self.expectation(answers, case.row_period))
        return expectations

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None = None) -> str:
        return self._cost.refusal(recipe, memory, ran_before)

    def _answers(self, case: Case) -> list[Array]:
        # The function gets copies, and so may change them.
        sources = [each.copy() if isinstance(each, np.ndarray) else deepcopy(each) for each in model_sources(case)]
        call = partial(self._function, *sources, **deepcopy(dict(case.params)))
        shapes = [(image.rows, image.cols, image.type.channels) for image in case.destinations]
        with np.errstate(all="ignore"):
            try:
                images = as_images(users_code(self._what, call), shapes)
            except CannotRun as error:
                raise with_input(str(error), case) from None
            except Misfit as misfit:
                raise with_input(f"{self._what} returned {misfit}", case) from None
            return [_stored(each, image.type.dtype) for each, image in zip(images, case.destinations, strict=True)]


def _stored(values: Array, dtype: DType) -> Array:
    """Always a copy, since a function may return the same array at every call."""
    stored = np.ascontiguousarray(saturate(np.ma.getdata(values), dtype))
    return np.ma.MaskedArray(stored, np.ma.getmask(values).copy()) if np.ma.is_masked(values) else stored
