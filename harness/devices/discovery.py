"""Finds devices, each driver in a process of its own, and picks the ones that the user asked for."""

import difflib
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field, structs

from clconform.harness.devices import drivers
from clconform.harness.devices.child import START_LIMIT, Child, Died
from clconform.harness.devices.drivers import Driver
from clconform.harness.devices.forking import OPENCL_SERVICE
from clconform.harness.devices.protocol import ImageObject, Refusal
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Device

# Variables that steer drivers, and so belong in a report. Credentials may share these prefixes, so anything
# named like one is left out.
_STEERING = re.compile(
    r"(POCL|RUSTICL|OCLGRIND|CL_CONFIG|IGC|NEO|GALLIUM|LP|MESA|AMD_OCL|GPU_MAX|OPENCV_OPENCL|CUDA_FORCE|CUDA_DISABLE)_"
    r"(?!.*(CACHE|KEY|TOKEN|SECRET|PASS|CRED|AUTH))"
)


class Found(Struct):
    """A device, and how to open it."""

    record: Device
    driver: Driver
    index: int  # among the driver's devices
    alignment: int  # of sub-buffers, in bytes
    # For each kind of access, the channel orders and channel types of 2-D images. Empty if it has no images.
    image_formats: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    max_image: tuple[int, int] = (0, 0)  # width and height
    local_memory: int = 0  # in bytes
    extensions: list[str] = field(default_factory=list)
    correctly_rounded_divide: bool = False  # and square root, if a build option asks for them
    half_denormals: bool = False  # this and the next are claims that only cl_khr_fp16 has
    half_round_to_nearest: bool = False

    def lists_format_of(self, image: ImageObject) -> bool:
        return (image.order, image.channel_type) in self.image_formats.get(image.access, ())


Loaded = dict[Driver, Child]  # the child that has loaded each driver
Adopt = Callable[[Found, Child], None]


class Probe(NamedTuple):
    driver: Driver
    devices: list[Found]
    error: str = ""  # why the driver did not load

    @property
    def broken(self) -> bool:
        """It has no device, and absent hardware does not explain that."""
        expected = self.driver.needs_no_hardware or self.driver.origin == "named"
        return bool(self.error) or (expected and not self.devices)

    @property
    def explanation(self) -> str:
        """Why it has no device."""
        driver = self.driver
        advice = drivers.advice(driver, self.error) if self.error else drivers.advice_without_device(driver)
        return f"driver {driver.name} ({driver.library}): {self.error or 'it offers no device'}. {advice}"


class Selection(NamedTuple):
    devices: list[Found]
    notes: list[str]  # a line for each driver that would have been tested if it had offered a device


def _ask(driver: Driver, loaded: Loaded) -> list[dict[str, Any]] | str:
    child = loaded[driver] = Child(OPENCL_SERVICE, driver.environment)
    try:
        return list(child.call("probe", driver.library, driver.origin == "bundled", timeout=START_LIMIT))
    except Refusal as refusal:
        return refusal.text
    except Died as death:
        return f"while it loaded, {death.detail}"


def _probe(driver: Driver, loaded: Loaded) -> Probe:
    answer = _ask(driver, loaded)
    library = Path(driver.library)
    if isinstance(answer, str) and library.is_absolute() and library.exists():
        # A driver outside the system's folders may need its neighbours, as Intel's does.
        beside = structs.replace(driver, library_dirs=f"{library.parent}{os.pathsep}{library.parent.parent}")
        if not isinstance(retried := _ask(beside, loaded), str):
            driver, answer = beside, retried
    if isinstance(answer, str):
        return Probe(driver, [], answer)
    return Probe(driver, [_found(driver, *each) for each in enumerate(answer)])


def _found(driver: Driver, index: int, facts: dict[str, Any]) -> Found:
    processor = facts.pop("processor")
    limits = {name: facts.pop(name) for name in Found.__struct_fields__ if name in facts}
    environment = {name: value for name, value in sorted(os.environ.items()) if _STEERING.match(name)}
    environment |= driver.environment
    facts["build_id"] = hashlib.sha256(repr((facts["build_id"], environment)).encode()).hexdigest()[:16]
    note = "This is the PoCL that comes with pyopencl, running on the CPU." if driver.origin == "bundled" else ""
    if processor:
        note += f" Its compiler does not know this processor, and was told to treat it as {processor}."
    folder = re.sub(r"[^a-z0-9]+", "-", f"{driver.name} {facts['name']}".lower()).strip("-")[:80] or "device"
    return Found(Device(folder=folder, environment=environment, note=note, **facts), driver, index, **limits)


@contextmanager
def _closing_children() -> Iterator[Loaded]:
    loaded: Loaded = {}
    try:
        yield loaded
    finally:
        for child in loaded.values():
            child.close()


def probe_all(candidates: Sequence[Driver]) -> list[Probe]:
    with _closing_children() as loaded:
        return _probe_all(candidates, loaded)


def _probe_all(candidates: Sequence[Driver], loaded: Loaded) -> list[Probe]:
    with ThreadPoolExecutor() as pool:
        probes = list(pool.map(partial(_probe, loaded=loaded), dict.fromkeys(candidates)))
    # One library can be registered under two names.
    files = [probe.devices[0].record.library if probe.devices else probe.driver.library for probe in probes]
    return [probe for index, probe in enumerate(probes) if files.index(files[index]) == index]


