"""Binds colour.cl and nv12.cl."""

from collections.abc import Iterator
from pathlib import Path

from clconform.harness.api import CATALOGUE, FIXED_ORDER, Case, Launch, Variant
from clconform.kernels.common import programs
from clconform.kernels.common.paths import PIXEL_PATHS

# Written out apart from the model's, so that a slip in either shows.
_SPACES: dict[str, programs.Defines] = {
    "yuv": {"FROM_BLUE": "y", "FROM_RED": "z", "B_TO_U": "0.492", "R_TO_V": "0.877"}
    | {"U_TO_B": "2.032", "U_TO_G": "-0.395", "V_TO_G": "-0.581", "V_TO_R": "1.140"},
    "ycrcb": {"FROM_BLUE": "z", "FROM_RED": "y", "B_TO_U": "0.564", "R_TO_V": "0.713"}
    | {"U_TO_B": "1.773", "U_TO_G": "-0.344", "V_TO_G": "-0.714", "V_TO_R": "1.403"},
}
_HALF_AND_OPAQUE = {"8U": (128, 255), "16U": (32768, 65535), "32F": ("0.5f", "1.0f")}
_ORDERS = {"bgr": "xyz", "rgb": "zyx"}  # the components that hold blue, green and red


def _conversions() -> Iterator[tuple[str, programs.Defines]]:
    for order, components in _ORDERS.items():
        yield f"{order}2gray", {"BGR": components}
        for space, weights in _SPACES.items():
            yield f"{order}2{space}", {"BGR": components, **weights}
        for target in (order, f"{order}a"):
            yield f"gray2{target}", {"BGR": components, "FROM_GRAY": 1}
            for space, weights in _SPACES.items():
                yield f"{space}2{target}", {"BGR": components, "DECODE": 1, **weights}


_CONVERSIONS = dict(_conversions())
_FROM_NV12 = {f"nv12_to_{order}{alpha}": components for order, components in _ORDERS.items() for alpha in ("", "a")}


def _defines(variant: Variant) -> programs.Defines:
    pixel = variant.src
    half, opaque = _HALF_AND_OPAQUE[pixel.depth]
    return {
        **_CONVERSIONS[variant.operation.name],
        "DCN": variant.dst.channels,
        "T": pixel.c_channel,
        "PIXEL_V": pixel.c_pixel,
        "CN": pixel.channels,
        "IS_FLOAT": 1 if pixel.is_float else None,
        "HALF": half,
        "OPAQUE": opaque,
        "TO_DST": programs.saturating_conversion(f"{pixel.c_channel}3", pixel.dtype, pixel.is_float),
    }


def _nv12_defines(variant: Variant) -> programs.Defines:
    return {"BGR": _FROM_NV12[variant.operation.name], "DCN": variant.dst.channels}


def _launch(case: Case) -> Launch:
    return programs.launch(case, (case.dst.cols, case.dst.rows))


def _nv12_launch(case: Case) -> Launch:
    return programs.launch(case, (case.dst.cols // 2, case.dst.rows // 2))


def _calls(variant: Variant) -> tuple[str, ...]:
    return (FIXED_ORDER,) if variant.src.is_float and "FROM_GRAY" not in _CONVERSIONS[variant.operation.name] else ()


_COLOUR = programs.Template(Path(__file__).with_name("colour.cl"), _defines, pointwise=True)
_NV12 = programs.Template(Path(__file__).with_name("nv12.cl"), _nv12_defines, pointwise=False)

BINDINGS = [
    *(_COLOUR.bind(CATALOGUE[name], _launch, lambda variant: PIXEL_PATHS, _calls) for name in _CONVERSIONS),
    *(_NV12.bind(CATALOGUE[name], _nv12_launch, lambda variant: PIXEL_PATHS) for name in _FROM_NV12),
]
