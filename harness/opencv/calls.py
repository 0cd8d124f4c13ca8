"""Chooses the OpenCV call for a case."""

import ast
from functools import cache
from typing import NamedTuple

from clconform.harness.cases.case import Case
from clconform.reference.operands import Role
from clconform.reports.formats.saved_case import Gives


class ChosenCall(NamedTuple):
    expression: str
    gives: Gives


def chosen_call(case: Case, may_leave_out: bool) -> ChosenCall:
    """With `may_leave_out`, a case whose destinations are as OpenCV would make them gets no optional arguments."""
    variant, call = case.variant, case.variant.operation.opencv_call
    assert call
    expression = variant.opencv_expression
    if call.gives_values:
        return ChosenCall(expression, "values")
    if may_leave_out and _has_fresh_destinations(case):
        names = frozenset(image.name for image in case.destinations)
        if short := _without(call.short or expression, names):
            return ChosenCall(short, "images")
    return ChosenCall(expression, "nothing")


def _has_fresh_destinations(case: Case) -> bool:
    keeps_pixels = any(operand.role in (Role.MASK, Role.IN_OUT) for operand, _ in case.variant.operands)
    continuous = all(image.offset == 0 and image.step == image.lines[1] for image in case.destinations)
    return continuous and not keeps_pixels and not case.in_place


@cache
def _without(expression: str, names: frozenset[str]) -> str:
    """The expression with these arguments left out, or "" if it also uses them in another way."""

    def is_named(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id in names

    tree = ast.parse(expression, mode="eval")
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        call.keywords = [each for each in call.keywords if not is_named(each.value)]
        while call.args and is_named(call.args[-1]):
            call.args.pop()
        call.args = [ast.Constant(None) if is_named(each) else each for each in call.args]
    return "" if any(map(is_named, ast.walk(tree))) else ast.unparse(tree)
