"""Runs in a child: loads exactly one driver, and describes its devices."""

import ctypes
import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

import pyopencl as cl

from clconform.harness.devices import quirks
from clconform.harness.devices.protocol import Refusal
from clconform.reports.formats.image_codes import ACCESS_FLAGS


def load_devices(library: str) -> list[cl.Device]:
    os.environ.pop("OCL_ICD_FILENAMES", None)
    with tempfile.TemporaryDirectory() as vendors:
        Path(vendors, "driver.icd").write_bytes(os.fsencode(library) + b"\n")
        os.environ["OCL_ICD_VENDORS"] = vendors + os.sep
        quirks.hide_bundled_driver(Path(vendors))
        try:
            platforms = cl.get_platforms()
        except cl.Error:
            raise Refusal("usage", _why_not_loaded(library)) from None
    devices: list[cl.Device] = []
    for platform in platforms:
        try:
            devices += platform.get_devices()
        except cl.Error as error:
            if error.code != cl.status_code.DEVICE_NOT_FOUND:
                raise Refusal("usage", str(error)) from None
    return devices


def _why_not_loaded(library: str) -> str:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return "the library loads but offers no OpenCL platform"


def mapped_libraries() -> set[str]:
    lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    return {fields[5] for line in lines if len(fields := line.split(maxsplit=5)) == 6 and ".so" in fields[5]}


def library_path(library: str) -> Path:
    """Where the dynamic linker found a library that is already loaded."""
    link_map = ctypes.POINTER(ctypes.c_char_p * 2)()  # struct link_map starts with an address and a name
    handle = ctypes.c_void_p(ctypes.CDLL(library)._handle)
    ctypes.CDLL("libdl.so.2").dlinfo(handle, 2, ctypes.byref(link_map))  # RTLD_DI_LINKMAP
    return Path(os.fsdecode(link_map.contents[1] or library)).resolve()


def stamp(paths: set[str]) -> str:
    """A digest that changes when any of the files is rebuilt or replaced."""
    stats = [(path, Path(path).stat()) for path in sorted(paths) if Path(path).is_file()]
    return hashlib.sha256(repr([(path, s.st_size, s.st_mtime_ns) for path, s in stats]).encode()).hexdigest()


def is_simulator(device: cl.Device) -> bool:
    return device.platform.name == "Oclgrind"


def image_limits(device: cl.Device) -> dict[str, Any]:
    if not device.image_support:
        return {}
    try:
        context = cl.Context([device])
    except cl.Error:
        return {}  # opening the device reports this, and the driver's other devices stay usable

    def formats(flags: Any) -> list[tuple[int, int]]:
        listed = cl.get_supported_image_formats(context, flags, cl.mem_object_type.IMAGE2D)
        return sorted({(int(each.channel_order), int(each.channel_data_type)) for each in listed})

    return {
        "image_formats": {access: formats(flags) for access, flags in ACCESS_FLAGS.items()},
        "max_image": (device.image2d_max_width, device.image2d_max_height),
    }


def optional_features(device: cl.Device) -> dict[str, Any]:
    extensions, config = device.extensions.split(), cl.device_fp_config
    halves = device.half_fp_config if "cl_khr_fp16" in extensions else 0
    return {
        "extensions": extensions,
        "correctly_rounded_divide": bool(device.single_fp_config & config.CORRECTLY_ROUNDED_DIVIDE_SQRT),
        "half_denormals": bool(halves & config.DENORM),
        "half_round_to_nearest": bool(halves & config.ROUND_TO_NEAREST),
    }


def describe(device: cl.Device) -> dict[str, Any]:
    claims, config = device.single_fp_config, cl.device_fp_config
    extensions = device.extensions.split()
    embedded = device.profile != "FULL_PROFILE"
    kind = "gpu" if device.type & cl.device_type.GPU else "cpu" if device.type & cl.device_type.CPU else "accelerator"
    return {
        "name": device.name.strip(),
        "kind": "simulator" if is_simulator(device) else kind,
        "vendor": device.vendor,
        "platform": device.platform.name,
        "platform_version": " ".join(device.platform.version.split()),
        "driver_version": device.driver_version,
        "version": " ".join(device.version.split()),
        "doubles": "cl_khr_fp64" in extensions,
        "int64": not embedded or "cles_khr_int64" in extensions,
        "denormals": bool(claims & config.DENORM),
        "round_to_nearest": bool(claims & config.ROUND_TO_NEAREST),
        "inf_nan": bool(claims & config.INF_NAN),
        "fma": bool(claims & config.FMA),
        "embedded": embedded,
        "max_work_group": device.max_work_group_size,
        "max_allocation": device.max_mem_alloc_size,
        "memory": device.global_mem_size,
    }
