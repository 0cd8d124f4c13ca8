"""Starts children as forks of a server that has imported their libraries, which takes most of a child's start.

This is the parent's side, and `fork_server.py` is the other. The command line imports it early, so it stays light.
"""

import atexit
import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

OPENCL_SERVICE = "clconform.harness.devices.opencl_service:OpenCLService"
OPENCV_SERVICE = "clconform.harness.opencv.service:OpenCVService"
CPU_OPENCV = {"OPENCV_OPENCL_RUNTIME": "disabled"}

# These variables are read while a process starts or imports its libraries, so a fork cannot change them.
_READ_AT_START = ("LD_", "GLIBC_", "MALLOC_", "PYTHON", "OPENBLAS_", "NPY_", "OPENCV_", "PYOPENCL_NO_CACHE")
_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"}
_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """Has the system kill this process when its parent ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def search_path() -> list[str]:
    """A child imports what this process does, and nothing from the user's working directory."""
    return [path for path in sys.path if os.path.realpath(path) != os.path.realpath(".")]


def environment_with(settings: Mapping[str, str]) -> dict[str, str]:
    # Oclgrind's settings can silence its findings or send them elsewhere, so it gets only ours.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OCLGRIND_")}
    return {**inherited, **_DEFAULTS, **settings}


def _read_at_start(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


class _Server:
    def __init__(self, service: str, environment: Mapping[str, str]) -> None:
        self.settings = _read_at_start(environment)
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "clconform.harness.devices.fork_server", service],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,  # a kernel's printf must not pass for the driver's words
                stderr=subprocess.DEVNULL,
                env={**environment, "PYTHONPATH": os.pathsep.join(search_path())},
                start_new_session=True,  # Ctrl-C must not look like a driver's crash
            )

    def close(self) -> None:
        """It first answers the requests that it has had. Its children outlive it."""
        self.requests.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)


_servers: dict[str, _Server] = {}
_lock = threading.RLock()  # drivers are probed from several threads


def server_for(service: str, environment: Mapping[str, str]) -> _Server:
    """Starts it if need be, and does not wait for its imports."""
    with _lock:
        if service in _servers and _servers[service].settings != _read_at_start(environment):
            _servers.pop(service).close()
        if service not in _servers:
            _servers[service] = _Server(service, environment)
        return _servers[service]


def warm_up() -> None:
    """Has the usual servers do their imports while this process does its own."""
    server_for(OPENCL_SERVICE, environment_with({}))
    server_for(OPENCV_SERVICE, environment_with(CPU_OPENCV))


@atexit.register
def _stop_servers() -> None:
    for server in _servers.values():
        server.process.kill()
        server.close()


class Fork:
    """A process that is given `descriptors`. It is killed, with all that it has started, if this process ends."""

    def __init__(self, service: str, environment: Mapping[str, str], descriptors: Sequence[int]) -> None:
        self._watcher, theirs = socket.socketpair()
        with theirs, _lock:
            try:
                self._request(service, environment, [theirs.fileno(), *descriptors])
            except ConnectionError:  # something has killed the server
                _servers.pop(service).close()
                self._request(service, environment, [theirs.fileno(), *descriptors])

    def _request(self, service: str, environment: Mapping[str, str], descriptors: Sequence[int]) -> None:
        self._server = server_for(service, environment)
        socket.send_fds(self._server.requests, [b"fork"], descriptors, socket.MSG_NOSIGNAL)

    def exit_status(self, timeout: float) -> int:
        """As `subprocess` gives it, or 0 if the process is still running."""
        self._watcher.settimeout(timeout)
        with suppress(TimeoutError):
            # With no word from the watcher, either the server died while it imported or the watcher was killed.
            return int(self._watcher.recv(16) or self._status_of_server())
        return 0

    def _status_of_server(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            return self._server.process.wait(0.5) or -signal.SIGKILL
        return -signal.SIGKILL

    def kill(self) -> None:
        """Safe from any thread."""
        with suppress(OSError):
            self._watcher.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        """Kills it, and waits until it has gone. One that is stuck in a GPU driver may never go."""
        self.kill()
        with self._watcher, suppress(TimeoutError):
            self._watcher.settimeout(10)
            while self._watcher.recv(16):
                pass
