"""What a machine brings to a run: its devices, its library versions and its copy of the code."""

import hashlib
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from clconform import harness, kernels, reference
from clconform.harness.devices import discovery
from clconform.harness.devices.discovery import Found
from clconform.harness.engine.plan import plan
from clconform.harness.engine.settings import Settings
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.binding import Binding
from clconform.harness.targets.runners import users_code
from clconform.harness.targets.target import load_target


class Survey(Struct):
    devices: list[Found]
    versions: dict[str, str]
    code: str


def _code_digest(settings: Settings) -> str:
    """Covers all that decides a result: models, harness, kernels, and the user's own files."""
    target = load_target(settings)
    folders = [Path(package.__path__[0]) for package in (reference, harness, kernels)]
    files: Sequence[Path] = [
        path for folder in folders for kind in ("py", "cl") for path in sorted(folder.rglob(f"*.{kind}"))
    ]
    digest = hashlib.sha256(repr(settings.kernel_file).encode())
    for path in (*files, *target.files):
        digest.update(path.read_bytes())
    for test in () if target.library else plan(target, settings):
        assert isinstance(test.subject, Binding)
        digest.update(repr(users_code("the binding's program function", test.subject.program, test.variant)).encode())
    return digest.hexdigest()[:16]


def survey(settings: Settings, opencv: OpenCVProcess) -> Survey:
    opencv.start()  # it loads while the drivers are probed
    code = _code_digest(settings)
    devices = discovery.select(settings.devices, settings.drivers, with_simulator=settings.kernel_file is not None)
    versions = {name: version(name) for name in ("clconform", "numpy", "pyopencl", "hypothesis")}
    return Survey(devices, {**versions, "opencv": opencv.version, "python": platform.python_version()}, code)
