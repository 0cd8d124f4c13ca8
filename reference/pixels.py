"""Pixel types, and the types of an operation's images."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clconform.reference.depths import DEPTHS, USUAL_DEPTHS, DType

CHANNELS = (1, 2, 3, 4)


def vector_name(scalar: str, lanes: int) -> str:
    """The OpenCL C name of `lanes` of `scalar`: `uchar3`, or plain `uchar` for one."""
    return scalar if lanes == 1 else f"{scalar}{lanes}"


@dataclass(frozen=True)
class PixelType:
    """A depth and a channel count, such as 8UC3."""

    depth: str
    channels: int

    def __post_init__(self) -> None:
        if self.depth not in DEPTHS:
            raise ValueError(f"{self.depth!r} is not one of the depths {', '.join(DEPTHS)}")
        if self.channels not in CHANNELS:
            raise ValueError(f"a pixel has 1 to 4 channels, not {self.channels!r}")

    @classmethod
    def parse(cls, text: str) -> "PixelType":
        match = re.fullmatch(r"(?:CV_)?(\w+)C([1-4])", text.strip().upper())
        if not match or match[1] not in DEPTHS:
            raise ValueError(f"{text!r} is not a pixel type such as 8UC3")
        return cls(match[1], int(match[2]))

    def __str__(self) -> str:
        return f"{self.depth}C{self.channels}"

    @cached_property
    def dtype(self) -> DType:
        return DEPTHS[self.depth].dtype

    @cached_property
    def size(self) -> int:
        """Bytes in one pixel. Three channels are packed, unlike OpenCL's 3-vectors."""
        return self.dtype.itemsize * self.channels

    @cached_property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def c_channel(self) -> str:
        return DEPTHS[self.depth].c_name

    @property
    def c_pixel(self) -> str:
        return vector_name(self.c_channel, self.channels)


@dataclass(frozen=True)
class Signature:
    """The types of an operation's sources and destinations."""

    sources: tuple[PixelType, ...]
    destinations: tuple[PixelType, ...]
    # Its name in test ids. An operation fills this in, since it must differ from the operation's others.
    label: str = field(default="", compare=False)
    # Few kernels have it, so a user's is tested on it only if it is asked for. Adding one changes no other test.
    optional: bool = field(default=False, compare=False)

    @property
    def mixed(self) -> bool:
        """Whether the first image's type does not settle the others, as in `8UC3-16S-to-32F`."""
        return "-" in self.label

    @property
    def first(self) -> PixelType:
        return (self.sources or self.destinations)[0]

    @cached_property
    def depths(self) -> frozenset[str]:
        return frozenset(image.depth for image in self.sources + self.destinations)

    @cached_property
    def working_depth(self) -> str:
        """The float depth that arithmetic is done in: single precision if that holds every image's values."""
        return "32F" if all(np.can_cast(DEPTHS[depth].dtype, np.float32) for depth in self.depths) else "64F"

    @cached_property
    def integer_sources(self) -> bool:
        return not any(source.is_float for source in self.sources)


def labelled(given: Iterable[Signature]) -> tuple[Signature, ...]:
    """Give each signature the shortest label that tells it from the others."""
    listed = list(dict.fromkeys(given))
    if all(each.label for each in listed) and len({each.label for each in listed}) == len(listed):
        return tuple(listed)
    firsts = Counter(each.first for each in listed)
    labels = [
        str(each.first) if firsts[each.first] == 1 or len({*each.sources, *each.destinations}) == 1 else _by_depth(each)
        for each in listed
    ]
    counts = Counter(labels)
    return tuple(
        replace(each, label=label if counts[label] == 1 else _in_full(each))
        for each, label in zip(listed, labels, strict=True)
    )


def _by_depth(signature: Signature) -> str:
    others = [source.depth for source in signature.sources[1:]]
    return "-".join([str(signature.first), *others, "to", signature.destinations[0].depth])


def _in_full(signature: Signature) -> str:
    return "-".join([*map(str, signature.sources or [signature.first]), "to", *map(str, signature.destinations)])


def signatures(
    depths: Iterable[str] = USUAL_DEPTHS,
    channels: Sequence[int] = CHANNELS,
    *,
    sources: int = 1,
    destinations: int = 1,
    to_depth: str | None = None,
    to_channels: int | None = None,
) -> list[Signature]:
    """One signature for each depth and channel count. Destinations match the sources unless told otherwise."""
    return [
        Signature(
            (PixelType(depth, count),) * sources,
            (PixelType(to_depth or depth, to_channels or count),) * destinations,
        )
        for depth in depths
        for count in channels
    ]


def with_16f(usual: Sequence[Signature]) -> list[Signature]:
    """These signatures, and for each that has 32F sources an optional one with 16F in place of 32F."""

    def halved(images: tuple[PixelType, ...]) -> tuple[PixelType, ...]:
        return tuple(replace(image, depth="16F") if image.depth == "32F" else image for image in images)

    singles = [each for each in usual if each.first.depth == "32F"]
    return [*usual, *(Signature(halved(each.sources), halved(each.destinations), optional=True) for each in singles)]
