"""OpenCL image objects and samplers as kernel arguments."""

import re
from collections.abc import Iterable
from typing import Literal

from clconform.harness.bindings.subject import Unsupported, require_one_of
from clconform.harness.cases.case import Image
from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Enqueue, ImageObject, Sampler
from clconform.reports.errors import CannotRun
from clconform.reports.formats.image_codes import (
    ADDRESSING_MODES,
    CHANNEL_ORDERS,
    CHANNEL_TYPES,
    CONSTANT_NAMES,
    FILTER_MODES,
)

Addressing = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]

_USUAL_ORDERS = {1: "R", 2: "RG", 4: "RGBA"}
_SIZE_QUERY = re.compile(r"\bget_image_(width|height|dim)\b")


def image_object(image: Image, normalized: bool = False, order: str | None = None) -> ImageObject:
    """An `image2d_t`. With `normalized`, a kernel sees 8- and 16-bit pixels as floats from 0 (or -1) to 1."""
    if image.storage != "image":
        raise CannotRun(f'{image.name} can be an image object only if the binding gives it `storage="image"`')
    order = order or _USUAL_ORDERS.get(image.type.channels)
    normalized = normalized and not image.type.is_float
    fitting = [
        each.code
        for each in CHANNEL_TYPES.values()
        if (each.depth, each.normalized) == (image.type.depth, bool(normalized))
    ]
    if order is None or not fitting:
        raise Unsupported(f"OpenCL has no {'normalised ' * normalized}image format for {image.type}")
    orders = [name for name, each in CHANNEL_ORDERS.items() if each.channels == image.type.channels]
    require_one_of(f"the channel order of a {image.type} image object", order, orders)
    whole = image.parent
    return ImageObject(image.buffer.number, whole.rows, whole.cols, CHANNEL_ORDERS[order].code, fitting[0])


def sampler(
    addressing: Addressing = "clamp_to_edge", filter: Literal["nearest", "linear"] = "nearest", normalized: bool = False
) -> Sampler:
    """A `sampler_t`. With `normalized`, coordinates run from 0 to 1."""
    require_one_of("a sampler's `addressing`", addressing, list(ADDRESSING_MODES))
    require_one_of("a sampler's `filter`", filter, list(FILTER_MODES))
    if "repeat" in addressing and not normalized:
        raise CannotRun(f"OpenCL defines {addressing!r} addressing only for a sampler with `normalized=True`")
    return Sampler(bool(normalized), ADDRESSING_MODES[addressing], FILTER_MODES[filter])


def asks_for_image_sizes(source: str) -> bool:
    """If it does not, a kernel that keeps to its area cannot tell that a destination is larger than that."""
    return bool(_SIZE_QUERY.search(source))


def require_image_support(found: Found, launches: Iterable[Enqueue]) -> None:
    """Raises Unsupported unless the device lists the format of each image object, and allows its size."""
    for argument in (argument for launch in launches for argument in launch.arguments):
        if isinstance(argument, ImageObject | Sampler) and not found.image_formats:
            raise Unsupported("the device has no image objects")
        if not isinstance(argument, ImageObject):
            continue
        if not found.lists_format_of(argument):
            order, kind = CONSTANT_NAMES[argument.order], CONSTANT_NAMES[argument.channel_type]
            raise Unsupported(f"the device does not list the image format {order}, {kind}")
        if argument.cols > found.max_image[0] or argument.rows > found.max_image[1]:
            raise Unsupported("the device's image objects are at most {} x {}".format(*found.max_image[::-1]))
