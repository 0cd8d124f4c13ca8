"""Binds transpose.cl."""

from pathlib import Path

from clconform.harness.api import CATALOGUE
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PIXEL_PATHS

_TEMPLATE = programs.Template(
    Path(__file__).with_name("transpose.cl"),
    lambda variant: {"T": variant.src.c_channel, "CN": variant.src.channels},
    pointwise=False,
)

BINDINGS = [
    _TEMPLATE.bind(
        CATALOGUE["transpose"],
        lambda case: programs.launch(case, (case.dst.cols, case.dst.rows)),
        lambda variant: PIXEL_PATHS,
    )
]
