"""A folder for drivers' caches that lasts no longer than its users."""

import os
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

# Where PoCL, Mesa, NVIDIA, Intel's GPU driver and AMD keep what they compile.
_VARIABLES = (
    "POCL_CACHE_DIR",
    "MESA_SHADER_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "NEO_CACHE_DIR",
    "AMD_COMGR_CACHE_DIR",
)
_REMOVE_AFTER_INPUT_ENDS = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class PrivateCache:
    """A small process removes the folder when no process holds `descriptor` open, so even a kill leaves nothing."""

    def __init__(self) -> None:
        # PoCL loads libraries from its cache, which some systems forbid in the folder for temporary files.
        forbidden = os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOEXEC
        folder = tempfile.mkdtemp(prefix="clconform-cache-", dir=Path.home() if forbidden else None)
        self.environment = dict.fromkeys(_VARIABLES, folder)
        watched, self.descriptor = os.pipe()
        remover = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REMOVE_AFTER_INPUT_ENDS, folder],
            stdin=watched,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # it must outlive a signal to the whole process group
        )
        os.close(watched)
        weakref.finalize(self, _release, self.descriptor, remover)


def _release(descriptor: int, remover: "subprocess.Popen[bytes]") -> None:
    os.close(descriptor)
    with suppress(subprocess.TimeoutExpired):  # a child that still runs keeps the folder until it ends
        remover.wait(2)
