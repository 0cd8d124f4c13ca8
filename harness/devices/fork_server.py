"""Imports a service once, and forks a child that runs it for each request from `forking.py`.

Between the server and each child stands a watcher, which tells the parent how the child ended, or kills it.
"""

import gc
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pkgutil import resolve_name
from typing import NoReturn

from clconform.harness.devices.forking import die_with_parent
from clconform.harness.devices.serve import serve

_MOST_DESCRIPTORS = 16


def _reap_watchers(*_: object) -> None:
    """The system could do this for us, but `time` would then miss the processor time of every child."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_for_each_request() -> list[int]:
    """Returns only in a fork, with the descriptors of its request."""
    signal.signal(signal.SIGCHLD, _reap_watchers)
    with socket.socket(fileno=os.dup(0)) as requests:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        while descriptors := socket.recv_fds(requests, 16, _MOST_DESCRIPTORS)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
    os._exit(0)


def _report_end(child: int, parent: socket.socket) -> None:
    # The child is not reaped here, or its id could belong to another process by the time that it is killed.
    with suppress(OSError):
        if end := os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT):
            parent.send(b"%d" % (end.si_status if end.si_code == os.CLD_EXITED else -end.si_status))


def _watch(child: int, parent: socket.socket) -> NoReturn:
    reporter = threading.Thread(target=_report_end, args=(child, parent))
    reporter.start()
    with suppress(OSError):
        parent.recv(1)  # it returns when the parent asks for the kill, or dies
    os.kill(child, signal.SIGKILL)
    reporter.join()
    os.waitpid(child, 0)
    os.killpg(0, signal.SIGKILL)  # whatever the child started, such as a linker, and the watcher itself
    raise AssertionError


def main(service: str) -> None:
    with suppress(Exception):  # each child then meets the same error, and writes it to its own log
        resolve_name(service)
    gc.freeze()  # or a child would copy every page that holds an object, when it first looks for cycles
    parent, *descriptors = _fork_for_each_request()
    os.setsid()
    if child := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        _watch(child, socket.socket(fileno=parent))
    os.close(parent)
    die_with_parent()
    serve(service, *descriptors)


if __name__ == "__main__":
    main(sys.argv[1])
