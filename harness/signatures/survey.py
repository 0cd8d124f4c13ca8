"""Works out how to call each kernel of a file. This happens once, before any test, and its answer is plain data."""

import re
import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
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
from clconform.harness.signatures.operations import catalogue_operation
from clconform.harness.signatures.programs import (
    TYPE_MACROS,
    placeholders,
    placeholders_used,
    program_of,
    signature_named,
)
from clconform.harness.signatures.reading import Reading
from clconform.harness.signatures.search import Search
from clconform.harness.signatures.standard import follows_convention, standard_arguments
from clconform.harness.signatures.value_guesses import assumed_values
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.pixels import Signature
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.saved_case import KernelMapping
from clconform.reports.gate.scope import matches_op, matches_type


class _Build(NamedTuple):
    checked: Checked
    program: BuiltProgram
    declarations: Declarations
    type_macros: bool


@dataclass
class Survey:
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

        try:
            return build(bool(known))
        except (BuildFailed, Died) as error:
            self._session.require_usable()
            if (
                known
                and isinstance(error, BuildFailed)
                and re.search(rf"\b({'|'.join(TYPE_MACROS)})\b", checked.source)
            ):
                with suppress(BuildFailed):
                    return build(False)
            raise

    def _required_build(self, checked: Checked, signature: Signature | None, variant: Variant | None = None) -> _Build:
        try:
            return self._build(checked, signature, variant)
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
            mapping = Search(reading, self._safe_session, self.timeout).mapping()
            self.mappings.append(self._with_reference(mapping, reading.given))
        except CannotRun as question:
            self.questions.setdefault(name, f"cannot check {name}:\n{textwrap.indent(str(question), '  ')}")

    def _with_reference(self, mapping: KernelMapping, given: Signature | None) -> KernelMapping:
        if reference_file(self.checked.spec) is None:
            return mapping
        variant = bind(self.checked, mapping).variants()[0]
        build = self._required_build(self.checked.reference, given, variant)
        kernels, named = sorted(build.program.kernels), build.checked.spec.entry
        entry = named or (kernels[0] if len(kernels) == 1 else str(mapping.entry))
        if not named and entry not in kernels:
            raise CannotRun(f"choose its reference, as in --against {build.checked.spec.path}:ENTRY, from {kernels}")
        reading = self._reading(build, entry, KernelMapping(entry=entry, op=mapping.op, type=mapping.type), given)
        if not (reading.code.uses_work_groups or build.program.kernel(entry).required_work_group):
            reading = replace(reading, blank=structs.replace(reading.blank, local_size=None))
        try:
            search = Search(replace(reading, variant=variant, is_reference=True), self._safe_session, self.timeout)
            return structs.replace(mapping, reference=search.mapping())
        except CannotRun as question:
            raise CannotRun(f"for its reference {entry}: {question}") from None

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
        variants = {each.signature.label: each for each in reversed(Subject(operation).variants(types))}
        chosen = [each for label, each in reversed(variants.items()) if not types or matches_type(label, types)]
        unbuilt = []
        # A type of several bytes comes first, since with it a pointer to bytes is surely one.
        for variant in sorted(chosen, key=lambda each: each.src.dtype.itemsize == 1):
            blank = structs.replace(standard, type=variant.signature.label)
            try:
                if missing_feature(self._session.device, variant):
                    raise BuildFailed
                build = self._build(self.checked, variant.signature, variant)
            except (BuildFailed, Died):  # the test then fails in the same way, and reports it
                unbuilt.append(blank)
                continue
            reading = replace(self._reading(build, build.program.entry, blank, variant.signature), variant=variant)
            self._names |= {prefix + param.name for param in operation.params for prefix in ("", f"{op}.")}
            if not any(each.op == op for each in self.mappings) and _is_standard(reading):
                assumed_values(reading, standard_arguments(variant))
                self.mappings.append(_standard(reading, build))
                return
            if types or _varies_by_type(reading) or _declares(reading, variant):
                self._add(f"{build.program.entry} as {variant.id}", lambda reading=reading: reading)  # type: ignore[misc]
            elif not any(_declares(reading, each) for each in chosen):
                raise CannotRun(f"the kernel's pointers do not say which type of {op} it takes: add --type")
        self.mappings += unbuilt


def _is_standard(reading: Reading) -> bool:
    assert reading.variant
    own = {param.name for param in reading.variant.operation.params}
    is_corrected = any(str(meaning) for name, meaning in reading.stated.items() if name not in own)
    spec = reading.checked.spec
    return not (is_corrected or spec.grid or spec.against) and follows_convention(reading.declared, reading.variant)


def _standard(reading: Reading, build: _Build) -> KernelMapping:
    """A kernel that works in work-groups gets the convention's own shape alone."""
    is_free = not build.program.kernel(build.program.entry).required_work_group
    usual = list(DEFAULT_WORK_GROUP) if is_free and reading.code.uses_work_groups else None
    return structs.replace(reading.blank, type="", local_size=reading.checked.spec.local_size or usual)


def _varies_by_type(reading: Reading) -> bool:
    return bool(placeholders_used(reading.checked.spec)) or (
        reading.blank.type_macros and reading.code.mentions("T", "T1")
    )


def _declares(reading: Reading, variant: Variant) -> bool:
    """Whether the kernel's pointers have just the types of the variant's images."""
    own = {each.pixel for each in reading.declared if each.is_memory and not each.like_a_table}
    return not reading.code.casts_pointers and own == {pixel for _, pixel in variant.operands}
