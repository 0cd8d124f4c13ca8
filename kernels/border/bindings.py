"""Binds border.cl."""

from pathlib import Path

import numpy as np

from clconform.harness.api import CATALOGUE, Border, Case, Launch, Variant, saturate
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PIXEL_PATHS

# The function in common.cl that finds the pixel to repeat. A constant border has none.
_EXTEND = {
    f"border_{mode}{form}": None if mode == "constant" else mode
    for mode in ("constant", "replicate", "wrap", "reflect", "reflect101")
    for form in ("", "_parent")
}


def _defines(variant: Variant) -> programs.Defines:
    pixel = variant.src
    return {"T": programs.copied_as(pixel), "CN": pixel.channels, "EXTEND": _EXTEND[variant.operation.name]}


def _launch(case: Case) -> Launch:
    params, (source, _) = case.params, case.variant.operands[0]
    wanted = Border(*(params[side] for side in Border._fields))
    # The ROI grows into its parent as far as the border reaches, and the kernel makes up the rest.
    real = Border(*map(min, wanted, case.src.border)) if source.reads_parent else Border()
    grown = case.src._replace(border=real).parent
    numbers = np.array([wanted.top - real.top, wanted.left - real.left, grown.rows, grown.cols], np.int32)
    scalar = saturate(np.array(params["scalar"]), grown.type.dtype) if "scalar" in params else None
    return programs.launch(case, (case.dst.cols, case.dst.rows), scalar, numbers, grown)


_TEMPLATE = programs.Template(Path(__file__).with_name("border.cl"), _defines, pointwise=False)

BINDINGS = [_TEMPLATE.bind(CATALOGUE[name], _launch, lambda variant: PIXEL_PATHS) for name in _EXTEND]
