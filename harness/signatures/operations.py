"""The operation that a mapped kernel is judged as: one of the catalogue's, or one that is built from the kernel."""

import math
import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from clconform.harness.bindings.arguments import ValueType, named_type
from clconform.harness.bindings.subject import find_operation
from clconform.harness.signatures.expressions import evaluate, names_in
from clconform.harness.signatures.meanings import IMAGE_ROLES, Meaning, parse_meaning
from clconform.harness.signatures.narrowing import narrowed, narrowings
from clconform.harness.signatures.parameters import case_lookup, constant, parameter_for
from clconform.reference.operands import Operand, Params, Role, Size, SizeRule, Values, same_size
from clconform.reference.operation import Maths, Operation
from clconform.reference.params import Parameter
from clconform.reference.pixels import PixelType, Signature
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES, KernelFile, KernelMapping, MappedArgument

_LONG_SIDE = 4096
_SMALLEST_SHARE = 2**-12  # of the largest value; a float that is not zero is at least this, and so of ordinary size


@cache  # images with the same rule may be one image
def _size_rule(size: tuple[str, ...], margin: str) -> SizeRule:
    def rule(rows: int, cols: int, params: Params) -> Size:
        lookup = case_lookup(rows, cols, params)
        width, height = (math.floor(evaluate(each, lookup)) for each in (*(size or ("cols", "rows")), "1")[:2])
        around = 2 * math.floor(evaluate(margin or "0", lookup))
        if around < 0:
            raise CannotRun(f"the margin {margin} is negative")
        if max(width, height, around) > MAX_BUFFER_BYTES:
            raise CannotRun(f"the size {width + around}x{height + around} is impossible")
        return max(height, 1) + around, max(width, 1) + around

    return rule if margin or size not in ((), ("cols", "rows")) else same_size


def least_size(mapping: KernelMapping, stated: Size) -> Size:
    """The least at which no image is empty, as one of `cols//2` or `cols-2*radius` columns would be."""
    meanings = {each.name: parse_meaning(each.meaning) for each in mapping.arguments or ()}
    sides = [side for each in meanings.values() if each.role in IMAGE_ROLES for side in each.size]
    ends = {name: each.range or each.values for name, each in meanings.items() if each.is_parameter and not each.role}

    def fits(rows: int, cols: int) -> bool:
        for end in (0, -1):
            params = {name: constant(each[end]) for name, each in ends.items() if not names_in(each[end])}
            known = [side for side in sides if {*names_in(side)} <= {"cols", "rows", *params}]
            if any(evaluate(side, case_lookup(rows, cols, params)) < 1 for side in known):
                return False
        return True

    rows = bisect(range(_LONG_SIDE), False, stated[0], key=lambda side: fits(side, _LONG_SIDE))
    cols = bisect(range(_LONG_SIDE), False, stated[1], key=lambda side: fits(_LONG_SIDE, side))
    if not fits(rows, cols):
        raise CannotRun(f"an image can be empty with the sizes {', '.join(sides)}: mend them, or add --least-size")
    return rows, cols


def values_of(meaning: Meaning) -> Values | None:
    if not (ends := meaning.range or meaning.values):
        return None
    low, high = constant(ends[0]), constant(ends[-1])
    if len(meaning.values) > 1 or not -math.inf < low <= high < math.inf:
        raise CannotRun(f"an image's values must be one number, or a finite range from low to high, not {meaning}")
    return Values(low, high, min(max(-low, high), 1) * _SMALLEST_SHARE if low <= 0 <= high else 0)


def _operand(name: str, meaning: Meaning) -> Operand:
    size, pixel = _size_rule(meaning.size, meaning.margin), str(meaning.type or "8UC1")
    return Operand(name, IMAGE_ROLES[meaning.role], size, values_of(meaning), type=pixel)


def element_type(argument: MappedArgument, meaning: Meaning) -> ValueType | None:
    """A stated type comes first, since a structure has to be given as numbers of one type."""
    return ValueType(meaning.type.dtype, meaning.type.channels) if meaning.type else named_type(argument.type)


