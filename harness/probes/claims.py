"""What a device says of itself, as far as probes need it."""

import re

from clconform.harness.devices.discovery import Found
from clconform.harness.probes.probe import Probe
from clconform.reference.builtins.answers import Claims
from clconform.reference.depths import C_TYPES

_FLOAT, _HALF = C_TYPES["float"], C_TYPES["half"]


def claims_of(found: Found) -> Claims:
    device = found.record
    # Only cl_khr_fp16 lets a device say anything of halves. Without it, the embedded profile lets it flush them.
    has_halves = "cl_khr_fp16" in found.extensions
    keeps = {_FLOAT: device.denormals, _HALF: found.half_denormals if has_halves else not device.embedded}
    to_nearest = {_FLOAT: device.round_to_nearest, _HALF: found.half_round_to_nearest or not has_halves}
    return Claims(
        flushes=frozenset(dtype for dtype, claimed in keeps.items() if not claimed),
        rounds_to_zero=frozenset(dtype for dtype, claimed in to_nearest.items() if not claimed),
        lacks_inf_nan=frozenset(() if device.inf_nan else (_FLOAT,)),
        embedded=device.embedded,
        nan_to_zero=device.opencl_version >= (3, 1),
    )


def why_unsupported(probe: Probe, found: Found) -> str:
    kernel = probe.kernel()
    if missing := [name for name in kernel.extensions if name not in found.extensions]:
        return f"the device has no {missing[0]}"
    if not found.record.int64 and re.search(r"\bu?long\d*\b", " ".join(kernel.parameters)):
        return "the device has no 64-bit integers"
    return probe.lacking(found)
