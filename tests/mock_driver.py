"""A driver with faults and claims of a test's choosing, made of the system's PoCL and mock_driver.c."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

_POCL = Path("/etc/OpenCL/vendors/pocl.icd")
# The bits of CL_DEVICE_SINGLE_FP_CONFIG.
DENORM, INF_NAN, ROUND_TO_NEAREST, ROUND_TO_ZERO = 1, 2, 4, 8


class MockDriver(NamedTuple):
    path: Path  # for --driver; `--device mock` then leaves Oclgrind out
    env: dict[str, str]


@cache
def _built():
    """The folder lasts as long as the cache holds it."""
    if not (_POCL.exists() and shutil.which("cc") and Path("/usr/include/CL/cl_icd.h").exists()):
        pytest.skip("the mock driver needs the system's PoCL, a C compiler and the OpenCL headers")
    folder = TemporaryDirectory()
    library, source = Path(folder.name, "libmock.so"), Path(__file__).with_suffix(".c")
    pocl = f'-DPOCL_LIBRARY="{_POCL.read_text().strip()}"'
    subprocess.run(["cc", "-shared", "-fPIC", pocl, source, "-o", library, "-ldl"], check=True)
    return folder, library


def mock_driver(prelude="", *, version=None, profile=None, single_fp_config=None, max_allocation=None):
    """`prelude` is put before each program. The other arguments replace what the device says of itself."""
    settings = {
        "PRELUDE": f"{prelude}\n",
        "VERSION": version,
        "PROFILE": profile,
        "SINGLE_FP_CONFIG": single_fp_config,
        "MAX_ALLOCATION": max_allocation,
    }
    env = {f"MOCK_DRIVER_{name}": str(value) for name, value in settings.items() if value is not None}
    return MockDriver(_built()[1], env)


def redefined(call, body):
    """A prelude that makes a built-in, such as `fmin(x, y)`, a macro. PoCL's own is then `_cl_fmin`."""
    return f"#undef {call.partition('(')[0]}\n#define {call} ({body})\n"
