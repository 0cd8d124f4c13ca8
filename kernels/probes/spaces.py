"""What the probes that work in several address spaces share."""

from collections.abc import Sequence
from itertools import cycle

from clconform.harness.devices.discovery import Found
from clconform.kernels.probes.coverage import quick_types
from clconform.reference.builtins.c_types import extensions_for


def quick_overloads(name: str, types: Sequence[tuple[str, int]], spaces: Sequence[str]) -> set[tuple[str, int, str]]:
    """The quick profile's types take turns at the spaces, starting with those that every device has."""
    chosen = sorted(quick_types(name, types), key=lambda each: (extensions_for(each[:1]), types.index(each)))
    return {(*type, space) for type, space in zip(chosen, cycle(spaces))}


def lacking_local_memory(found: Found, size: int) -> str:
    """The embedded profile promises only 1 KiB."""
    return f"the device has less than {size} bytes of local memory" if found.local_memory < size else ""
