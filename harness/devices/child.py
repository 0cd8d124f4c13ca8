"""The parent's side of a supervised process."""

import mmap
import os
import pickle
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, Literal

from clconform.harness.devices.arena import shared_arena
from clconform.harness.devices.forking import Fork, environment_with, search_path
from clconform.harness.devices.memory_files import memory_file
from clconform.harness.devices.protocol import Refusal
from clconform.reports.errors import CannotRun

START_LIMIT = 120  # seconds to import libraries and load a driver on a busy machine
_TICK = 0.05  # seconds
_OCLGRIND_REPAIRS = {"OCLGRIND_BUILD_OPTIONS": f'-include "{Path(__file__).with_name("oclgrind_repairs.cl")}"'}


class Died(Exception):
    """The child crashed, poisoned its context or ran out of time. It is gone."""

    def __init__(
        self,
        status: Literal["crash", "timeout", "build-error"],
        detail: str,
        resources: bool = False,
        index: int | None = None,
        exit_status: int | None = None,
    ) -> None:
        super().__init__(detail)
        self.status, self.detail, self.resources = status, detail, resources
        self.index = index  # for a timeout, which invocation hung
        self.exit_status = exit_status


class AllocationFailed(Died):
    """The child said that it, or its device, had no room."""


class Child:
    """Runs `service`, a class whose methods `call` reaches. It holds the descriptors in `inherit` open."""

    def __init__(self, service: str, settings: Mapping[str, str], inherit: Sequence[int] = ()) -> None:
        self._log = memory_file("log")
        self._connection, theirs = Pipe()
        progress, folder = memory_file("progress"), os.open(".", os.O_PATH)
        os.ftruncate(progress, 16)
        self._progress = memoryview(mmap.mmap(progress, 0)).cast("q")
        descriptors = theirs.fileno(), self._log, folder, shared_arena().descriptor, progress, *inherit
        environment = environment_with({**_OCLGRIND_REPAIRS, **settings})
        try:
            self._process = Fork(service, environment, descriptors)
        except OSError as error:
            raise CannotRun(f"cannot start a child process: {error}") from error
        finally:
            theirs.close()
            os.close(progress)
            os.close(folder)
        self.alive = True
        with suppress(ConnectionError):  # it has died already, which the first call will find
            self._send((environment, search_path()))

    @property
    def pid(self) -> int:
        """0 until the child has started."""
        return self._progress[1]

    @property
    def steps_done(self) -> int:
        """How far the child says that it came with the last call."""
        return self._progress[0]

    def call(self, method: str, *arguments: object, timeout: float | Sequence[float]) -> Any:
        """`timeout` is for the whole call, or gives a limit for each step whose end the child reports."""
        self._progress[0] = 0
        try:
            self._send((method, arguments))
            self._wait(timeout if isinstance(timeout, Sequence) else [timeout])
            reply = self._connection.recv()
        except (EOFError, OSError):
            raise self._post_mortem() from None
        if not isinstance(reply, Refusal):
            return reply
        if reply.kind in ("build", "usage"):
            raise reply
        # After a driver's error some contexts are dead for good, so the process is not used again.
        self.close()
        if reply.kind == "resources":
            raise AllocationFailed("crash", reply.text, resources=True)
        raise Died("crash", reply.text)

    def _send(self, message: object) -> None:
        # When the connection's own `send` fails, it leaves a buffer that Python later prints a complaint about.
        self._connection.send_bytes(pickle.dumps(message))

    def _wait(self, limits: Sequence[float]) -> None:
        """Counts ticks and reads no clock, so that a pause of either process or of the machine costs one tick."""
        step, waited = 0, 0.0
        while not self._connection.poll(_TICK):
            if (current := min(self.steps_done, len(limits) - 1)) != step:
                step, waited = current, 0.0
            elif not (self.pid and self._is_stopped()):
                waited += _TICK
            if waited >= limits[step]:
                self.close()
                raise Died("timeout", f"no answer within {limits[step]:.3g} s", index=step)

    def _is_stopped(self) -> bool:
        state = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2].split()[0]
        return state in (b"T", b"t")  # by a signal, or by a debugger

    def _post_mortem(self) -> Died:
        code, output = self._process.exit_status(timeout=2), self.output()
        self.close()
        how = f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        # No kernel causes these signals. They come from the out-of-memory killer, or from a person.
        killed = -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        return Died("crash", f"the process {how}\n{output}".strip(), resources=killed, exit_status=code)

    def output(self) -> str:
        """The end of what the child has printed."""
        start = max(0, os.fstat(self._log).st_size - 1500)
        return os.pread(self._log, 1500, start).decode(errors="replace").strip()

    def kill(self) -> None:
        """Safe from any thread. A call that is waiting for the child then raises Died."""
        self._process.kill()

    def close(self) -> None:
        if not self.alive:
            return
        self.alive = False
        self._process.close()
        self._connection.close()
        os.close(self._log)
