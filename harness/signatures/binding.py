"""Turns a kernel's mapping into an ordinary binding."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import lcm
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from clconform.harness.bindings.arguments import ValueType, named_type
from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.kernel_runner import BuiltProgram, KernelRunner
from clconform.harness.bindings.launch import Launch, Program
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Limits, Storage
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.protocol import Local
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.signatures.declarations import Declarations, kind_of
from clconform.harness.signatures.launching import MappedLauncher, image_positions, shape_for
from clconform.harness.signatures.meanings import SAME_STEP, Grid, parse_grid, parse_meaning
from clconform.harness.signatures.narrowing import declared
from clconform.harness.signatures.operations import catalogue_operation, element_type, least_size, own_operation
from clconform.harness.signatures.programs import placeholders, program_of, signature_named
from clconform.harness.signatures.standard import standard_arguments
from clconform.harness.user_modules import function_file
from clconform.reference.operands import Size
from clconform.reference.operation import Operation
from clconform.reference.params import PerChannel
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES, KernelFile, KernelMapping, MappedArgument


class Checked(NamedTuple):
    """A kernel file with its text, and with the text of the kernel file that it is compared with."""

    spec: KernelFile
    source: str
    reference_source: str = ""

    @property
    def reference(self) -> "Checked":
        other = reference_file(self.spec)
        assert other
        return Checked(other, self.reference_source)


def reference_file(spec: KernelFile) -> KernelFile | None:
    """From `--against OTHER.cl[:ENTRY]`. It is built with the same options."""
    if spec.against is None or function_file(spec.against):
        return None
    path, _, entry = spec.against.rpartition(":")
    path, entry = (path, entry) if path and entry.isidentifier() else (spec.against, "")
    return structs.replace(spec, path=path, entry=entry or None, against=None, mappings=[])


@dataclass(frozen=True, eq=False)
class MappedBinding(Binding):
    spec: KernelFile = field(kw_only=True)
    mapping: KernelMapping = field(kw_only=True)

    @property
    def saved_spec(self) -> KernelFile:
        """What a replay needs, which is neither the other kernels' mappings nor the user's pictures."""
        return structs.replace(self.spec, mappings=[self.mapping], images=[], sizes=[])

    def variants(self, asked: Iterable[str] = ()) -> list[Variant]:
        """A mapping is for one type, and not for the mixed types that start with its label."""
        label = self.mapping.type
        return [each for each in super().variants(asked) if not label or each.signature.label == label]

    def limits(self, variant: Variant) -> Limits:
        limits, arguments = super().limits(variant), _arguments(self.mapping, variant)
        asked = {name for each in arguments for name in parse_meaning(each.meaning).names}
        storage: dict[str, Storage] = {operand.name: "packed" for operand, _ in variant.operands}
        same_step, word_size = [], 1
        for each in arguments:
            if (position := image_positions(arguments, variant).get(each.name)) is not None:
                operand, pixel = variant.operands[position]
                storage[operand.name] = _storage(each, asked)
                if storage[operand.name] != "packed" and _pointee_size(each) > pixel.size:
                    word_size = lcm(word_size, _pointee_size(each))
                same_step += [operand.name] * (SAME_STEP in parse_meaning(each.meaning).flags)
        whole_pixels = bool(same_step) or any(name.endswith("_in_pixels") for name in asked)
        narrow = [
            np.iinfo(type.dtype).max
            for each in arguments
            if _is_a_side(each) and (type := named_type(each.type)) and type.dtype.kind != "f"
        ]
        return replace(
            limits,
            longest_side=min(narrow, default=MAX_BUFFER_BYTES),
            storage=storage,
            same_step=same_step,
            word_size=word_size,
            align="matrix" if whole_pixels else limits.align,
        )

    def runner(self, program: BuiltProgram, variant: Variant) -> KernelRunner:
        """The arguments' types are read from this build, since macros can change them from one type to the next."""
        arguments = _arguments(self.mapping, variant)
        types = _types(program, arguments)
        held_in, uniform = {}, False
        for each, type in zip(arguments, types, strict=True):
            for param in map(declared, variant.operation.params):
                if type and parse_meaning(each.meaning).values == (param.name,):
                    if isinstance(param, PerChannel) and 1 < type.lanes < variant.src.channels:
                        raise CannotRun(f"`{each.name}` has too few lanes to hold {param.name} for {variant.src}")
                    held_in[param.name] = type.dtype
                    uniform |= isinstance(param, PerChannel) and type.lanes == 1 and each.kind == "value"
        launcher = MappedLauncher(arguments, types, variant, _grid(self.mapping, variant), self.mapping.local_size)
        limits = replace(self.limits(variant), param_types=held_in, same_in_every_channel=uniform)

        def launch(case: Case) -> Launch:
            made, most = launcher(case), program.process.found.local_memory
            if (wanted := sum(each.size for each in made.arguments if isinstance(each, Local))) > most:
                raise CannotRun(f"{wanted:,} bytes of local memory are more than the {most:,} that the device has")
            return made

        return KernelRunner(program, launch, limits)


