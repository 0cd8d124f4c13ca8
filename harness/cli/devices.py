"""`devices`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from clconform.harness.devices import discovery
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.drivers import GET_A_DRIVER
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.devices.process import DeviceLost
from clconform.reports.writers.text import printable


def _problem(found: Found) -> str:
    try:
        with closing(OpenCLProcess(found, use_caches=False)) as process:
            process.require_usable()
    except DeviceLost as loss:
        return str(loss)
    return ""


def _description(found: Found) -> list[str]:
    device = found.record
    claims = {
        "doubles": device.doubles,
        "64-bit integers": device.int64,
        "float denormals": device.denormals,
        "round to nearest": device.round_to_nearest,
        "fused multiply-add": device.fma,
    }
    lacking = ", ".join(name for name, has in claims.items() if not has)
    return [
        f"{device.kind}, {'embedded' if device.embedded else 'full'} profile, {device.platform_version}",
        f"driver {found.driver.name}: {device.library}",
        f"has {', '.join(name for name, has in claims.items() if has)}" + (f"; lacks {lacking}" if lacking else ""),
        f"{device.memory >> 20:,} MiB, at most {device.max_allocation >> 20:,} MiB a buffer "
        f"and {device.max_work_group} work items a group",
        *filter(None, [device.note]),
    ]


def show_devices(libraries: Sequence[str]) -> int:
    usual, extra = discovery.candidates(libraries)
    probes = discovery.probe_all(usual + extra)
    devices = [found for probe in probes for found in probe.devices]
    with ThreadPoolExecutor() as pool:
        problems = list(pool.map(_problem, devices))
    lines = []
    if not usual or usual[0].origin == "bundled":
        lines.append(f"No OpenCL driver is registered on this system. {GET_A_DRIVER}")
    for index, (found, problem) in enumerate(zip(devices, problems, strict=True)):
        details = _description(found)
        details += [f"runs only when asked for: --device {found.driver.name}"] if found.driver in extra else []
        details += [f"UNUSABLE: {problem}"] if problem else []
        lines += [f"{index}: {found.record.title}", *(f"   {detail}" for detail in details)]
    lines += [f"unusable {probe.explanation}" for probe in probes if not probe.devices]
    print(printable("\n".join(lines)))
    usable = [found for found, problem in zip(devices, problems, strict=True) if not problem]
    return 0 if any(found.driver not in extra for found in usable) else 2
