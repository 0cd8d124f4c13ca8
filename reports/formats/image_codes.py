"""OpenCL's names and numbers for image formats and samplers, without their CL_ prefixes."""

from typing import Literal, NamedTuple

Access = Literal["read_write", "read_only", "write_only"]  # what kernels may do with an image object


class ChannelOrder(NamedTuple):
    code: int
    channels: int


class ChannelType(NamedTuple):
    code: int
    depth: str
    normalized: bool = False


# These two hold what an operand can be stored as. The probes also use the rarer formats below them.
CHANNEL_ORDERS = {
    "R": ChannelOrder(0x10B0, 1),
    "A": ChannelOrder(0x10B1, 1),
    "RG": ChannelOrder(0x10B2, 2),
    "RA": ChannelOrder(0x10B3, 2),
    "RGBA": ChannelOrder(0x10B5, 4),
    "BGRA": ChannelOrder(0x10B6, 4),
    "ARGB": ChannelOrder(0x10B7, 4),
    "INTENSITY": ChannelOrder(0x10B8, 1),
    "LUMINANCE": ChannelOrder(0x10B9, 1),
}
CHANNEL_TYPES = {
    "SNORM_INT8": ChannelType(0x10D0, "8S", normalized=True),
    "SNORM_INT16": ChannelType(0x10D1, "16S", normalized=True),
    "UNORM_INT8": ChannelType(0x10D2, "8U", normalized=True),
    "UNORM_INT16": ChannelType(0x10D3, "16U", normalized=True),
    "SIGNED_INT8": ChannelType(0x10D7, "8S"),
    "SIGNED_INT16": ChannelType(0x10D8, "16S"),
    "SIGNED_INT32": ChannelType(0x10D9, "32S"),
    "UNSIGNED_INT8": ChannelType(0x10DA, "8U"),
    "UNSIGNED_INT16": ChannelType(0x10DB, "16U"),
    "UNSIGNED_INT32": ChannelType(0x10DC, "32U"),
    "HALF_FLOAT": ChannelType(0x10DD, "16F"),
    "FLOAT": ChannelType(0x10DE, "32F"),
}
ORDER_CODES = {
    **{name: each.code for name, each in CHANNEL_ORDERS.items()},
    "RGB": 0x10B4,
    "Rx": 0x10BA,
    "RGx": 0x10BB,
    "RGBx": 0x10BC,
    "DEPTH": 0x10BD,
    "sRGB": 0x10BF,
    "sRGBx": 0x10C0,
    "sRGBA": 0x10C1,
    "sBGRA": 0x10C2,
    "ABGR": 0x10C3,
}
CHANNEL_TYPE_CODES = {
    **{name: each.code for name, each in CHANNEL_TYPES.items()},
    "UNORM_SHORT_565": 0x10D4,
    "UNORM_SHORT_555": 0x10D5,
    "UNORM_INT_101010": 0x10D6,
    "UNORM_INT_101010_2": 0x10E0,
}
ACCESS_FLAGS: dict[Access, int] = {"read_write": 1, "write_only": 2, "read_only": 4}
ADDRESSING_MODES = {
    "none": 0x1130,
    "clamp_to_edge": 0x1131,
    "clamp": 0x1132,
    "repeat": 0x1133,
    "mirrored_repeat": 0x1134,
}
FILTER_MODES = {"nearest": 0x1140, "linear": 0x1141}
CONSTANT_NAMES = {
    **{code: f"CL_{name}" for name, code in (ORDER_CODES | CHANNEL_TYPE_CODES).items()},
    **{code: f"CL_ADDRESS_{name.upper()}" for name, code in ADDRESSING_MODES.items()},
    **{code: f"CL_FILTER_{name.upper()}" for name, code in FILTER_MODES.items()},
}
