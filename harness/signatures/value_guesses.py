"""Finds the arguments that carry an operation's own parameters."""

from collections.abc import Sequence

from clconform.harness.cases.variant import Variant
from clconform.harness.signatures.launching import image_positions
from clconform.harness.signatures.meanings import Meaning, parse_meaning, value_of
from clconform.harness.signatures.narrowing import declared, narrowings
from clconform.harness.signatures.programs import placeholders_used
from clconform.harness.signatures.reading import Reading, ask
from clconform.reference.params import Choice, Int, NumberArray, Real
from clconform.reports.formats.saved_case import MappedArgument


def operation_arguments(reading: Reading) -> dict[str, Meaning]:
    """By name. A catalogue operation's only parameter, if it is no whole number, may also be the only float."""
    if reading.variant is None:
        return {}
    operation, stated, args = reading.variant.operation, reading.stated, reading.checked.spec.args
    params = {param.name.lower(): param for param in operation.params}
    values = [each for each in reading.declared if each.kind == "value"]
    found = {
        each.name: value_of(param.name)
        for each in values
        if (param := params.get(each.name.lower()))
        and not (str(stated[each.name]) and (stated[each.name].names or f"{reading.blank.op}.{param.name}" in args))
    }
    floats = [each.name for each in values if not each.is_integer and not str(stated[each.name])]
    only = declared(operation.params[0]) if len(params) == 1 and reading.blank.op else None
    if not found and len(floats) == 1 and isinstance(only, Real) and not isinstance(only, Int | NumberArray):
        return {floats[0]: value_of(only.name)}
    return found


def sides_that_are_parameters(variant: Variant) -> dict[tuple[int, str], str]:
    """For each image's position, and `rows` or `cols`, the parameter that is just that."""
    marks = {param.name: 10_007 * number for number, param in enumerate(variant.operation.params, 1)}
    return {
        (position, side): name
        for position, (operand, _) in enumerate(variant.operands)
        for side, extent in zip(("rows", "cols"), operand.size(64, 64, marks), strict=True)
        for name in marks
        if extent == marks[name]
    }


def assumed_values(
    reading: Reading, arguments: Sequence[MappedArgument], also_told: Sequence[str] = ()
) -> dict[str, str]:
    """A parameter that the kernel is not told of must have just the value that the kernel is written for.

    Returns those for which the catalogue knows that value, and asks for the others.
    """
    assert reading.variant
    spec, operation = reading.checked.spec, reading.variant.operation
    told = {*also_told, *(name for each in arguments for name in parse_meaning(each.meaning).names)}
    images = {position: name for name, position in image_positions(arguments, reading.variant).items()}
    sides = sides_that_are_parameters(reading.variant)
    told |= {name for (position, side), name in sides.items() if f"{images[position]}.{side}" in told}
    told |= set(placeholders_used(spec))
    stated, assumed, questions = narrowings(spec.args, operation, reading.stated), {}, []
    for param in operation.params:
        meaning, name = stated.get(param.name), param.name
        if name in told or (meaning and not meaning.range and len(getattr(param, "options", [0])) == 1):
            continue
        if meaning is None and param.unless_told is not None:
            assumed[name] = str(param.unless_told)
            continue
        options = f", one of {', '.join(map(str, param.options))}" if isinstance(param, Choice) else ""
        way = f"-D MACRO={{{name}}}" if name in reading.variant.choices else f"--arg ARGUMENT={name}"
        questions.append(
            f"{operation.name} has `{name}`: pass it with {way}, or fix it with --arg {name}=VALUE{options}."
        )
    ask(questions)
    return assumed
