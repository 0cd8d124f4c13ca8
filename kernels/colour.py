"""Binds cl/colour.cl and cl/nv12.cl."""

from clconform.harness.api import Binding, Case, Launch, Operation, Variant
from clconform.kernels import programs
from clconform.kernels.paths import PIXEL_PATHS
from clconform.reference.catalogue.colour import WEIGHTED
from clconform.reference.operation import FIXED_ORDER

# Written out apart from the model's, so that a slip in either shows.
_SPACES: dict[str, programs.Defines] = {
    "yuv": {"FROM_BLUE": "y", "FROM_RED": "z", "B_TO_U": "0.492", "R_TO_V": "0.877"}
    | {"U_TO_B": "2.032", "U_TO_G": "-0.395", "V_TO_G": "-0.581", "V_TO_R": "1.140"},
    "ycrcb": {"FROM_BLUE": "z", "FROM_RED": "y", "B_TO_U": "0.564", "R_TO_V": "0.713"}
    | {"U_TO_B": "1.773", "U_TO_G": "-0.344", "V_TO_G": "-0.714", "V_TO_R": "1.403"},
}
_HALF_AND_OPAQUE = {"8U": (128, 255), "16U": (32768, 65535), "32F": ("0.5f", "1.0f")}


def _order(variant: Variant) -> programs.Defines:
    return {"BGR": "xyz" if "bgr" in variant.operation.name else "zyx", "DCN": variant.dst.channels}


def _defines(variant: Variant) -> programs.Defines:
    source, _, target = variant.operation.name.partition("2")
    pixel = variant.src
    half, opaque = _HALF_AND_OPAQUE[pixel.depth]
    return {
        **_order(variant),
        **_SPACES.get(source, _SPACES.get(target, {})),
        "T": pixel.c_channel,
        "PIXEL_V": pixel.c_pixel,
        "CN": pixel.channels,
        "IS_FLOAT": 1 if pixel.is_float else None,
        "FROM_GRAY": 1 if source == "gray" else None,
        "DECODE": 1 if source in _SPACES else None,
        "HALF": half,
        "OPAQUE": opaque,
        "TO_DST": programs.saturating_conversion(f"{pixel.c_channel}3", pixel.dtype, pixel.is_float),
    }


def _launch(case: Case) -> Launch:
    block = 1 if case.variant.operation.pointwise else 2
    return programs.launch(case, (case.dst.cols // block, case.dst.rows // block))


def _calls(variant: Variant) -> tuple[str, ...]:
    return (FIXED_ORDER,) if variant.src.is_float and variant.operation in WEIGHTED else ()


_COLOUR = programs.Template("colour.cl", _defines, pointwise=True)
_NV12 = programs.Template("nv12.cl", _order, pointwise=False)


def bind(operation: Operation) -> Binding:
    return (_COLOUR if operation.pointwise else _NV12).bind(operation, _launch, lambda variant: PIXEL_PATHS, _calls)
