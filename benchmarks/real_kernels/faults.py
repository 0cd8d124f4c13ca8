"""Seeds one fault in a kernel by a mechanical rule. No rule knows any kernel's text."""

import re
from typing import NamedTuple

from benchmarks.real_kernels.sample import definitions, without_comments


class Rule(NamedTuple):
    name: str
    pattern: str  # its one group is replaced
    replacement: str  # {} stands for what the group held
    last: bool = False  # whether it starts from the last place that matches, and not from the first
    needs_simulator: bool = False  # a driver that runs work items in turn may hide the fault


RULES = [
    Rule("a bounds check lets one more through", r"if\s*\(+\s*[\w()]+\s*(>=|<)\s*[A-Za-z]", "{other}"),
    Rule("a sum becomes a difference", r"[\w)\]]\s(\+)\s[\w(]", "-", last=True),
    Rule("a barrier is left out", r"(barrier\s*\([^;]*\))\s*;", "", needs_simulator=True),
    Rule("a float constant grows by 0.01", r"(?<![\w.])(\d+\.\d*f)\b", "({} + 0.01f)", last=True),
    Rule("a row number is taken for a column number", r"\bget_global_id\s*\(\s*(0)\s*\)", "1"),
    Rule("a product becomes a sum", r"(?<!float)(?<!int)(?<!char)[\w)\]]\s(\*)\s[\w(]", "+", last=True),
    Rule("a sum forgets its earlier value", r"[\w\]]\s*([+*-]=)", "=", last=True),
    Rule("a loop stops one short", r"for\s*\([^;]*;[^;<]*(<=)", "<", last=True),
]
_OTHER_COMPARISON = {">=": ">", "<": "<="}
_CONDITIONAL = re.compile(r"^\s*#\s*if(?:(?!^\s*#\s*if).)*?^\s*#\s*endif", re.DOTALL | re.MULTILINE)


class Seeded(NamedTuple):
    rule: Rule
    line: int
    column: int
    source: str


def edits(source, entry, turn):
    """Every edit, in a fixed order. Kernels take turns with the rules, and each rule goes through its places."""
    start, end = next((start, end) for name, start, end in definitions(source) if name == entry)
    body_start = without_comments(source).index("{", start)
    body, count = without_comments(source)[body_start:end], 1
    while count:  # code under an #if may never be built
        body, count = _CONDITIONAL.subn(lambda block: " " * len(block[0]), body)
    for rule in RULES[turn % len(RULES) :] + RULES[: turn % len(RULES)]:
        for place in list(re.finditer(rule.pattern, body))[:: -1 if rule.last else 1]:
            first, after = (body_start + each for each in place.span(1))
            text = rule.replacement.format(place[1], other=_OTHER_COMPARISON.get(place[1]))
            line, column = source.count("\n", 0, first) + 1, first - source.rfind("\n", 0, first)
            yield Seeded(rule, line, column, source[:first] + text + source[after:])
