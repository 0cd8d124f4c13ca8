"""From command-line options to settings and a plan."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from clconform.harness.bindings.convention import read_kernel_file
from clconform.harness.plan.selection import find_allowances, require_known_names
from clconform.harness.plan.settings import Settings, parse_seed, parse_shard
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import NOTHING_SELECTED, Test, in_shard, plan
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.records import Profile
from clconform.reports.formats.saved_case import KernelFile
from clconform.reports.formats.storage import read_text
from clconform.reports.gate.baseline import MAX_BASELINE_BYTES, parse


def _choice(what: str, given: str, choices: tuple[str, ...]) -> Any:
    if given.lower() not in choices:
        raise unknown(what, given, choices)
    return given.lower()


def _local_size(text: str | None) -> list[int] | None:
    if text is not None and not re.fullmatch(r"\s*[1-9][0-9]{0,4}(\s*[,xX ]\s*[1-9][0-9]{0,4})?\s*", text):
        raise CannotRun(f"--local-size must be X or X,Y, not {text!r}")
    return [int(extent) for extent in re.findall(r"[0-9]+", text)] if text else None


def _kernel_file(given: Mapping[str, Any]) -> KernelFile:
    return KernelFile(
        path=given["file"],
        entry=given["entry"],
        defines=list(given["define"] or ()),
        include_dirs=list(given["include"] or ()),
        build_options=given["build_options"],
        local_size=_local_size(given["local_size"]),
        align=_choice("alignment", given["align"], ("pixel", "channel")),
        in_place=given["in_place"],
    )


def settings_from(given: Mapping[str, Any]) -> Settings:
    """`given` has the options of `list`, `run` or `check`."""
    same_name = ("target", "examples", "timeout", "memory_limit", "baseline", "resume", "out")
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
        settings.kernel_file = _kernel_file(given)
        settings.target, settings.kernel_source = given["file"], read_kernel_file(settings.kernel_file)
    return settings


def planned_tests(settings: Settings) -> list[Test]:
    target = load_target(settings)
    require_known_names(settings, target.labels)
    if not (tests := plan(target, settings)):
        raise CannotRun(NOTHING_SELECTED)
    return in_shard(tests, settings.shard)
