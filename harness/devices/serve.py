"""The child's side of a supervised process: it answers calls until its parent goes."""

import mmap
import os
import resource
import sys
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from clconform.harness.devices.protocol import Refusal


class SharedMemory:
    """The parent's arena, mapped again whenever its size changes."""

    def __init__(self, descriptor: int, progress: int) -> None:
        self.descriptor = descriptor
        self._view = memoryview(b"")
        self._progress = memoryview(mmap.mmap(progress, 0)).cast("q")
        self._progress[1] = os.getpid()

    def report_progress(self, steps_done: int) -> None:
        """Tell the parent how far this call has come. Each step has a time limit of its own."""
        self._progress[0] = steps_done

    def view(self) -> memoryview:
        size = os.fstat(self.descriptor).st_size
        if size != len(self._view):
            self._view = memoryview(mmap.mmap(self.descriptor, size))
        return self._view


def take_printed() -> str:
    """What this process has written to standard error since the last call."""
    text = os.pread(2, os.fstat(2).st_size, 0).decode(errors="replace")
    os.ftruncate(2, 0)
    os.lseek(2, 0, os.SEEK_SET)
    return text


def serve(service_name: str, pipe: int, log: int, folder: int, arena: int, progress: int, *held_open: int) -> None:
    """The parent first sends what a new process would have inherited from it."""
    os.dup2(log, 2)
    os.fchdir(folder)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are expected here, and would litter
    shared, connection = SharedMemory(arena, progress), Connection(pipe)
    environment, sys.path[:] = connection.recv()
    os.environ.clear()
    os.environ.update(environment)
    service = resolve_name(service_name)(shared)
    while True:
        method, arguments = connection.recv()
        try:
            reply = getattr(service, method)(*arguments)
        except Refusal as refusal:
            reply = refusal
        except MemoryError:
            reply = Refusal("resources", "out of host memory")
        connection.send(reply)
