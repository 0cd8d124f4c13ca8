"""The operation that a mapped kernel is judged as: one of the catalogue's, or one that is built from the kernel."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from clconform.harness.bindings.arguments import ValueType, named_type
from clconform.harness.bindings.subject import find_operation
from clconform.harness.signatures.expressions import evaluate
from clconform.harness.signatures.meanings import IMAGE_ROLES, Meaning, parse_meaning, stated_meanings
from clconform.harness.signatures.parameters import case_lookup, constant, narrowed, parameter_for
from clconform.reference.operands import Operand, Params, Role, Size, SizeRule, Values, same_size
from clconform.reference.operation import Operation
from clconform.reference.pixels import PixelType, Signature
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES, KernelFile, KernelMapping, MappedArgument

_SMALLEST_SHARE = 2**-12  # of the largest value; a float that is not zero is at least this, and so of ordinary size


@cache  # images with the same rule may be one image
def _size_rule(size: tuple[str, ...], margin: str) -> SizeRule:
    def rule(rows: int, cols: int, params: Params) -> Size:
        lookup = case_lookup(rows, cols, params)
        width, height = (math.floor(evaluate(each, lookup)) for each in (*(size or ("cols", "rows")), "1")[:2])
        around = 2 * math.floor(evaluate(margin or "0", lookup))
        if max(width, height, around) > MAX_BUFFER_BYTES or around < 0:
            raise CannotRun(f"the size {width + around}x{height + around} is impossible")
        return max(height, 1) + around, max(width, 1) + around

    return rule if margin or size not in ((), ("cols", "rows")) else same_size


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


def own_operation(mapping: KernelMapping) -> Operation:
    meanings = [(each, parse_meaning(each.meaning)) for each in mapping.arguments or ()]
    operands = [_operand(each.name, meaning) for each, meaning in meanings if meaning.role in IMAGE_ROLES]
    # A table's length may depend on any other parameter, so tables come last.
    params = [
        parameter_for(each.name, meaning, type)
        for each, meaning in sorted(meanings, key=lambda pair: pair[1].role == "table")
        if meaning.is_parameter and (type := element_type(each, meaning))
    ]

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
        params=params,
    )


def catalogue_operation(spec: KernelFile, op: str, entry: str | None, arguments: Sequence[MappedArgument]) -> Operation:
    """It is the catalogue's own record, unless the user narrows its parameters or values, or adds scratch images."""
    operation, stated = find_operation(op), stated_meanings(spec.args, entry)
    meanings = [(each.name, parse_meaning(each.meaning)) for each in arguments]
    params = [
        narrowed(each, stated[each.name]) if narrows(stated.get(each.name), operation) else each
        for each in operation.params
    ]
    scratch = [_operand(name, meaning) for name, meaning in meanings if meaning.role == "scratch"]
    sources = [meaning for _, meaning in meanings if meaning.role == "source"]
    ranges = [values_of(each) for each in sources] or [values_of(parse_meaning(spec.values or "any"))] * 4
    if params == list(operation.params) and not scratch and not any(ranges):
        return operation
    operands = [operand for operand, _ in operation.typed_operands(max(operation.signatures, key=_image_count))]
    own = [each for each in operation.operands if each.role is Role.IN]
    own += [each for each in operands if each.role is Role.IN][len(own) :]
    ranged = [
        replace(each, values=values, float_values=None) if values and not each.is_mask else each
        for each, values in zip(own, [*ranges, *[None] * len(own)], strict=False)
    ]
    others = [each for each in operation.operands if each.role is not Role.IN]
    return replace(operation, params=params, operands=[*ranged, *others, *scratch])


def _image_count(signature: Signature) -> int:
    return len(signature.sources)


def narrows(meaning: Meaning | None, operation: Operation) -> bool:
    """Whether a meaning gives values, and is not worked out from sizes or from the operation's parameters."""
    known = {"cols", "rows", *(param.name for param in operation.params)}
    return meaning is not None and not any(name in known or "." in name for name in meaning.names)
