"""Arithmetic in options, such as `cols // 2` or `2 * radius + 1`. A saved case holds these, so none is run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from clconform.reports.errors import CannotRun

Lookup = Callable[[str], Any]

_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)?")
_LONGEST = 200
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "ceil": math.ceil}


@cache
def names_in(text: str) -> tuple[str, ...]:
    return tuple(name for name in _NAME.findall(text) if name not in _FUNCTIONS)


def evaluate(text: str, lookup: Lookup) -> Any:
    try:
        return _parsed(text)(lookup)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise CannotRun(f"cannot work out `{text}`: {error}") from None


def require_valid(text: str) -> None:
    _parsed(text)


@cache
def _parsed(text: str) -> Callable[[Lookup], Any]:
    def function_of(node: ast.expr) -> Callable[[Lookup], Any]:
        match node:
            case ast.Constant(int(number) | float(number)):
                return lambda lookup: number
            case ast.Constant(str(name)):
                return lambda lookup: lookup(name)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return applied(_OPERATORS[type(sign)], [left, right])
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return applied(_OPERATORS[type(sign)], [operand])
            case ast.Call(ast.Constant(str(name)), operands, []) if name in _FUNCTIONS:
                return applied(_FUNCTIONS[name], operands)
        raise SyntaxError

    def applied(function: Callable[..., Any], operands: list[ast.expr]) -> Callable[[Lookup], Any]:
        parts = [function_of(each) for each in operands]
        return lambda lookup: function(*[part(lookup) for part in parts])

    try:
        if len(text) > _LONGEST or re.search(r"[^\w\s.,()+*/%-]", text):
            raise SyntaxError
        # Names are quoted, because some of a kernel's, such as `in`, are keywords in Python.
        return function_of(ast.parse(_NAME.sub(r"'\g<0>'", text).strip(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise CannotRun(f"{text!r:.220} is not arithmetic on numbers and names, such as 2*radius+1") from None
