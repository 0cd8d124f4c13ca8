"""Binds histogram.cl."""

from pathlib import Path

import numpy as np

from clconform.harness.api import CATALOGUE, FIXED_ORDER, SLOT, Case, Launch, Variant
from clconform.kernels.common import programs
from clconform.kernels.common.runs import shared_out

_PATHS = ("", "global")  # where the work items count: in local memory first, or straight in the destination


def _defines(variant: Variant) -> programs.Defines:
    return {"T": variant.src.c_channel, "CN": variant.src.channels, "MASKED": int(variant.has_mask)}


def _launch(case: Case) -> Launch:
    pixels = case.src.rows * case.src.cols
    groups, items, share = shared_out(pixels, case)
    channel, bins, low, high = (case.params[name] for name in ("channel", "bins", "low", "high"))
    images = case.src, case.sources[-1], case.dst  # without a mask, the source stands in and is not used
    limits = np.array([low, high, bins / (high - low)], np.float32)
    numbers = case.src.cols, pixels, share, int(not case.variant.path), channel, bins
    return Launch([SLOT, *images, *numbers, *limits], (groups * items,), (items,))


_HERE = Path(__file__).parent
_TEMPLATE = programs.Template(_HERE / "histogram.cl", _defines, pointwise=False, entry=_HERE / "entry.cl")

BINDINGS = [
    _TEMPLATE.bind(CATALOGUE[name], _launch, lambda variant: _PATHS, lambda variant: [FIXED_ORDER])
    for name in ("histogram", "histogram_masked")
]
