"""What a machine brings to a run: its devices, its library versions and its copy of the code."""

import hashlib
import platform
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from clconform.harness.bindings.binding import Binding
from clconform.harness.devices import discovery
from clconform.harness.devices.discovery import Adopt, Found, Selection
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan


class Environment(Struct):
    devices: list[Found]
    versions: dict[str, str]
    code: str  # a digest
    notes: list[str] = []  # on drivers that offer no device
    simulator_unasked: bool = False  # Oclgrind is among the devices only because users' kernels get it by default

    def devices_for(self, library: bool) -> list[Found]:
        leave_out = library and self.simulator_unasked
        return [found for found in self.devices if not (leave_out and found.driver.origin == "oclgrind")]


def _code_digest(settings: Settings) -> str:
    """Covers all that decides a result: models, harness, kernels, and the user's own files."""
    target = load_target(settings)
    packages = [find_spec(f"clconform.{name}") for name in ("reference", "harness", "kernels", "suites")]
    folders = [Path(each.origin).parent for each in packages if each and each.origin]
    files = [path for folder in folders for kind in ("py", "cl") for path in sorted(folder.rglob(f"*.{kind}"))]
    digest = hashlib.sha256(repr((settings.kernel_file, settings.reference_source)).encode())
    for test in () if target.library else plan(target, settings):
        if isinstance(test.subject, Binding):
            digest.update(repr(test.subject.own_program(test.variant)).encode())
    # Our suites count as the user's files once pytest has imported them from a source tree, but only then.
    for path in dict.fromkeys((*files, *target.files)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def find_environment(
    settings: Settings, opencv: OpenCVProcess, chosen: Selection | None = None, adopt: Adopt | None = None
) -> Environment:
    """`chosen` has the devices, if they have been found already."""
    opencv.start()  # it loads while the drivers are probed
    code = _code_digest(settings)
    # Under pytest, workers are told of the devices before anyone knows whether the user has kernels of their own.
    users_kernels = settings.paths is not None or not load_target(settings).library
    devices, notes = chosen or discovery.choose(settings.devices, settings.drivers, users_kernels, adopt)
    versions = {name: version(name) for name in ("clconform", "numpy", "pyopencl", "hypothesis")}
    versions |= {"opencv": opencv.version, "python": platform.python_version()}
    return Environment(devices, versions, code, notes, simulator_unasked=not settings.devices)
