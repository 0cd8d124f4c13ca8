"""From command-line options to settings and a plan."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

from clconform.harness.devices.discovery import Found
from clconform.harness.plan.selection import find_allowances, require_known_names
from clconform.harness.plan.settings import Settings, parse_seed, parse_shard
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import NOTHING_SELECTED, AnyTest, in_shard
from clconform.harness.run.worker import Worker
from clconform.harness.signatures.binding import Checked
from clconform.harness.signatures.display import describe_mappings
from clconform.harness.signatures.files import read_checked, require_valid
from clconform.harness.signatures.mapper import KernelMapper
from clconform.reference.operands import Size
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.records import Profile
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES, KernelFile
from clconform.reports.formats.storage import read_text
from clconform.reports.gate.baseline import MAX_BASELINE_BYTES, parse
from clconform.reports.writers.text import printable


def _choice(what: str, given: str, choices: tuple[str, ...]) -> Any:
    if given.lower() not in choices:
        raise unknown(what, given, choices)
    return given.lower()


def _local_size(text: str | None) -> list[int] | None:
    if text is not None and not re.fullmatch(r"\s*[1-9][0-9]{0,4}(\s*[,xX ]\s*[1-9][0-9]{0,4})?\s*", text):
        raise CannotRun(f"--local-size must be X or X,Y, not {text!r}")
    return [int(extent) for extent in re.findall(r"[0-9]+", text)] if text else None


def _size(option: str, text: str, most: int = MAX_BUFFER_BYTES) -> Size:
    match = re.fullmatch(r"\s*([0-9]{1,30})\s*[xX]\s*([0-9]{1,30})\s*", text)
    if not match:
        raise CannotRun(f"{option} must be COLSxROWS, as in 640x480, not {text!r}")
    cols, rows = map(int, match.groups())
    if not 1 <= min(cols, rows) <= max(cols, rows) <= most or cols * rows > MAX_BUFFER_BYTES:
        raise CannotRun(f"{option} {text} is impossible: a side is from 1 to {most:,}, and an image is under 2 GiB")
    return rows, cols


def _arguments(texts: Sequence[str]) -> dict[str, str]:
    """What is said of one name in several options adds up."""
    arguments: dict[str, str] = {}
    for text in texts:
        name, equals, meaning = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise CannotRun(f"--arg must be NAME=VALUE, NAME=LOW..HIGH or NAME=ROLE, not {text!r}")
        arguments[name] = f"{arguments[name]}:{meaning}" if name in arguments else meaning
    return arguments


def _kernel_file(given: Mapping[str, Any]) -> KernelFile:
    return KernelFile(
        path=given["file"],
        entry=given["entry"],
        defines=list(given["define"] or ()),
        include_dirs=list(given["include"] or ()),
        build_options=given["build_options"],
        local_size=_local_size(given["local_size"]),
        align=_choice("alignment", given["align"], ("pixel", "channel")),
        args=_arguments(given["arg"] or ()),
        grid=":".join(given["grid"]) if given["grid"] else None,
        size_multiple=_size("--size-multiple", given["size_multiple"], 4096),
        least_size=_size("--least-size", given["least_size"], 4096),
        sizes=[_size("--size", each) for each in given["size"] or ()],
        images=list(given["image"] or ()),
        **{name: given[name] for name in ("in_place", "against", "against_device", "atol", "rtol", "ulps", "values")},
    )


def settings_from(given: Mapping[str, Any]) -> Settings:
    """`given` has the options of `list`, `run` or `check`."""
    same_name = ("target", "examples", "fuzz", "timeout", "memory_limit", "baseline", "resume", "out")
    lists = {"devices": "device", "drivers": "driver", "ops": "op", "types": "type", "allow": "allow"}
    values = {name: given[name] for name in same_name if name in given}
    values |= {field: list(given.get(option) or ()) for field, option in lists.items()}
    settings = Settings(
        **values,
        profile=_choice("profile", given["profile"], get_args(Profile)),
        seed=parse_seed(given.get("seed", "0")),
        shard=None if given["shard"] is None else parse_shard(given["shard"]),
    )
    find_allowances(settings.allow)
    if settings.baseline is not None:
        settings.baseline_text = read_text(Path(settings.baseline), MAX_BASELINE_BYTES)
        parse(settings.baseline_text, settings.baseline)
    if "file" in given:
        settings.target, spec = given["file"], _kernel_file(given)
        require_valid(spec, settings.ops)
        if settings.ops:
            require_known_names(settings, {})
        settings.kernel_file, settings.kernel_source, settings.reference_source = read_checked(spec)
    return settings


def has_kernel_files(settings: Settings) -> bool:
    return bool(settings.kernel_file or load_target(settings).kernel_files)


def map_kernels(worker: Worker, devices: Sequence[Found], show: bool = True) -> list[str]:
    """Puts the kernel files' mappings in the worker's settings. Returns the kernels that have none."""
    settings = worker.settings
    target = load_target(settings)  # a mistake in the user's Python shows before anything is built
    if settings.kernel_file:
        checked = Checked(settings.kernel_file, settings.kernel_source, settings.reference_source)
        mappers = [KernelMapper(checked, devices, worker.session, settings.timeout)]
        mappers[0].run(settings.ops, settings.types)
        settings.kernel_file.mappings = mappers[0].mappings
    else:
        mappers = [each.mapped(devices, worker.session, settings.timeout) for each in target.kernel_files]
        settings.target_mappings = [each.mappings for each in mappers]
    mappings = [mapping for each in mappers for mapping in each.mappings]
    questions = {name: text for each in mappers for name, text in each.questions.items()}
    if questions and not (show and (mappings or target.subjects)):
        raise CannotRun(printable("\n".join(questions.values())))
    for text in (*describe_mappings(mappings), *questions.values()) if show else ():
        print(printable(text), flush=True)
    return list(questions)


def listed_tests(settings: Settings) -> list[AnyTest]:
    """A kernel file's tests are named after its pixel types, and it takes a driver to read those."""
    with closing(Worker(settings)) as worker:
        if has_kernel_files(settings):
            map_kernels(worker, [], show=False)
        return planned_tests(worker)


def planned_tests(worker: Worker) -> list[AnyTest]:
    target = load_target(worker.settings)
    require_known_names(worker.settings, target.labels, target.has_probes)
    if not worker.planned:
        raise CannotRun(NOTHING_SELECTED)
    return in_shard(worker.planned, worker.settings.shard)
