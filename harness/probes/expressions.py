"""Probes made from a kernel's traced calls: one call, or a few of which each takes the result of the one before."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeBuffer, ProbeCase, ProbeKernel, Setting
from clconform.harness.probes.tracing import Traceable, TracedCall
from clconform.reference.builtins.answers import Answer, Claims
from clconform.reference.builtins.c_types import CType, extensions_for
from clconform.reference.builtins.rows import Call
from clconform.reference.depths import Array

_LONGEST = 3
_NAMES = "xyzuvwpq"


class Chain(NamedTuple):
    """The innermost call first. Each later one has the result of the one before as its operand at that place."""

    functions: tuple[Traceable, ...]
    places: tuple[int, ...]


def _stacked(calls: Sequence[TracedCall]) -> list[Array]:
    return [np.stack(column) for column in zip(*(call.operands for call in calls), strict=True)]


def _answer(calls: Sequence[TracedCall], claims: Claims) -> Answer:
    row, overload = calls[0].function
    return row.answers(overload, _stacked(calls), claims)[0]


def _is_defined(calls: Sequence[TracedCall], claims: Claims) -> Array:
    (row, overload), operands = calls[0].function, np.broadcast_arrays(*_stacked(calls))
    if row.defined is None:
        return np.ones(len(calls), bool)
    with np.errstate(all="ignore"):
        return np.asarray(row.defined(Call(claims, calls[0].result.dtype, overload.width), *operands).all(axis=1))


class Verdicts(NamedTuple):
    """Each holds the `id` of calls."""

    defined: set[int]
    wrong: set[int]
    exact: set[int]  # their result is the only right one


def verdicts_on(calls: Sequence[TracedCall], claims: Claims) -> Verdicts:
    by_function, found = defaultdict(list), Verdicts(set(), set(), set())
    for call in calls:
        by_function[call.function].append(call)
    for same in by_function.values():
        answer = _answer(same, claims)
        right = np.asarray(answer.accepted.contains(np.stack([call.result for call in same])).all(axis=1))
        for call, is_defined, is_right in zip(same, _is_defined(same, claims), right, strict=True):
            if is_defined:
                found.defined.add(id(call))
                found.wrong.update([] if is_right else [id(call)])
                found.exact.update([id(call)] if is_right and answer.tolerance is None else [])
    return found


class ExpressionProbe(Probe):
    """`runs` has the calls of the chain, for each time that the kernel went through it."""

    by_lane = True

    def __init__(self, chain: Chain, runs: Sequence[Sequence[TracedCall]]) -> None:
        self._runs, self._inputs = runs, list[tuple[str, CType, int, int]]()  # a name, a type, a call and its operand
        expression = ""
        for step, (function, fed) in enumerate(zip(chain.functions, (None, *chain.places), strict=True)):
            arguments = []
            for place, type in enumerate(function.types[:-1]):
                if place != fed:
                    self._inputs.append((_NAMES[len(self._inputs)], type, step, place))
                arguments.append(expression if place == fed else f"{self._inputs[-1][0]}[i]")
            expression = function.row.call(function.overload, arguments)
        self._expression, self._result = expression, chain.functions[-1].types[-1]
        overload, last = chain.functions[0].overload, chain.functions[-1].row
        builtin = last
        if chain.places:
            # The title leaves out the width, so that one expression on several widths is one finding.
            shown = re.sub(r"(convert_[a-z]+)\d+", r"\1", expression)
            name = "_of_".join(each.row.name for each in reversed(chain.functions))
            sections = "; ".join(dict.fromkeys(each.row.section for each in chain.functions))
            builtin = replace(last, name=name, shown_as=shown.replace("[i]", ""), section=sections, kin="")
        super().__init__(builtin, str(CType(overload.element, overload.width)), overload.form)

    def kernel(self) -> ProbeKernel:
        parameters = (*(f"global const {type} *{name}" for name, type, *_ in self._inputs), f"global {self._result} *r")
        elements = [each.element for call in self._runs[0] for each in call.function.types]
        return ProbeKernel(parameters, (f"r[i] = {self._expression};",), extensions_for(elements))

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        runs = [self._runs[index % len(self._runs)] for index in range(-(-len(self._runs) // GROUP_SIZE) * GROUP_SIZE)]
        buffers = [
            ProbeBuffer.of(name, np.stack([run[step].operands[place] for run in runs]), type.lanes)
            for name, type, step, place in self._inputs
        ]
        answer = _answer([run[-1] for run in runs], setting.claims)
        yield ProbeCase([*buffers, ProbeBuffer.result("r", answer, self._result.dtype, self._result.lanes)], len(runs))


def single_calls(calls: Sequence[TracedCall], verdicts: Verdicts) -> list[ExpressionProbe]:
    """For each function that gave a wrong result, the first to do so first."""
    by_function = defaultdict(list)
    for call in calls:
        if id(call) in verdicts.wrong:
            by_function[call.function].append([call])
    return [ExpressionProbe(Chain((function,), ()), runs) for function, runs in by_function.items()]


def chains_of(calls: Sequence[TracedCall], verdicts: Verdicts) -> list[ExpressionProbe]:
    """The shortest first. One call feeds another if it is the work item's latest with that very result."""
    runs: defaultdict[Chain, list[tuple[TracedCall, ...]]] = defaultdict(list)
    ending_in: dict[object, list[tuple[Chain, tuple[TracedCall, ...]]]] = {}

    def key(item: int, values: Array) -> object:
        return item, values.dtype, values.tobytes()

    for call in calls:
        if id(call) not in verdicts.defined:
            continue
        longer = [
            (Chain((*chain.functions, call.function), (*chain.places, place)), (*run, call))
            for place, operand in enumerate(call.operands)
            for chain, run in ending_in.get(key(call.item, operand), ())
            if len(run) < _LONGEST
        ]
        for chain, run in longer:
            runs[chain].append(run)
        if id(call) in verdicts.exact:  # or the next call's operand would not be known beforehand
            ending_in[key(call.item, call.result)] = [(Chain((call.function,), ()), (call,)), *longer]
    return [ExpressionProbe(chain, runs[chain]) for chain in sorted(runs, key=lambda chain: len(chain.functions))]