def _arguments(mapping: KernelMapping, variant: Variant) -> list[MappedArgument]:
    return standard_arguments(variant) if mapping.arguments is None else mapping.arguments


def _grid(mapping: KernelMapping, variant: Variant) -> Grid:
    covered = variant.operands[variant.covered][0].name
    return parse_grid(mapping.grid or f"{covered}.cols,{covered}.rows:rounded")


def _is_a_side(argument: MappedArgument) -> bool:
    return any(name.endswith(("cols", "rows")) for name in parse_meaning(argument.meaning).names)


def _pointee_size(argument: MappedArgument) -> int:
    pointee = named_type(argument.type)
    return pointee.size if pointee else 1


def _storage(argument: MappedArgument, asked: set[str]) -> Storage:
    """A buffer gets only the layouts that the kernel can be told of."""
    meaning = parse_meaning(argument.meaning)
    if argument.kind == "image" or "planar" in meaning.flags:
        return "image" if argument.kind == "image" else "planar"
    facts = [name.partition(".")[2] for name in asked if name.startswith(f"{argument.name}.")]
    if not (SAME_STEP in meaning.flags or any("step" in each for each in facts)):
        return "packed"
    return "roi" if any("offset" in each for each in facts) else "pitched"


def _types(program: BuiltProgram, arguments: Sequence[MappedArgument]) -> list[ValueType | None]:
    """Also makes sure that the kernel still takes these arguments, which after an edit it may not."""
    mapped = [element_type(each, parse_meaning(each.meaning)) for each in arguments]
    parameters = program.kernel(program.entry).parameters
    if parameters is None:
        return mapped
    declarations = Declarations(program)
    if len(parameters) == len(arguments) and all(
        kind_of(parameter) == each.kind and (each.name == parameter.name or not each.type)
        for each, parameter in zip(arguments, parameters, strict=True)
    ):
        return [
            declarations.type_of(parameter) if _takes_numbers(each) and not known else known
            for each, parameter, known in zip(arguments, parameters, mapped, strict=True)
        ]
    raise CannotRun(
        f"`{program.entry}` takes ({', '.join(each.name for each in parameters)}) here, but was mapped as "
        f"({', '.join(each.name for each in arguments)}). Run `clconform check` on it again, on this device."
    )


def _takes_numbers(argument: MappedArgument) -> bool:
    return argument.kind == "value" or parse_meaning(argument.meaning).role == "table"


def _size_multiple(mapping: KernelMapping, stated: Size) -> Size:
    """An exact grid of fixed work-groups covers whole groups alone."""
    grid, (rows, cols) = parse_grid(mapping.grid or None), stated
    if grid.fit == "exact" and mapping.local_size:
        for extent, group in zip(grid.extents, shape_for(mapping.local_size, len(grid.extents)), strict=True):
            cols = lcm(cols, group) if "cols" in extent else cols
            rows = lcm(rows, group) if "rows" in extent and "cols" not in extent else rows
    return rows, cols


def bind(checked: Checked, mapping: KernelMapping, operation: Operation | None = None, **others: Any) -> MappedBinding:
    """`operation` is that of the kernel for which this one is the reference."""
    spec = checked.spec

    def program(variant: Variant) -> Program:
        signature = variant.signature if mapping.op else signature_named(mapping.type) if mapping.type else None
        known = placeholders(signature, variant.choices) if signature else {}
        return program_of(spec, checked.source, mapping.entry, known, mapping.type_macros)

    def launch(case: Case) -> Launch:
        arguments = _arguments(mapping, case.variant)
        types = [element_type(each, parse_meaning(each.meaning)) for each in arguments]
        return MappedLauncher(arguments, types, case.variant, _grid(mapping, case.variant), mapping.local_size)(case)

    if operation is None and mapping.op:
        operation = catalogue_operation(spec, mapping)
    return MappedBinding(
        operation or own_operation(mapping),
        program,
        launch,
        spec=spec,
        mapping=mapping,
        types=[mapping.type] if mapping.op and mapping.type else None,
        align=spec.align,
        in_place=spec.in_place,
        size_multiple=_size_multiple(mapping, spec.size_multiple),
        least_size=least_size(mapping, spec.least_size),
        **others,
    )


def bindings_of(checked: Checked, function: Callable[..., object] | None = None) -> list[MappedBinding]:
    """One for each of the file's mappings. `function` is the user's reference, if that is Python."""
    spec, bindings = checked.spec, []
    tolerance = Tolerance.stated(spec.atol, spec.rtol, spec.ulps)
    for mapping in spec.mappings:
        operation = bind(checked, mapping).operation
        against: Binding | Callable[..., object] | None = function
        if other := mapping.reference:
            against = bind(
                checked.reference, other, operation, name=f"{Path(checked.reference.spec.path).name}:{other.entry}"
            )
        given = {"against": against, "tolerance": tolerance, "pictures": spec.images, "sizes": spec.sizes}
        bindings.append(bind(checked, mapping, operation, against_device=spec.against_device, **given))
    return bindings
