"""Shows a mistake in a user's function as theirs."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from clconform.harness.cases.case import Case, describe_case
from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import params_from
from clconform.reports.errors import CannotRun

Function = Callable[..., object]

_SIDES = (2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 24, 32, 33, 48)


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


def with_input(problem: str, case: Case, works: Callable[[Case], bool]) -> CannotRun:
    """The error for a function that went wrong on this case. `works` tries it on another."""
    lines = [problem, "on this input:", describe_case(case)]
    sides = [side for side in _SIDES if side > min(case.src.rows, case.src.cols)]
    if sides and works(_square(case, sides[-1])):
        side = next((side for side in sides if works(_square(case, side))), sides[-1])
        lines.append(
            f"It worked on another image of {side} x {side}. If it is not meant for smaller ones, say so with "
            f"--least-size {side}x{side}, or in Python with least_size=({side}, {side})."
        )
    return CannotRun("\n".join(lines))


def _square(case: Case, side: int) -> Case:
    """With the parameters of this case, as far as they fit."""
    limits = Limits(storage="packed")
    factory = CaseFactory(case.variant, limits, fixed_draws(), "a larger image")
    params = params_from(case.variant, limits, (side, side), lambda param, _: case.params[param.name])
    return factory.recipe(factory.geometry(side, side), params).case()
