"""Runs in a child: makes the pages between buffers unreadable, and notes each kernel that touches them."""

import ctypes
import mmap
import signal
import threading
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from clconform.harness.devices.protocol import Refusal, Region, StrayAccess

_NO_ACCESS, _READ, _READ_WRITE = 0, mmap.PROT_READ, mmap.PROT_READ | mmap.PROT_WRITE
_SA_SIGINFO = 4

_libc = ctypes.CDLL(None)
_libc.mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class _SignalInfo(ctypes.Structure):
    """The start of Linux's siginfo_t."""

    _fields_ = (("number", ctypes.c_int), ("error", ctypes.c_int), ("code", ctypes.c_int), ("address", ctypes.c_size_t))


_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)


class _SignalAction(ctypes.Structure):
    """Linux's struct sigaction."""

    _fields_ = (
        ("handler", _Handler),
        ("mask", ctypes.c_char * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class Guards:
    """A guard is all the pages between two buffers. One that is touched opens, so that the kernel can go on."""

    def __init__(self) -> None:
        self._action = _SignalAction(handler=_Handler(self._on_fault), flags=_SA_SIGINFO)
        self._lock = threading.Lock()
        self._memory, self._base = memoryview(b""), 0
        self._open: set[tuple[int, int]] = set()  # where each buffer's pages start and end
        self._edges: list[int] = []  # where each guard starts and ends, in order
        self._touched: dict[int, StrayAccess] = {}  # by the guard's start
        self._retried: set[tuple[int, int]] = set()

    @contextmanager
    def around(self, memory: memoryview, regions: Sequence[Region]) -> Iterator[list[StrayAccess]]:
        """Leave only the pages of `regions` open. The list is filled at the end, with an access for each guard."""
        pages = {(start & -mmap.PAGESIZE, -(-(start + size) & -mmap.PAGESIZE)) for start, size in regions}
        if memory is not self._memory or self._touched:
            self._memory, self._base = memory, ctypes.addressof(ctypes.c_char.from_buffer(memory))
            self._open, self._touched, self._retried = set(), {}, set()
            self._protect(0, len(memory), _NO_ACCESS)
        for start, end in self._open - pages:
            self._protect(start, end, _NO_ACCESS)
        for start, end in pages - self._open:
            self._protect(start, end, _READ_WRITE)
        self._open, self._edges = pages, [0, *sorted(chain.from_iterable(pages)), len(memory)]
        # Each time, because a driver's compiler installs a handler of its own.
        _libc.sigaction(signal.SIGSEGV, ctypes.byref(self._action), None)
        accesses: list[StrayAccess] = []
        try:
            yield accesses
        finally:
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        accesses += sorted(self._touched.values())

    def _protect(self, start: int, end: int, access: int) -> None:
        if _libc.mprotect(self._base + start, end - start, access):
            raise Refusal("resources", "cannot protect the pages around a buffer")

    def _on_fault(self, number: int, info: "ctypes._Pointer[_SignalInfo]", context: int) -> None:
        """Runs on the driver's thread. Python code is safe there, since a kernel holds no lock of the C library."""
        offset = info.contents.address - self._base
        after = bisect(self._edges, offset)
        if after % 2 == 0:  # not in a guard, so it is a crash
            _libc.signal(number, None)
            _libc["raise"](number)
            return
        start, end = self._edges[after - 1 : after + 1]
        attempt = (threading.get_ident(), offset)
        with self._lock:
            # A guard first opens for reading alone. An access that then faults again is a write.
            if start not in self._touched:
                self._touched[start] = StrayAccess(offset, write=False)
                self._protect(start, end, _READ)
            elif attempt in self._retried and not self._touched[start].write:
                self._touched[start] = StrayAccess(offset, write=True)
                self._protect(start, end, _READ_WRITE)
            self._retried.add(attempt)