def candidates(libraries: Sequence[str]) -> tuple[list[Driver], list[Driver]]:
    """The drivers that run by default, and those that run when asked for."""
    extra = drivers.optional()
    usual = [drivers.named(library) for library in libraries] or drivers.registered()
    usual = usual or [driver for driver in extra if driver.origin == "bundled"]
    return usual, [driver for driver in extra if all(driver.library != other.library for other in usual)]


def _matches(found: Found, text: str) -> bool:
    record = found.record
    if text in ("gpu", "cpu"):
        return record.kind == text
    names = (record.name, record.platform, found.driver.name, Path(record.library).name)
    return any(text in name.lower() for name in names) or text == record.folder


def _asks_for(text: str, driver: Driver, usual: list[Driver]) -> bool:
    """Only its own name selects an optional driver, so that it cannot stand in for one that failed."""
    if text.isdecimal() or text.startswith(driver.name):
        return True
    has_own = any("pocl" in each.library.lower() or each.origin == "named" for each in usual)
    return driver.origin == "bundled" and text == "pocl" and not has_own


def select(wanted: Sequence[str], libraries: Sequence[str] = (), with_simulator: bool = False) -> list[Found]:
    """The devices of `choose`, for a caller that has nowhere to show notes."""
    return choose(wanted, libraries, with_simulator).devices


def choose(
    wanted: Sequence[str], libraries: Sequence[str] = (), with_simulator: bool = False, adopt: Adopt | None = None
) -> Selection:
    """The devices for `--device` and `--driver`. Raises CannotRun unless every request is met.

    `with_simulator` adds Oclgrind, if it is installed and no device is named. `adopt` is given the child that has
    loaded each chosen driver, and must close it.
    """
    with _closing_children() as loaded:
        selection = _choose(wanted, libraries, with_simulator, loaded)
        for found in selection.devices:
            if adopt and found.driver in loaded:
                adopt(found, loaded.pop(found.driver))
        return selection


def _choose(wanted: Sequence[str], libraries: Sequence[str], with_simulator: bool, loaded: Loaded) -> Selection:
    texts = [text.strip().lower() for text in wanted]
    usual, extra = candidates(libraries)
    if not texts and not usual:
        raise CannotRun(f"no OpenCL driver is installed. {drivers.GET_A_DRIVER}")
    asked = [
        driver
        for driver in extra
        if any(_asks_for(text, driver, usual) for text in texts)
        or (with_simulator and not texts and driver.origin == "oclgrind")
    ]
    only_optional = texts and all(any(text.startswith(driver.name) for driver in asked) for text in texts)
    probes = _probe_all(asked if only_optional else usual + asked, loaded)
    devices = _with_unique_folders([found for probe in probes for found in probe.devices])
    if not texts:
        _require_usable([probe for probe in probes if probe.driver.name in {driver.name for driver in usual}])
        return Selection(devices, _notes(probes))
    chosen = []
    for text in texts:
        if text.isdecimal():
            matching = devices[int(text) : int(text) + 1]
        else:
            allowed = [d for d in devices if d.driver not in extra or _asks_for(text, d.driver, usual)]
            matching = [found for found in allowed if text and _matches(found, text)]
        if not matching:
            raise CannotRun(_no_match(text, probes, extra))
        chosen += matching
    if "cpu" in texts:
        _require_none_broken([probe for probe in probes if probe.driver.needs_no_hardware])
    by_kind = "cpu" in texts or "gpu" in texts
    return Selection([found for found in devices if found in chosen], _notes(probes) if by_kind else [])


def _notes(probes: list[Probe]) -> list[str]:
    return [f"not tested: {probe.explanation}" for probe in probes if not probe.devices]


def _require_none_broken(probes: list[Probe]) -> None:
    if lines := [probe.explanation for probe in probes if probe.broken]:
        raise CannotRun("\n".join([*lines, "To go on without a driver, name the others with --device."]))


def _require_usable(probes: list[Probe]) -> None:
    _require_none_broken(probes)
    if not any(probe.devices for probe in probes):
        lines = [probe.explanation for probe in probes]
        raise CannotRun("\n".join(["no driver offers a device", *lines, "For pyopencl's PoCL, use --device bundled."]))


def _with_unique_folders(devices: list[Found]) -> list[Found]:
    taken: set[str] = set()
    for found in devices:
        base, twin = found.record.folder, 1
        while found.record.folder in taken:
            twin += 1
            found.record.folder = f"{base}-{twin}"
        taken.add(found.record.folder)
    return devices


def _no_match(text: str, probes: list[Probe], extra: list[Driver]) -> str:
    devices = [found for probe in probes for found in probe.devices]
    names = {name.lower() for d in devices for name in (d.driver.name, d.record.kind, *d.record.name.split())}
    nearest = difflib.get_close_matches(text, names | {driver.name for driver in extra})
    lines = [f"no device matches {text!r}." + (f" Did you mean {' or '.join(nearest)}?" if nearest else "")]
    lines += [f"  {index}: {found.record.title}, driver {found.driver.name}" for index, found in enumerate(devices)]
    lines += [f"  {probe.explanation}" for probe in probes if not probe.devices]
    if text.startswith("oclgrind"):
        lines.append("  Oclgrind is not installed: get the `oclgrind` package.")
    return "\n".join(lines)
