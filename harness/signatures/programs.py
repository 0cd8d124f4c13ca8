"""Makes the program of a kernel file for one type, with the user's macros and their placeholders."""

import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from clconform.harness.bindings.launch import Program
from clconform.harness.signatures.meanings import pixel_type
from clconform.harness.sources.includes import names_header_by_macro
from clconform.harness.sources.reading import read_program
from clconform.reference.depths import DEPTHS
from clconform.reference.pixels import Signature, vector_name
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.saved_case import KernelFile
from clconform.reports.formats.storage import require_utf8

TYPE_MACROS = ("T", "T1", "cn")
_PLACEHOLDER = re.compile(r"\{([A-Za-z]\w*)\}")


def signature_named(label: str) -> Signature:
    """From `--type` where no operation lists the types: `8UC3`, `8UC3-to-32F` or `8UC3-to-8UC1`."""
    first, _, last = label.partition("-to-")
    source = pixel_type(first)
    destination = pixel_type(last if "C" in last else f"{last}C{source.channels}") if last else source
    return Signature((source,), (destination,), label)


def placeholders(signature: Signature, choices: Mapping[str, Any]) -> dict[str, str]:
    first, second, dst = signature.first, (signature.sources or signature.destinations)[-1], signature.destinations[0]
    work = DEPTHS[signature.working_depth].c_name
    return {
        **{name: str(value) for name, value in choices.items()},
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


def placeholders_used(spec: KernelFile) -> list[str]:
    return _PLACEHOLDER.findall(" ".join([*spec.defines, spec.build_options]))


def mentions_type_macros(spec: KernelFile, source: str) -> bool:
    """If not, one build serves every type."""
    text = " ".join([source, *spec.defines, spec.build_options])
    return bool(re.search(rf"\b({'|'.join(TYPE_MACROS)})\b", text)) or names_header_by_macro(source)


class _Options(NamedTuple):
    macros: dict[str, str]
    others: list[str]  # for the compiler
    first_files: list[str]  # from -include, which drivers do not take


def _options(spec: KernelFile, fill: Callable[[str], str], type_macros: bool) -> _Options:
    """`fill` replaces the placeholders in a text."""
    try:
        words = iter(shlex.split(fill(spec.build_options)))
    except ValueError as error:
        raise CannotRun(f"--build-options: {error}") from None
    ours = [f"{name}={{{name}}}" for name in TYPE_MACROS if type_macros]
    defines = [fill(define) for define in (*ours, *spec.defines)]
    others, first_files = [], []
    for word in words:
        if word == "-include":
            first_files.append(next(words, ""))
        elif word[:2] not in ("-D", "-I"):
            others.append(word)
        elif not (value := word[2:] or next(words, "")):
            raise CannotRun(f"--build-options: {word} needs a value")
        elif word.startswith("-D"):
            defines.append(value)
        else:
            others.append(f'-I"{value}"')
    # The user's own definition of a name replaces ours.
    macros = {name: value if equals else "1" for name, equals, value in (each.partition("=") for each in defines)}
    return _Options(macros, [*(f'-I"{folder}"' for folder in spec.include_dirs), *others], first_files)


def read_kernel_file(spec: KernelFile, fill: Callable[[str], str] = str, type_macros: bool = True) -> str:
    require_utf8(spec.path, spec.entry, spec.build_options, *spec.defines, *spec.include_dirs)
    macros, others, first_files = _options(spec, fill, type_macros)
    options = [*(f"-D{name}={value}" for name, value in macros.items()), *others]
    return "\n".join(read_program(Path(path), options)[0] for path in (*first_files, spec.path))


def program_of(
    spec: KernelFile, source: str, entry: str | None, known: Mapping[str, str], type_macros: bool
) -> Program:
    """`known` has the value of each placeholder, and is empty if no type is known."""

    def value(match: re.Match[str]) -> str:
        if not known:
            raise CannotRun(f"the placeholder {match[0]} needs a type: add --type, as in --type 8UC3")
        if match[1] not in known:
            raise unknown("placeholder", match[1], known)
        return known[match[1]]

    def fill(text: str) -> str:
        return _PLACEHOLDER.sub(value, text)

    macros, others, _ = _options(spec, fill, type_macros)
    options, lines = [], []
    for name, body in macros.items():
        # Drivers disagree about quoting, so anything that would need it goes into the source.
        if re.fullmatch(r"\w+=[\w.+-]+", f"{name}={body}"):
            options.append(f"-D{name}={body}")
        else:
            lines.append(f"#define {name} {body}\n")
    options += [option for option in others if not option.startswith("-I")]
    # A macro that names a header can differ between variants, so such a file is read for each.
    text = read_kernel_file(spec, fill, type_macros) if names_header_by_macro(source) else source
    return Program("".join(lines) + text, options, entry)
