"""Expands the macros in `#include MACRO`, to learn which header it names."""

import re
from collections.abc import Callable
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\w+|##|\s+|.')
_LONGEST = 4096  # tokens; no file has a longer name


class Macro(NamedTuple):
    parameters: list[str] | None  # None if it takes no brackets
    body: str


def parse_macro(definition: str) -> Macro:
    """From what follows `#define`."""
    match = re.fullmatch(r"\w*(?:\(([^)]*)\))?(.*)", definition, re.DOTALL)
    assert match
    parameters = None if match[1] is None else [name.strip() for name in match[1].split(",")]
    return Macro(parameters, match[2].strip())


def expand(text: str, find: Callable[[str], Macro | None], active: frozenset[str] = frozenset()) -> str:
    """`active` holds the macros that are being expanded, which C does not expand again."""
    tokens, result = _TOKEN.findall(text), ""
    while tokens and len(result) < _LONGEST:
        token = tokens.pop(0)
        macro = find(token) if token.isidentifier() and token not in active else None
        arguments = _take_arguments(tokens) if macro and macro.parameters is not None else []
        if macro is None or arguments is None:
            result += token
            continue
        given = dict(zip(macro.parameters or (), arguments, strict=False))
        body = _substitute(macro.body, given, lambda argument: expand(argument, find, active))
        result += expand(body, find, active | {token})
    return result


def _take_arguments(tokens: list[str]) -> list[str] | None:
    """Remove a bracketed list from the front of the tokens. None if there is none."""
    if not "".join(tokens).lstrip().startswith("("):
        return None
    del tokens[: tokens.index("(") + 1]
    arguments, depth = [""], 1
    while tokens:
        token = tokens.pop(0)
        depth += (token == "(") - (token == ")")
        if depth == 0:
            break
        if token == "," and depth == 1:
            arguments.append("")
        else:
            arguments[-1] += token
    return [argument.strip() for argument in arguments]


def _substitute(body: str, arguments: dict[str, str], expanded: Callable[[str], str]) -> str:
    tokens = _TOKEN.findall(re.sub(r"\s*##\s*", "##", re.sub(r"#\s+", "#", body)))
    result = ""
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token not in arguments:
            result += "" if token in ("#", "##") else token
        elif before == "#":
            result += f'"{arguments[token]}"'
        else:
            result += arguments[token] if "##" in (before, after) else expanded(arguments[token])
    return result
