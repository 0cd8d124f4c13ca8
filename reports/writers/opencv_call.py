"""The OpenCV call in a saved case, vetted before it goes into a script that someone will run."""

import ast
import keyword
import re
from collections.abc import Collection

from clconform.reports.errors import CannotRun

MAX_LENGTH = 1000
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.BitOr, ast.USub, ast.UAdd)


def vetted(call: str, names: Collection[str]) -> str:
    """The call, if it is only calls of `cv2.<name>` on `names`, numbers, tuples and arithmetic."""
    for name in names:
        if not _NAME.fullmatch(name) or keyword.iskeyword(name) or name == "cv2":
            raise CannotRun(f"{name!r} cannot name an image or a parameter in a script")
    refusal = CannotRun(f"{call[:MAX_LENGTH]!r} is not a plain OpenCV call, so it is not put in a script")
    if len(call) > MAX_LENGTH:
        raise refusal
    try:
        tree = ast.parse(call, mode="eval").body
        if isinstance(tree, ast.Call | ast.Subscript) and _is_plain(tree, names):
            return ast.unparse(tree)  # which leaves comments and odd spellings behind
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise refusal from error
    raise refusal


def _is_plain(node: ast.expr, names: Collection[str]) -> bool:
    match node:
        case ast.Constant(value):
            # No strings: with one, cv2.imwrite could name a file.
            return value is None or isinstance(value, int | float)
        case ast.Name(name):
            return name in names
        case ast.Attribute(ast.Name("cv2"), name):
            return bool(_NAME.fullmatch(name))
        case ast.Tuple(items):
            parts = items
        case ast.Call(ast.Attribute() as function, arguments, keywords) if all(each.arg for each in keywords):
            parts = [function, *arguments, *(each.value for each in keywords)]
        case ast.Subscript(ast.Call() as call, ast.Constant(int())):  # one of a call's several results
            parts = [call]
        case ast.BinOp(left, operator, right) if isinstance(operator, _OPERATORS):
            parts = [left, right]
        case ast.UnaryOp(sign, operand) if isinstance(sign, _OPERATORS):
            parts = [operand]
        case _:
            return False
    return all(_is_plain(part, names) for part in parts)
