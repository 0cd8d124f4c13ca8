"""The standard convention: one mapping that fits every type of an operation, whatever the arguments are called."""

from collections.abc import Sequence

from clconform.harness.cases.variant import Variant
from clconform.harness.signatures import names
from clconform.harness.signatures.declarations import Declared, Kind
from clconform.harness.signatures.narrowing import declared as declared_as
from clconform.reference.operands import Border, Role
from clconform.reference.params import Int, NumberArray
from clconform.reports.formats.saved_case import MappedArgument

_ROLE_NAMES = {Role.IN: "source", Role.MASK: "mask", Role.OUT: "destination", Role.IN_OUT: "in-out"}


def standard_arguments(variant: Variant) -> list[MappedArgument]:
    """A source that reads its parent is passed as the parent, and its margins follow the whole parameters."""

    def argument(name: str, meaning: str, kind: Kind = "value") -> MappedArgument:
        return MappedArgument(name=name, kind=kind, type="", meaning=meaning)

    arguments = []
    for operand, _ in variant.operands:
        name, offset = operand.name, "parent_offset" if operand.reads_parent else "offset"
        arguments.append(argument(name, _ROLE_NAMES.get(operand.role, "scratch"), "pointer"))
        arguments += argument(f"{name}_step", f"{name}.step"), argument(f"{name}_offset", f"{name}.{offset}")
    first, covered = variant.operands[0][0], variant.operands[variant.covered][0].name
    arguments += argument("rows", f"{covered}.rows"), argument("cols", f"{covered}.cols")
    params = [declared_as(param) for param in variant.operation.params if param.name not in variant.choices]
    early = [param for param in params if isinstance(param, Int) and first.reads_parent]
    arguments += [argument(param.name, param.name) for param in early]
    arguments += [argument(f"margin_{side}", f"{first.name}.{side}") for side in Border._fields if first.reads_parent]
    return arguments + [
        argument(param.name, f"table:{param.name}", "pointer")
        if isinstance(param, NumberArray)
        else argument(param.name, param.name)
        for param in params
        if param not in early
    ]


def follows_convention(declared: Sequence[Declared], variant: Variant) -> bool:
    """Whether the arguments have the convention's types in its order, and no name or qualifier says otherwise."""
    wanted, count = standard_arguments(variant), 3 * len(variant.operands)
    if [each.kind for each in declared] != [each.kind for each in wanted]:
        return False
    pointers, dst = declared[:count:3], variant.destinations[0]
    integers = [each for each in declared[: count + 2] if each.kind == "value"]
    measures = names.measures(declared[: count + 2], pointers)
    expected = [*["step", "offset"] * len(pointers), "rows", "cols"]
    own_names = {param.name for param in variant.operation.params}
    return (
        all(each.points_to_bytes for each in pointers)
        and all(each.is_integer and each.type and each.type.size == 4 for each in integers)
        and not any(names.like_an_output(each.name) and not each.read_only for each in pointers[:dst])
        and not any(each.read_only for each in pointers[dst:])
        and all(measures.get(each.name, [what])[0] == what for each, what in zip(integers, expected, strict=True))
        and all(a.name == b.name or a.name not in own_names for a, b in zip(declared, wanted, strict=True))
    )
