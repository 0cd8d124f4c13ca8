"""Stops the C library from giving memory back to the system, only to fault it in again for the next case."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # see mallopt(3)
_LARGEST_REUSED = 2**25  # bytes; glibc allows no more


def keep_freed_memory(memory_limit: int) -> None:
    """A quarter of the limit may lie free in the heap, and always enough for the temporaries of a model."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, min(memory_limit // 4, _LARGEST_REUSED))
    libc.mallopt(_M_TRIM_THRESHOLD, max(memory_limit // 4, _LARGEST_REUSED))
