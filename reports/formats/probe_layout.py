"""Checks a saved probe, which may come from anywhere, and reads its buffers."""

import re
from typing import Any

import numpy as np
import numpy.typing as npt

from clconform.reports.formats.image_codes import CONSTANT_NAMES
from clconform.reports.formats.layout import require, unpack
from clconform.reports.formats.saved_case import ProbeData, SavedProbe

_SIZES = {"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}


def elements_of(buffer: ProbeData) -> npt.NDArray[np.unsignedinteger[Any]]:
    """The bits of each."""
    return unpack(buffer.contents).view(f"u{_SIZES[buffer.element.removeprefix('u')]}")


def check_probe(saved: SavedProbe) -> None:
    """Raise `CannotRun` unless every name, index and size in it fits."""
    count = len(saved.buffers)
    require(len({each.name for each in saved.buffers}) == count, "two buffers have one name")
    for each in saved.buffers:
        size = _SIZES.get(each.element.removeprefix("u"))
        require(re.fullmatch(r"[a-z_][a-z0-9_]*", each.name), f"{each.name!r} is no name for a buffer")
        require(size and each.contents.size and each.contents.size % size == 0, f"{each.name} holds no whole elements")
    if check := saved.check:
        fits = check.buffer < count and check.index < len(elements_of(saved.buffers[check.buffer]))
        require(fits and check.ranges, "the element to check is not there")
    require(len(saved.kernel.launches) <= 1, "it has several launches")
    for launch in saved.kernel.launches:
        require(len(launch.global_size) == len(launch.local_size or ()) == 1, "a launch has impossible work sizes")
        for argument in launch.arguments:
            image, sampler = argument.image, argument.sampler
            number = image.buffer if image else argument.buffer
            require(number is None or number < count, "a launch names a buffer that is not there")
            require(argument.table is None, "a probe has no tables")
            codes = (
                (image.order, image.channel_type) if image else (sampler.addressing, sampler.filter) if sampler else ()
            )
            require(all(code in CONSTANT_NAMES for code in codes), "an image or a sampler has an unknown mode")
