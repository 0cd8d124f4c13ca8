"""The binding for a kernel file in the standard convention."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from clconform.harness.bindings.arguments import ValueType, named_type
from clconform.harness.bindings.binding import Binding
from clconform.harness.bindings.kernel_runner import BuiltProgram, KernelRunner
from clconform.harness.bindings.launch import Argument, Launch, Program, vector
from clconform.harness.cases.case import Case
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.protocol import Kernel, KernelParameter
from clconform.harness.sources.includes import names_header_by_macro
from clconform.harness.sources.reading import read_program
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.depths import C_TYPES, DEPTHS
from clconform.reference.operands import Border
from clconform.reference.params import Int, Parameter, PerChannel
from clconform.reference.pixels import vector_name
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.saved_case import KernelFile
from clconform.reports.formats.storage import require_utf8
from clconform.reports.gate.scope import matches_op

_TYPE_PROBE = """
kernel void clconform_inspect(global int *out) {{
    union {{ {0} value; uchar bytes[sizeof({0})]; }} half_of_one, is_signed;
    half_of_one.value = ({0})(1) / ({0})(2);
    is_signed.value = min(({0})(-1), ({0})(0));
    out[0] = sizeof({0}); out[1] = vec_step({0}); out[2] = 0; out[3] = 0;
    for (int i = 0; i < sizeof({0}) / vec_step({0}); i++) {{
        out[2] |= half_of_one.bytes[i]; out[3] |= is_signed.bytes[i];
    }}
}}"""


def placeholders(variant: Variant) -> dict[str, str]:
    first, second, dst = variant.src, variant.signature.sources[-1], variant.dst
    work = DEPTHS[variant.signature.working_depth].c_name
    return {
        "T": first.c_pixel,
        "T1": first.c_channel,
        "cn": str(first.channels),
        "depth": str(DEPTHS[first.depth].opencv_code),
        "BT": second.c_pixel,
        "BT1": second.c_channel,
        "DT": dst.c_pixel,
        "DT1": dst.c_channel,
        "dcn": str(dst.channels),
        "WT": vector_name(work, first.channels),
        "WT1": work,
        "n": "" if first.channels == 1 else str(first.channels),
    }


def _filled(text: str, variant: Variant) -> str:
    known = placeholders(variant)

    def value(match: re.Match[str]) -> str:
        if match[1] not in known:
            raise unknown("placeholder", match[1], known)
        return known[match[1]]

    return re.sub(r"\{([A-Za-z]\w*)\}", value, text)


def _options(spec: KernelFile, fill: Callable[[str], str]) -> tuple[dict[str, str], list[str]]:
    """The macros by name, and the other compiler options. `fill` replaces the placeholders in a text."""
    try:
        words = iter(shlex.split(fill(spec.build_options)))
    except ValueError as error:
        raise CannotRun(f"--build-options: {error}") from None
    defines = [fill(define) for define in ("T={T}", "T1={T1}", "cn={cn}", *spec.defines)]
    others = []
    for word in words:
        if word[:2] not in ("-D", "-I"):
            others.append(word)
        elif not (value := word[2:] or next(words, "")):
            raise CannotRun(f"--build-options: {word} needs a value")
        elif word.startswith("-D"):
            defines.append(value)
        else:
            others.append(f'-I"{value}"')
    # The user's own definition of a name replaces ours.
    macros = {name: value if equals else "1" for name, equals, value in (each.partition("=") for each in defines)}
    return macros, [*(f'-I"{folder}"' for folder in spec.include_dirs), *others]


def read_kernel_file(spec: KernelFile, fill: Callable[[str], str] = str) -> str:
    require_utf8(spec.path, spec.entry, spec.build_options, *spec.defines, *spec.include_dirs)
    macros, options = _options(spec, fill)
    return read_program(Path(spec.path), [*(f"-D{name}={value}" for name, value in macros.items()), *options])[0]


@dataclass(frozen=True, eq=False)
class ConventionBinding(Binding):
    spec: KernelFile

    def runner(self, program: BuiltProgram, variant: Variant) -> KernelRunner:
        """Check the kernel's parameters against the convention, and read the operation's own from them."""
        entry, params, images = program.entry, _params(variant), 3 * len(variant.operands)
        kernel = program.kernel(entry)
        if kernel.arity != images + 2 + len(params):
            raise self._mismatch(variant, entry, kernel, f"it has {kernel.arity} parameters")
        if kernel.parameters is None:
            raise CannotRun("this driver does not describe kernels' parameters: write a binding (docs/bindings.md)")
        for position, parameter in enumerate(kernel.parameters[: images + 2]):
            if position < images and position % 3 == 0:
                fits = parameter.space in ("global", "constant")
            else:
                fits = _value_type(parameter, program) in [ValueType(C_TYPES[name], 1) for name in ("int", "uint")]
            if not fits:
                raise self._mismatch(variant, entry, kernel, f"`{parameter.name}` has the wrong type")
        types: dict[str, ValueType] = {}
        for param, parameter in zip(params, kernel.parameters[images + 2 :], strict=True):
            found = _value_type(parameter, program)
            if found is None or 1 < found.lanes < (variant.src.channels if isinstance(param, PerChannel) else 1):
                raise self._mismatch(variant, entry, kernel, f"`{parameter.name}` cannot hold {param.name}")
            types[param.name] = found
        uniform = any(isinstance(param, PerChannel) and types[param.name].lanes == 1 for param in params)
        held_in = {name: found.dtype for name, found in types.items()}
        limits = replace(self.limits(variant), param_types=held_in, same_in_every_channel=uniform)
        return KernelRunner(program, lambda case: _launch(case, self.spec, types), limits)

    def _mismatch(self, variant: Variant, entry: str, kernel: Kernel, problem: str) -> CannotRun:
        name, names = variant.operation.name, [operand.name for operand, _ in variant.operands]
        expected = [f"global uchar *{image}, int {image}_step, int {image}_offset" for image in names]
        expected += ["int rows, int cols", *(f"{_usual_type(p)} {p.name}" for p in _params(variant))]
        own = ", ".join(f"{each.type_name} {each.name}" for each in kernel.parameters or ())
        extras = "".join(f", {_starter_argument(param)}" for param in variant.operation.params)
        images = ", ".join(image for image in names)
        return CannotRun(
            _MISMATCH.format(
                path=self.spec.path,
                entry=entry,
                name=name,
                problem=problem,
                own=own,
                expected=",\n        ".join(expected),
                images=images + ("," if len(names) == 1 else ""),
                extras=extras,
                label=variant.signature.label,
            )
        )


_MISMATCH = """{path}: kernel `{entry}` does not follow the standard convention for {name}: {problem}.
It is
    {entry}({own})
