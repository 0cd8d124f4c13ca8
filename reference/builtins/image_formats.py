"""The formats of 2-D images: which exist, how their pixels are stored, and which lane of a colour each channel is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from clconform.reference.depths import C_TYPES, Array, DType

Kind = Literal["normalised", "integer", "half", "float"]


class Storage(NamedTuple):
    element: str
    kind: Kind
    fields: tuple[int, ...] = ()  # if one element holds a whole pixel: the bits of each channel, from high to low


_PLAIN = {
    "UNORM_INT8": Storage("uchar", "normalised"),
    "SNORM_INT8": Storage("char", "normalised"),
    "UNORM_INT16": Storage("ushort", "normalised"),
    "SNORM_INT16": Storage("short", "normalised"),
    "HALF_FLOAT": Storage("half", "half"),
    "FLOAT": Storage("float", "float"),
    "SIGNED_INT8": Storage("char", "integer"),
    "SIGNED_INT16": Storage("short", "integer"),
    "SIGNED_INT32": Storage("int", "integer"),
    "UNSIGNED_INT8": Storage("uchar", "integer"),
    "UNSIGNED_INT16": Storage("ushort", "integer"),
    "UNSIGNED_INT32": Storage("uint", "integer"),
}
_PACKED_RGB = {
    "UNORM_SHORT_565": Storage("ushort", "normalised", (5, 6, 5)),
    "UNORM_SHORT_555": Storage("ushort", "normalised", (5, 5, 5)),
    "UNORM_INT_101010": Storage("uint", "normalised", (10, 10, 10)),
}
_STORAGE = {**_PLAIN, **_PACKED_RGB, "UNORM_INT_101010_2": Storage("uint", "normalised", (10, 10, 10, 2))}
_BYTES = ("UNORM_INT8", "SNORM_INT8", "SIGNED_INT8", "UNSIGNED_INT8")
_FRACTIONS = tuple(name for name, each in _PLAIN.items() if each.kind != "integer")


class Order(NamedTuple):
    lanes: tuple[int | None, ...]  # for red, green, blue and alpha, the channel that holds it, if any does
    border_alphas: tuple[int, ...]  # both, where the specification names neither
    channel_types: tuple[str, ...]


_ORDERS = {
    "RGBA": Order((0, 1, 2, 3), (0,), (*_PLAIN, "UNORM_INT_101010_2")),
    "R": Order((0, None, None, None), (1,), tuple(_PLAIN)),
    "A": Order((None, None, None, 0), (0,), tuple(_PLAIN)),
    "RG": Order((0, 1, None, None), (1,), tuple(_PLAIN)),
    "RA": Order((0, None, None, 1), (0,), tuple(_PLAIN)),
    # OpenCL 1.2 allows these two orders only with bytes, but Intel's runtime lists SNORM_INT16 too.
    "BGRA": Order((2, 1, 0, 3), (0,), (*_BYTES, "SNORM_INT16")),
    "ARGB": Order((1, 2, 3, 0), (0,), (*_BYTES, "SNORM_INT16")),
    "ABGR": Order((3, 2, 1, 0), (0,), _BYTES),
    "INTENSITY": Order((0, 0, 0, 0), (0,), _FRACTIONS),
    "LUMINANCE": Order((0, 0, 0, None), (1,), _FRACTIONS),
    "RGB": Order((0, 1, 2, None), (1,), tuple(_PACKED_RGB)),
    "Rx": Order((0, None, None, None), (0,), tuple(_PLAIN)),
    "RGx": Order((0, 1, None, None), (0,), tuple(_PLAIN)),
    "RGBx": Order((0, 1, 2, None), (0,), tuple(_PACKED_RGB)),
    "DEPTH": Order((0,), (0,), ("UNORM_INT16", "FLOAT")),
    "sRGBA": Order((0, 1, 2, 3), (0,), ("UNORM_INT8",)),
    "sBGRA": Order((2, 1, 0, 3), (0,), ("UNORM_INT8",)),
    "sRGB": Order((0, 1, 2, None), (1, 0), ("UNORM_INT8",)),
    "sRGBx": Order((0, 1, 2, None), (0, 1), ("UNORM_INT8",)),
}


@dataclass(frozen=True)
class Format:
    order: str
    channel_type: str

    def __str__(self) -> str:
        return f"{self.order}_{self.channel_type}"

    @property
    def dtype(self) -> DType:
        return C_TYPES[_STORAGE[self.channel_type].element]

    @property
    def kind(self) -> Kind:
        return _STORAGE[self.channel_type].kind

    @property
    def fields(self) -> tuple[int, ...]:
        return _STORAGE[self.channel_type].fields

    @property
    def shifts(self) -> list[int]:
        return [sum(self.fields[index + 1 :]) for index in range(len(self.fields))]

    @property
    def lanes(self) -> tuple[int | None, ...]:
        return _ORDERS[self.order].lanes

    @cached_property
    def channels(self) -> int:
        return len(set(self.lanes) - {None})

    @property
    def strides(self) -> tuple[int, ...]:
        """The elements that a pixel may take. Versions of the specification differ on whether an `x` takes one."""
        if self.fields:
            return (1,)
        return (self.channels + 1, self.channels) if self.order.endswith("x") else (self.channels,)

    @cached_property
    def steps(self) -> Array:
        """For each channel of a normalised format, the number that stands for 1."""
        return np.array([2**each - 1 for each in self.fields] or [np.iinfo(self.dtype).max] * self.channels)

    @property
    def is_srgb(self) -> bool:
        return self.order.startswith("sRGB") or self.order == "sBGRA"

    @property
    def curved(self) -> Array:
        """Which channels are stored along the sRGB curve. Alpha never is."""
        return (np.arange(self.channels) < 3) & self.is_srgb

    @property
    def is_coarse(self) -> bool:
        """The specification gives no precision for channels of 5 or 6 bits."""
        return bool(self.fields) and self.fields[0] < 8

    @property
    def borders(self) -> list[tuple[int, ...]]:
        return [(0, 0, 0, alpha)[: len(self.lanes)] for alpha in _ORDERS[self.order].border_alphas]

    def unpacked(self, elements: Array, pixels: int, stride: int) -> Array:
        """A row of channels for each pixel."""
        rows = elements.reshape(-1)[: pixels * stride].reshape(pixels, stride)
        if not self.fields:
            return rows[:, : self.channels]
        found: Array = (rows >> np.array(self.shifts)) & self.steps
        return found

    def colours(self, channels: Array, missing: tuple[float, ...] = (0, 0, 0, 1)) -> Array:
        """A row of lanes for each row of channels."""
        columns = [
            np.full(len(channels), other, channels.dtype) if channel is None else channels[:, channel]
            for channel, other in zip(self.lanes, missing, strict=False)
        ]
        return np.stack(columns, axis=1)

    def channels_of(self, colours: Array) -> Array:
        return colours[:, [self.lanes.index(channel) for channel in range(self.channels)]]


FORMATS = [Format(name, each) for name, order in _ORDERS.items() for each in order.channel_types]


def from_srgb(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((np.abs(values) + 0.055) / 1.055) ** 2.4)


def to_srgb(values: Array) -> Array:
    inside: Array = np.clip(np.nan_to_num(values), 0, 1)
    return np.where(inside < 0.0031308, 12.92 * inside, 1.055 * inside ** (1 / 2.4) - 0.055)
