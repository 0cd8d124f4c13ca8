"""Finds the arguments that carry an operation's own parameters."""

from collections import defaultdict
from collections.abc import Sequence

from clconform.harness.cases.variant import Variant
from clconform.harness.signatures.meanings import Meaning, parse_meaning, stated_meanings, value_of
from clconform.harness.signatures.operations import narrows
from clconform.harness.signatures.programs import placeholders_used
from clconform.harness.signatures.reading import Reading, ask
from clconform.reference.params import Choice, Int, NumberArray, Real
from clconform.reports.formats.saved_case import MappedArgument


def operation_arguments(reading: Reading) -> dict[str, Meaning]:
    """By name. A catalogue operation's only parameter, if it is no whole number, may also be the only float."""
    if reading.variant is None:
        return {}
    operation, stated = reading.variant.operation, reading.stated
    params = {param.name.lower(): param for param in operation.params}
    values = [each for each in reading.declared if each.kind == "value"]
    found = {
        each.name: value_of(params[each.name.lower()].name)
        for each in values
        if each.name.lower() in params and (not str(stated[each.name]) or narrows(stated[each.name], operation))
    }
    floats = [each.name for each in values if not each.is_integer and not str(stated[each.name])]
    only = next(iter(params.values())) if len(params) == 1 and reading.blank.op else None
    if not found and len(floats) == 1 and isinstance(only, Real) and not isinstance(only, Int | NumberArray):
        return {floats[0]: value_of(only.name)}
    return found


def _shown_by_sizes(variant: Variant) -> set[str]:
    """The parameters on which an image's size depends, so that a kernel which gets the size knows them."""
    asked: defaultdict[str, int] = defaultdict(lambda: 1)
    for operand, _ in variant.operands:
        operand.size(64, 64, asked)
    return set(asked)


def require_every_parameter(reading: Reading, arguments: Sequence[MappedArgument]) -> None:
    """A parameter that the kernel is not told of must have just the value that the kernel is written for."""
    assert reading.variant
    spec, operation = reading.checked.spec, reading.variant.operation
    told = {name for each in arguments for name in parse_meaning(each.meaning).names}
    told |= {*placeholders_used(spec), *_shown_by_sizes(reading.variant)}
    stated, questions = stated_meanings(spec.args, reading.blank.entry), []
    for param in operation.params:
        meaning, name = stated.get(param.name), param.name
        if name not in told and (meaning is None or meaning.range):
            options = f" The values are {', '.join(map(str, param.options))}." if isinstance(param, Choice) else ""
            way = f"-D MACRO={{{name}}}" if name in reading.variant.choices else f"--arg ARGUMENT={name}"
            questions.append(
                f"{operation.name} has the parameter `{name}`: pass it with {way}, or state the value that the "
                f"kernel is written for with --arg {name}=VALUE.{options}"
            )
    ask(questions)
