"""Has a kernel print the operands and the result of every call that it makes to a built-in function."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clconform.reference.builtins.c_types import CType, integer_like
from clconform.reference.builtins.rows import Function, Overload
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reference.depths import Array

_CONVERSION = re.compile(r"\b(convert_[a-z]+)\d*(\w*)")
_PASTED = ("convert_int", "convert_float", "convert_double")  # a kernel may put these names together from parts
_LINE = re.compile(r"^traced (\d+) (\d+) (\d+)((?: [0-9a-f]+)+)$", re.MULTILINE)


class Traceable(NamedTuple):
    row: Function
    overload: Overload

    @property
    def types(self) -> list[CType]:
        """Of the operands, and then of the result."""
        return [each.type for side in self.row.operands(self.overload) for each in side]


class TracedCall(NamedTuple):
    function: Traceable
    item: int  # the work item that made it
    operands: Sequence[Array]  # the lanes of each
    result: Array


def traceable_in(source: str, elements: Collection[str]) -> list[Traceable]:
    """Every overload, on these element types, of each function that the source names."""
    names = {*re.findall(r"\b(\w+)\(", source), *_PASTED, *map("".join, _CONVERSION.findall(source))}
    found = [
        Traceable(FUNCTIONS[name], overload)
        for name in sorted(names & FUNCTIONS.keys())
        for overload in FUNCTIONS[name].overloads()
        if len(FUNCTIONS[name].operands(overload)[1]) == 1
    ]
    return [each for each in found if all(type.element in elements for type in each.types)]


def _wrapper(number: int, function: Traceable) -> tuple[str, str]:
    """The built-in's name in the source, and a function that calls it and prints a line for each lane."""
    row, overload = function
    (arguments, _), types = row.operands(overload), function.types
    call = row.call(overload, [each.name for each in arguments])
    name, values = call.partition("(")[0], [*(each.name for each in arguments), call]
    unions = " ".join(
        f"union {{ {type} all; {integer_like(type.element, False)} lane[{type.room}]; }} v{index} = {{{value}}};"
        for index, (type, value) in enumerate(zip(types, values, strict=True))
    )
    lanes = ", ".join(f"(ulong)v{index}.lane[l % {type.lanes}]" for index, type in enumerate(types))
    return name, (
        f"static __attribute__((overloadable)) {types[-1]} traced_{name}"
        f"({', '.join(f'{each.type} {each.name}' for each in arguments)}) {{ {unions} "
        f"for (int l = 0; l < {max(type.lanes for type in types)}; l++) "
        f'printf("traced {number} %d %d{" %lx" * len(types)}\\n", traced_item, l, {lanes}); '
        f"return v{len(types) - 1}.all; }}"
    )


def prelude(functions: Sequence[Traceable]) -> str:
    """To be put before a source. A driver may itself define the names as macros, so they are taken over last."""
    wrappers = [_wrapper(number, each) for number, each in enumerate(functions)]
    has_doubles = any(type.element == "double" for each in functions for type in each.types)
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp64 : enable"] if has_doubles else []
    lines += ["#define traced_item (int)(get_global_id(1) * get_global_size(0) + get_global_id(0))"]
    lines += [text for _, text in wrappers]
    lines += [f"#undef {name}\n#define {name} traced_{name}" for name in dict.fromkeys(name for name, _ in wrappers)]
    return "\n".join([*lines, ""])


def read_calls(printed: str, functions: Sequence[Traceable]) -> Iterator[TracedCall]:
    """In the order in which they ended. A driver may drop lines when its buffer is full, and those calls are lost."""
    pending: defaultdict[tuple[int, int], list[list[int]]] = defaultdict(list)
    for number, item, lane, words in _LINE.findall(printed):
        function, lanes = functions[int(number)], pending[int(number), int(item)]
        types, values = function.types, [int(word, 16) for word in words.split()]
        if int(lane) != len(lanes) or len(values) != len(types):
            lanes.clear()
            continue
        lanes.append(values)
        if len(lanes) == max(type.lanes for type in types):
            columns = np.array(lanes, np.uint64).T
            *operands, result = (
                column[: type.lanes].astype(f"u{type.dtype.itemsize}").view(type.dtype)
                for column, type in zip(columns, types, strict=True)
            )
            yield TracedCall(function, int(item), operands, result)
            lanes.clear()
