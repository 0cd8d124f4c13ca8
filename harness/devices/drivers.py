"""Which driver libraries there are, and what to do about one that does not work."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from clconform.reports.errors import CannotRun

GET_A_DRIVER = (
    "Install your GPU's OpenCL driver, or PoCL for the CPU: `pocl-opencl-icd` on Debian and Ubuntu, "
    "`pocl` on Fedora, Arch and conda-forge."
)
# Oclgrind stops reporting after 1000 errors unless told otherwise.
_OCLGRIND_SETTINGS = {
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_MAX_ERRORS": "2000000000",
    "OCLGRIND_NUM_THREADS": "1",
}


class Driver(Struct, frozen=True):
    name: str
    library: str
    # `named` came from --driver. `bundled` and `oclgrind` are used only when asked for or needed.
    origin: Literal["registered", "named", "bundled", "oclgrind"] = "registered"
    library_dirs: str = ""  # added to LD_LIBRARY_PATH

    @property
    def needs_no_hardware(self) -> bool:
        """It runs on the CPU, so if it offers no device then something is wrong."""
        library = Path(self.library).name.lower()
        if "rusticl" in library:
            return "llvmpipe" in os.environ.get("RUSTICL_ENABLE", "")
        return any(name in library for name in ("pocl", "intelocl", "oclgrind"))

    @property
    def environment(self) -> dict[str, str]:
        settings = dict(_OCLGRIND_SETTINGS) if "oclgrind" in self.library.lower() else {}
        if self.library_dirs:
            inherited = os.environ.get("LD_LIBRARY_PATH")
            settings["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, (self.library_dirs, inherited)))
        return settings


def _from_icd(path: Path) -> Driver:
    try:
        return Driver(path.stem, path.read_text("utf-8-sig", "replace").strip())
    except OSError as error:
        raise CannotRun(f"cannot read the driver registration {path}: {error.strerror}") from error


def named(library: str) -> Driver:
    """A library or an .icd file. A bare name that is not a file here is left to the dynamic linker."""
    path = Path(library)
    if path.suffix.lower() == ".icd":
        return Driver(path.stem, _from_icd(path).library, "named")
    name = path.name.removeprefix("lib").split(".")[0]
    return Driver(name, str(path.absolute()) if path.exists() else library, "named")


def registered() -> list[Driver]:
    """The drivers that an OpenCL loader would find."""
    chosen = os.environ.get("OCL_ICD_VENDORS")
    system = os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors"
    if chosen and not Path(chosen).is_dir():
        in_system = Path(system, chosen)
        single = named(str(in_system) if in_system.is_file() else chosen)
        return [Driver(single.name, single.library)]
    folders = [Path(chosen)] if chosen else [Path(system), Path(sys.prefix, "etc/OpenCL/vendors")]
    drivers = [_from_icd(path) for folder in folders for path in sorted(folder.glob("*.icd"))]
    listed = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
    drivers += [Driver(named(library).name, library) for library in listed]
    return list({driver.library: driver for driver in drivers}.values())


def optional() -> list[Driver]:
    """pyopencl's own PoCL and Oclgrind, where they are installed."""
    drivers = []
    spec = find_spec("pyopencl")
    if spec and spec.origin and (libraries := sorted(Path(spec.origin).parent.glob(".libs/libpocl*.so"))):
        drivers.append(Driver("bundled", str(libraries[0]), "bundled"))
    if program := shutil.which("oclgrind"):
        prefix = Path(program).resolve().parent.parent
        patterns = (
            "lib*/oclgrind/liboclgrind-rt-icd.so",
            "lib*/liboclgrind-rt-icd.so",
            "lib/*/liboclgrind-rt-icd.so",
        )
        if library := next((path for pattern in patterns for path in prefix.glob(pattern)), None):
            drivers.append(Driver("oclgrind", str(library), "oclgrind"))
    return drivers


def advice_without_device(driver: Driver) -> str:
    library = Path(driver.library).name.lower()
    if "pocl" in library:
        return (
            "PoCL needs a cache folder that it can write to: check POCL_CACHE_DIR, XDG_CACHE_HOME and ~/.cache. "
            "Check POCL_DEVICES too, if it is set."
        )
    if driver.needs_no_hardware:
        return "It runs on the CPU, so it should have one. Check its settings, and that it is fully installed."
    if "rusticl" in library:
        return "Set RUSTICL_ENABLE to your GPU's Mesa driver, or to llvmpipe for the CPU."
    return "It serves hardware that this machine lacks, or that this user may not open (see /dev/dri)."


def advice(driver: Driver, problem: str) -> str:
    """`problem` is what the driver, its compiler or the dynamic linker said."""
    library = driver.library.lower()
    if "pocl" in library and not shutil.which("ld"):
        return "PoCL needs the linker `ld`: install binutils."
    if "unknown target CPU" in problem:
        return f"Its compiler is older than this processor. {GET_A_DRIVER}"
    if "No such file" in problem:
        where = "the path" if driver.origin == "named" else f"{driver.name}.icd (or remove that file)"
        return f"Install the missing library, add its folder to LD_LIBRARY_PATH, or correct {where}."
    if "nvidia" in library:
        return "Check that `nvidia-smi` works: the kernel module must be loaded and match this library."
    return "Check that it is an OpenCL driver (ICD), that its kernel module is loaded, and that it is fully installed."
