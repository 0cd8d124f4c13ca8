"""Works out how to call each kernel of a file. This happens once, before any test, and its answer is plain data."""

import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

from msgspec import structs

from clconform.harness.bindings.binding import missing_feature
from clconform.harness.bindings.kernel_runner import BuiltProgram
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Subject, Unsupported
from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.variant import Variant
from clconform.harness.devices import discovery
from clconform.harness.devices.child import Died
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.process import BuildFailed
from clconform.harness.signatures.binding import Checked, bind, reference_file
from clconform.harness.signatures.declarations import Declarations
from clconform.harness.signatures.meanings import parse_grid
from clconform.harness.signatures.operations import catalogue_operation
from clconform.harness.signatures.programs import (
    TYPE_MACROS,
    mentions_type_macros,
    placeholders,
    placeholders_used,
    program_of,
    signature_named,
)
from clconform.harness.signatures.reading import Reading
from clconform.harness.signatures.search import MappingSearch
from clconform.harness.signatures.standard import follows_convention, standard_arguments
from clconform.harness.signatures.value_guesses import assumed_values
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.pixels import PixelType, Signature
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.saved_case import KernelMapping
from clconform.reports.gate.scope import matches_op, matches_type


class _Build(NamedTuple):
    checked: Checked
    program: BuiltProgram
    declarations: Declarations
    type_macros: bool


@dataclass
class KernelMapper:
    """`devices` are those to test, and `session_on` opens one."""

    checked: Checked
    devices: Sequence[Found]
    session_on: Callable[[Found], DeviceSession]
    timeout: float
    mappings: list[KernelMapping] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)  # by kernel, why it cannot be checked yet
    _names: set[str] = field(default_factory=set)  # those that --arg may give

    def run(self, ops: Sequence[str], types: Sequence[str]) -> None:
        """Raises CannotRun for what is wrong with the whole file, or with the options."""
        for op in (name for name in CATALOGUE if matches_op(name, ops)):
            self._for_operation(op, types)
        for label in () if ops else types or [""]:
            self._for_own_operations(label)
        for name in self.checked.spec.args:
            if self._names and name not in self._names:
                raise unknown("argument", name, [each for each in self._names if ("." in each) == ("." in name)])

    @cached_property
    def _cpu(self) -> Found | None:
        """One of those to test if possible, or else any."""
        if chosen := [found for found in self.devices if found.record.kind == "cpu"]:
            return chosen[0]
        drivers = [driver for group in discovery.candidates(()) for driver in group if driver.needs_no_hardware]
        found = (each for driver in drivers for each in discovery.probe_all([driver])[0].devices)
        return next((each for each in found if each.record.kind in ("cpu", "simulator")), None)

    def _safe_session(self) -> DeviceSession:
        if self._cpu is None:
            raise Unsupported("there is none")
        return self.session_on(self._cpu)

    @cached_property
    def _session(self) -> DeviceSession:
        """Where signatures are read. Building a kernel harms no device."""
        found = min(self.devices, key=lambda each: each.record.kind != "cpu", default=None) or self._cpu
        if found is None:
            raise CannotRun("reading a kernel's arguments takes an OpenCL device on this machine")
        return self.session_on(found)

    def _build(self, checked: Checked, signature: Signature | None, variant: Variant | None = None) -> _Build:
        """Our type macros are left out where they clash with the file's own names."""
        known = placeholders(signature, variant.choices if variant else {}) if signature else {}

        def build(type_macros: bool) -> _Build:
            program = program_of(checked.spec, checked.source, checked.spec.entry, known, type_macros)
            built = BuiltProgram(self._session.opencl, program)
            return _Build(checked, built, Declarations(built), type_macros)

        type_macros = bool(known) and mentions_type_macros(checked.spec, checked.source)
        try:
            return build(type_macros)
        except (BuildFailed, Died) as error:
            self._session.require_usable()
            if type_macros and isinstance(error, BuildFailed):
                with suppress(BuildFailed):
                    return build(False)
            raise

    def _required_build(self, checked: Checked, signature: Signature | None) -> _Build:
        try:
            return self._build(checked, signature)
        except (BuildFailed, Died) as error:
            hint = "It may need -D or -I" + ("." if signature else ", or --type, which defines T, T1 and cn.")
            raise CannotRun(f"{checked.spec.path} does not build. {hint}\n{error}") from None

    def _reading(self, build: _Build, entry: str, blank: KernelMapping, given: Signature | None) -> Reading:
        kernel = build.program.kernel(entry)
        names = [each.name for each in kernel.parameters or ()]
        self._names |= {*names, *(f"{entry}.{name}" for name in names)}
        local_size = list(kernel.required_work_group or ()) or build.checked.spec.local_size
        blank = structs.replace(blank, entry=entry, type_macros=build.type_macros, local_size=local_size)
        return Reading(build.checked, blank, build.declarations.of(entry), given)

    def _add(self, name: str, read: Callable[[], Reading]) -> None:
        try:
            reading = read()
            self.mappings.append(
                self._with_reference(reading) if reference_file(self.checked.spec) else self._search(reading)
            )
        except CannotRun as question:
            self.questions.setdefault(name, f"cannot check {name}:\n{textwrap.indent(str(question), '  ')}")

    def _search(self, reading: Reading) -> KernelMapping:
        try:
            return MappingSearch(reading, self._safe_session, self.timeout).mapping()
        except CannotRun as question:
            raise CannotRun(
                f"for its reference {reading.blank.entry}: " * reading.is_reference + str(question)
            ) from None

    def _with_reference(self, reading: Reading) -> KernelMapping:
        other = self._reference_of(reading)
        if _arguments(other) != _arguments(reading):
            mapping = self._search(reading)
            variant = bind(self.checked, mapping).variants()[0]
            return structs.replace(mapping, reference=self._search(replace(other, variant=variant)))
        # The reference is trusted, so what it does with these arguments is as good as the user's word.
        trusted = self._search(other)
        spec = structs.replace(self.checked.spec, args={x.name: x.meaning for x in trusted.arguments or ()})
        grid = parse_grid(trusted.grid)
        mapping = self._search(replace(reading, checked=self.checked._replace(spec=spec), reference=(other.code, grid)))
        plainest = grid if trusted.local_size else grid._replace(fit="exact")
        return structs.replace(mapping, reference=structs.replace(trusted, grid=str(plainest)))

    def _reference_of(self, reading: Reading) -> Reading:
        build = self._required_build(self.checked.reference, reading.given)
        kernels, named = sorted(build.program.kernels), build.checked.spec.entry
        entry = named or (kernels[0] if len(kernels) == 1 else str(reading.blank.entry))
        if not named and entry not in kernels:
            raise CannotRun(
                f"name its reference, as in --against {build.checked.spec.path}:ENTRY: {', '.join(kernels)}"
            )
        other = self._reading(build, entry, reading.blank, reading.given)
        if not (other.code.uses_work_groups or build.program.kernel(entry).required_work_group):
            other.blank.local_size = None  # --local-size is for the kernel under test
        return replace(other, is_reference=True)

    def _for_own_operations(self, label: str) -> None:
        given = signature_named(label) if label else None
        build, spec = self._required_build(self.checked, given), self.checked.spec
        kernels = list(build.program.kernels)
        if spec.entry or not kernels:
            build.program.kernel(build.program.entry)
        for entry in [spec.entry] if spec.entry else kernels:
            self._add(entry, partial(self._reading, build, entry, KernelMapping(entry=entry, type=label), given))

    def _for_operation(self, op: str, types: Sequence[str]) -> None:
        spec = self.checked.spec
        standard = KernelMapping(entry=spec.entry, op=op, local_size=spec.local_size)
        operation = catalogue_operation(spec, standard)
        variants = {each.signature.label: each for each in Subject(operation).variants(types)}
        chosen = [each for label, each in variants.items() if not types or matches_type(label, types)]
        # A type of several bytes comes first, since with it a pointer to bytes is surely one.
        by_size = sorted(chosen, key=lambda each: each.src.dtype.itemsize == 1)
        first = next(filter(None, map(self._reading_for, by_size)), None)
        if first is None:  # each test then fails to build in the same way, and reports it
            self.mappings += [standard] if chosen else []
            return
        self._names |= {prefix + param.name for param in operation.params for prefix in ("", f"{op}.")}
        if _is_standard(first):
            self.mappings.append(_standard(first))
            return
        for variant in chosen if _varies_by_type(first) else _declared_by(first, chosen, types):
            if reading := self._reading_for(variant):
                self._add(f"{reading.blank.entry} as {op}-{reading.blank.type}", partial(replace, reading))
            else:
                self.mappings.append(structs.replace(standard, type=variant.signature.label))

    def _reading_for(self, variant: Variant) -> Reading | None:
        """None if the kernel cannot be built for this type."""
        try:
            build = (
                None
                if missing_feature(self._session.device, variant)
                else self._build(self.checked, variant.signature, variant)
            )
        except (BuildFailed, Died):
            return None
        blank = KernelMapping(entry=None, op=variant.operation.name, type=variant.signature.label)
        return build and replace(self._reading(build, build.program.entry, blank, variant.signature), variant=variant)