and the convention is
    {entry}({expected})

For another signature, save this as binding.py, put the arguments in your kernel's order, and run
`clconform run --target binding.py`:

from clconform.harness.api import Binding, Launch, Program, vector

def program(variant):
    pixel = variant.src
    options = [f"-DT={{pixel.c_pixel}}", f"-DT1={{pixel.c_channel}}", f"-Dcn={{pixel.channels}}"]
    return Program.from_file({path!r}, options, entry={entry!r})

def launch(case):
    {images} = case.images  # an image passes as buffer, step, offset; or use a.buffer, a.step, a.offset
    return Launch([{images}, dst.rows, dst.cols{extras}], (dst.cols, dst.rows))

binding = Binding({name!r}, program, launch, types=[{label!r}])"""


def _usual_type(param: Parameter) -> str:
    return {"int": "int", "real": "float", "scalar": "float4"}[param.kind]


def _starter_argument(param: Parameter) -> str:
    value = f"case.params[{param.name!r}]"
    return value if param.kind == "int" else f"vector({value}, 'float32', {4 if param.kind == 'scalar' else 1})"


def _value_type(parameter: KernelParameter, program: BuiltProgram) -> ValueType | None:
    if parameter.space != "private":
        return None
    name = parameter.type_name
    if known := named_type(name):
        return known
    # A typedef. Only the compiler knows for sure what it stands for.
    size, lanes, fractional, signed = np.frombuffer(program.inspect(_TYPE_PROBE.format(name)), np.int32, 4).tolist()
    return (
        ValueType(np.dtype(f"{'f' if fractional else 'i' if signed else 'u'}{size // lanes}"), lanes) if size else None
    )


def _params(variant: Variant) -> list[Parameter]:
    """The kernel's last parameters. A source that reads its parent is passed as the parent, and its margins follow."""
    own = [param for param in variant.operation.params if param.name not in variant.choices]
    margins = [Int(f"margin_{side}") for side in Border._fields] if variant.operands[0][0].reads_parent else []
    whole = [param for param in own if isinstance(param, Int)] if margins else []
    return [*whole, *margins, *(param for param in own if param not in whole)]


def _launch(case: Case, spec: KernelFile, types: dict[str, ValueType]) -> Launch:
    images: list[Argument] = list(case.images)
    given = dict(case.params)
    if case.variant.operands[0][0].reads_parent:
        images[0] = case.src.parent
        given |= {f"margin_{side}": pixels for side, pixels in case.src.border._asdict().items()}
    values = [vector(given[name], *found) for name, found in types.items()]
    local_size = tuple([*spec.local_size, 1][:2]) if spec.local_size else "auto"
    return Launch([*images, case.dst.rows, case.dst.cols, *values], (case.dst.cols, case.dst.rows), local_size)  # type: ignore[arg-type]


def convention_bindings(spec: KernelFile, source: str, ops: Sequence[str]) -> list[Binding]:
    def program(variant: Variant) -> Program:
        fill = partial(_filled, variant=variant)
        macros, others = _options(spec, fill)
        options, lines = [], []
        for name, value in macros.items():
            # Drivers disagree about quoting, so anything that would need it goes into the source.
            if re.fullmatch(r"\w+=[\w.+-]+", f"{name}={value}"):
                options.append(f"-D{name}={value}")
            else:
                lines.append(f"#define {name} {value}\n")
        options += [option for option in others if not option.startswith("-I")]
        # A macro that names a header can differ between variants, so such a file is read for each.
        text = read_kernel_file(spec, fill) if names_header_by_macro(source) else source
        return Program("".join(lines) + text, options, spec.entry)

    return [
        ConventionBinding(
            op, program, lambda case: _launch(case, spec, {}), spec, align=spec.align, in_place=spec.in_place
        )
        for op in CATALOGUE
        if matches_op(op, ops)
    ]