def _parameters(arguments: Sequence[MappedArgument]) -> list[Parameter]:
    """Each comes after those that its range or length is worked out from."""
    found = {}
    for each in arguments:
        if (meaning := parse_meaning(each.meaning)).is_parameter and (type := element_type(each, meaning)):
            found[each.name] = meaning, type
    needs = {
        name: [other for text in (*meaning.range, *meaning.size) for other in names_in(text) if other in found]
        for name, (meaning, _) in found.items()
    }
    try:
        return [parameter_for(name, *found[name]) for name in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise CannotRun(f"the ranges of {' and '.join(error.args[1][1:])} depend on one another") from None


def own_operation(mapping: KernelMapping) -> Operation:
    meanings = [(each, parse_meaning(each.meaning)) for each in mapping.arguments or ()]
    operands = [_operand(each.name, meaning) for each, meaning in meanings if meaning.role in IMAGE_ROLES]

    def types(*roles: Role) -> tuple[PixelType, ...]:
        return tuple(PixelType.parse(each.type) for each in operands if each.role in roles)

    signature = Signature(types(Role.IN), types(Role.OUT, Role.IN_OUT))
    if not signature.destinations:
        raise CannotRun("it has no destination. Name one with --arg NAME=destination.")
    if all(each.size is not same_size for each in operands):
        raise CannotRun("every image has a size of its own. Leave one without, for `cols` and `rows` to measure.")
    return Operation(
        name=re.sub(r"[^a-z0-9_]", "_", str(mapping.entry).lower()),
        model=None,
        signatures=[replace(signature, label=mapping.type or str(signature.first))],
        operands=operands,
        params=_parameters(mapping.arguments or ()),
    )


def catalogue_operation(spec: KernelFile, mapping: KernelMapping) -> Operation:
    """It is the catalogue's own record, unless the mapping narrows it or adds to it."""
    operation, arguments = find_operation(mapping.op), mapping.arguments or []
    stated = narrowings(spec.args, operation, [each.name for each in arguments])
    assumed = {name: parse_meaning(text) for name, text in mapping.assumed.items()}
    params = [
        narrowed(each, meaning, each.name in stated) if (meaning := (assumed | stated).get(each.name)) else each
        for each in operation.params
    ]
    # The kernel's own parameters come first, since the operation's may be worked out from them.
    used = {name for each in stated.values() for text in each.range or each.values for name in names_in(text)}
    own = _parameters([each for each in arguments if parse_meaning(each.meaning).range or each.name in used])
    operands = _operands(operation, spec, arguments)
    if not (stated or assumed or own or operands):
        return operation

    if clashes := {each.name for each in own} & {*(each.name for each in params), *(each.name for each in operands)}:
        raise CannotRun(f"{operation.name} has its own `{min(clashes)}`, so the kernel's needs a value, not a range")

    def model(maths: Maths, *sources: Any, **given: Any) -> Any:
        assert operation.model
        return operation.model(maths, *sources, **{each.name: given[each.name] for each in params})

    return replace(
        operation, original=operation, model=model, params=[*own, *params], operands=operands or operation.operands
    )


def _operands(operation: Operation, spec: KernelFile, arguments: Sequence[MappedArgument]) -> list[Operand]:
    """With the user's ranges and scratch images, or empty if there are none."""
    meanings = {each.name: parse_meaning(each.meaning) for each in arguments}
    scratch = [_operand(name, meaning) for name, meaning in meanings.items() if meaning.role == "scratch"]
    ranges = [values_of(each) for each in meanings.values() if each.role == "source"]
    usual = values_of(parse_meaning(spec.values or "any"))
    if not (scratch or usual or any(ranges)):
        return []
    fullest = max(operation.signatures, key=lambda each: len(each.sources))
    sources = [each for each in operation.operands if each.role is Role.IN]
    sources += [each for each, _ in operation.typed_operands(fullest) if each.role is Role.IN][len(sources) :]
    for index, each in enumerate(sources):
        if (values := ranges[index] if index < len(ranges) else usual) and not each.is_mask:
            sources[index] = replace(each, values=values, float_values=None)
    return [*sources, *(each for each in operation.operands if each.role is not Role.IN), *scratch]