def _arguments(reading: Reading) -> set[object]:
    """Their order and qualifiers make no difference to what they mean."""
    return {(each.name, each.kind, each.type) for each in reading.declared}


def _is_standard(reading: Reading) -> bool:
    assert reading.variant
    own = {param.name for param in reading.variant.operation.params}
    is_corrected = any(str(meaning) for name, meaning in reading.stated.items() if name not in own)
    spec = reading.checked.spec
    return not (is_corrected or spec.grid or spec.against) and follows_convention(reading.declared, reading.variant)


def _standard(reading: Reading) -> KernelMapping:
    """A kernel that works in work-groups, and requires no shape, gets the convention's own alone."""
    assert reading.variant
    assumed_values(reading, standard_arguments(reading.variant))
    usual = list(DEFAULT_WORK_GROUP) if reading.code.uses_work_groups and not reading.blank.local_size else None
    return structs.replace(reading.blank, type="", local_size=reading.checked.spec.local_size or usual)


def _varies_by_type(reading: Reading) -> bool:
    return bool(placeholders_used(reading.checked.spec)) or (
        reading.blank.type_macros and reading.code.mentions(*TYPE_MACROS)
    )


def _declared_by(reading: Reading, variants: Sequence[Variant], types: Sequence[str]) -> Sequence[Variant]:
    """Those whose images have the types that the kernel's pointers have. With --type, their depths are enough."""
    own = [each.pixel for each in reading.declared if each.is_memory and each.pixel]
    key: Callable[[PixelType], object] = attrgetter("depth") if types else str
    fitting = [each for each in variants if {key(pixel) for _, pixel in each.operands} <= set(map(key, own))]
    if not types and (reading.code.casts_pointers or not fitting):
        raise CannotRun(f"the kernel's pointers do not say which type of {reading.blank.op} it takes: add --type")
    if not types:
        return fitting
    fitting = [] if reading.code.casts_pointers else fitting
    # A type such as 8UC1 stands for its mixed types too, of which the kernel may have only some.
    return list(
        dict.fromkeys(
            each
            for wanted in types
            for each in [x for x in fitting if matches_type(x.signature.label, [wanted])]
            or [x for x in variants if x.signature.label == wanted]
            or [x for x in variants if matches_type(x.signature.label, [wanted])]
        )
    )
