"""The child's side of a supervised process: it answers calls until its parent goes."""

import fcntl
import mmap
import os
import resource
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

from clconform.harness.devices.protocol import Refusal


class SharedMemory:
    """The parent's arena, mapped again whenever its size changes."""

    def __init__(self, descriptor: int, progress: int) -> None:
        self.descriptor = descriptor
        self._view = memoryview(b"")
        self._progress = memoryview(mmap.mmap(progress, 0)).cast("q")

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


def _die_with_parent() -> None:
    """Have the kernel kill this process group when standard input closes, even in mid-hang."""
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def serve(make_service: Callable[[SharedMemory], object]) -> None:
    _die_with_parent()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are expected here, and would litter
    pipe, arena, progress = map(int, sys.argv[1:])
    connection, service = Connection(pipe), make_service(SharedMemory(arena, progress))
    while True:
        method, arguments = connection.recv()
        try:
            reply = getattr(service, method)(*arguments)
        except Refusal as refusal:
            reply = refusal
        except MemoryError:
            reply = Refusal("resources", "out of host memory")
        connection.send(reply)
