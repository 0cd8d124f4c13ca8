"""A name for a device that stays the same when its driver is upgraded."""

import re
from collections import Counter
from collections.abc import Sequence

from clconform.reports.formats.records import Device


def _identity(device: Device) -> str:
    name = device.name
    if device.platform == "Portable Computing Language":
        name = re.sub(r"^(pthread|basic|cpu)-([a-z0-9_]+-)*", "", name)  # its back end and LLVM's processor name
    name = re.sub(r"\([^()]*\b(LLVM|DRM|Mesa)\b[^()]*\)", "", name)  # Mesa names its own versions
    return " ".join(f"{device.platform} / {name}".replace("#", "").split())


def identities(devices: Sequence[Device]) -> list[str]:
    """The second of two like devices ends in `(2)`."""
    seen: Counter[str] = Counter()
    found = [""] * len(devices)
    for index in sorted(range(len(devices)), key=lambda index: devices[index].folder):
        name = _identity(devices[index])
        seen[name] += 1
        found[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return found
