"""Wording that the writers share."""

import re
import shlex
from pathlib import PurePosixPath

from clconform.reports.formats import names
from clconform.reports.formats.records import PROBE_PREFIX, Report, Result

NOT_KHRONOS = "This is not Khronos conformance: it covers these image kernels and built-ins on this device and driver."

# What XML forbids or UTF-8 cannot hold, and what would move the cursor or reorder the text around it.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with control characters spelled out, as in `\\x1b`. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """The middle is left out, because a message ends with its wrong pixel."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} … ({len(text) - limit:,} characters left out) … {text[-limit // 2 :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(items: list[str], limit: int) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def error_size(error: float) -> str:
    return f"{error:,.0f}" if error < 1e7 and error % 1 == 0 else f"{error:.3g}"


def error_text(result: Result) -> str:
    """The worst error with its unit, and what was allowed at that element. Empty if none was measured."""
    if not result.worst_error:
        return "no bound" if result.no_bound else "0" if result.cases and not result.failure else ""
    size = error_size(result.worst_error)
    if result.error_unit == "bound":
        return f"{size} times the bound"
    unit = {"": "", "integer": " step" if size == "1" else " steps"}.get(result.error_unit, " ULP")
    return f"{size}{unit}, {'no bound' if result.no_bound else f'{error_size(result.allowed_error)} allowed'}"


def replay_command(result: Result, folder: str = "") -> str:
    """To be run in the device's folder or, if that is given, in the one above it."""
    path = names.case_file(result)
    case = result.failure.case if result.failure else None
    # A saved case never causes Python to be loaded, so the command has to name a binding's file.
    target = []
    if case and case.target.endswith(".py") and not case.kernel_file:
        target = ["--target", case.target, *(word for each in case.python_path for word in ("--python-path", each))]
    return shlex.join(["clconform", "replay", f"{folder}/{path}" if folder else path, *target])


def ways_to_rerun(result: Result, folder: str = "") -> str:
    """The command that replays a saved case, and the file that shows the fault without clconform, if there is one."""
    lines = [replay_command(result, folder)]
    if result.failure and result.failure.case and result.failure.case.has_reproducer:
        lines.append(f"reproducer: {PurePosixPath(folder, names.reproducer_file(result))}")
    return "\n".join(lines)


def is_probe(result: Result) -> bool:
    return result.op.startswith(PROBE_PREFIX)


def explanation(result: Result) -> str:
    """Why a result is not a pass, in a line."""
    return result.failure.cause if result.failure else result.reason


def run_facts(report: Report) -> dict[str, str]:
    """What it takes to repeat a run. Facts that do not apply are left out."""
    device, run = report.device, report.run
    facts = {
        "device": device.name,
        "kind": device.kind,
        "vendor": device.vendor,
        "platform": device.platform,
        "platform version": device.platform_version,
        "driver version": device.driver_version,
        "driver library": device.library,
        "driver library sha256": device.library_sha256,
        "driver build id": device.build_id,
        "target": run.target,
        "profile": run.profile,
        "seed": str(run.seed),
        "examples": str(run.examples),
        "shard": "{}/{}".format(*run.shard) if run.shard else "",
        "allow": " ".join(run.allow),
        "build options": " ".join(run.build_options),
        "code digest": run.code,
        "started": run.started,
        **{f"{library} version": version for library, version in run.versions.items()},
    }
    return {name: value for name, value in facts.items() if value}
