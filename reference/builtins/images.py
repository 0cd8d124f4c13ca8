"""The built-ins that read, write and describe 2-D images, and the rules that each is held to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from clconform.reference.builtins.image_formats import FORMATS, Format
from clconform.reference.builtins.image_sampling import NO_SAMPLER, Sampling, Size
from clconform.reference.builtins.rows import Aspect, Builtin
from clconform.reference.depths import C_TYPES, DType

FAMILY = "cl_images"
_MAPPING = "Mapping image channels to color values"
_ADDRESSING, _CONVERSIONS = "Addressing and Filter Modes", "Conversion Rules"


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageAccess(Builtin):
    element: str  # of a colour
    usual: Format  # every device with images has it

    @property
    def dtype(self) -> DType:
        return C_TYPES[self.element]

    def takes(self, format: Format) -> bool:
        if format.kind == "integer":
            return self.dtype.kind == format.dtype.kind
        if self.element == "half":
            return format.kind != "float" and format.order != "DEPTH"
        return self.element == "float"

    @property
    def formats(self) -> list[Format]:
        return list(filter(self.takes, FORMATS))


def _accesses(verb: str, section: str, rule: str) -> list[ImageAccess]:
    return [
        ImageAccess(
            name=f"{verb}_image{letters}",
            family=FAMILY,
            section=section,
            rule=rule,
            kin=f"{verb}_image",
            element=element,
            usual=Format("RGBA", channel_type),
        )
        for letters, element, channel_type in (
            ("f", "float", "UNORM_INT8"),
            ("i", "int", "SIGNED_INT16"),
            ("ui", "uint", "UNSIGNED_INT8"),
            ("h", "half", "HALF_FLOAT"),
        )
    ]


_READ_RULE = "each channel of the pixel goes to its own lane"
_WRITE_RULE = "each lane goes to its own channel of that pixel, and no other pixel changes"
READS = _accesses("read", "Built-in Image Read Functions", _READ_RULE)
WRITES = _accesses("write", "Built-in Image Write Functions", _WRITE_RULE)

_ADDRESSING_RULES = {
    "clamp_to_edge": "a place outside the image has the colour of the nearest edge",
    "clamp": "a place outside the image has the border colour {}",
    "repeat": "the image repeats at every whole coordinate",
    "mirrored_repeat": "the image is mirrored at every whole coordinate",
}


def sampling_aspect(format: Format, sampling: Sampling, inside: bool = False) -> Aspect:
    """Its rule is about the most special thing that it needs, since a plainer read is blamed if that fails too.
    Reads that stay `inside` the image are not put down to their addressing mode."""
    if sampling == NO_SAMPLER:
        return Aspect((), "", _READ_RULE, _MAPPING)
    coordinates, addressing, filter, declared = sampling
    named = {
        f"CLK_ADDRESS_{addressing.upper()}": not inside,
        "CLK_FILTER_LINEAR": filter == "linear",
        "normalised coordinates": coordinates == "normalised",
        "a declared sampler": declared,
    }
    special = [name for name, applies in named.items() if applies]
    plain = ["a sampler", *(["float coordinates"] if coordinates != "int" else [])]
    if addressing != "none" and not inside:
        rule = _ADDRESSING_RULES[addressing].format(format.borders[0] if len(format.lanes) > 1 else 0)
    elif filter == "linear":
        rule = "the four nearest pixels are weighted by how near their centres are"
    else:
        rule = "the pixel that holds the place is read"
    return Aspect((*plain, *special), f"with {', '.join(special or plain[-1:])}", rule, _ADDRESSING)


def extremes_aspect(format: Format, sampling: Sampling) -> Aspect:
    """A read at the ends of the range of int, which a driver that works in floats may get wrong."""
    plain = sampling_aspect(format, sampling)
    return plain._replace(needs=(*plain.needs, "extremes"), form=f"{plain.form}, at the ends of the range of int")


def missing_lanes(format: Format, aspect: Aspect) -> dict[int, Aspect]:
    """What the same read shows in the lanes that the format has no channel for."""
    rule = aspect.rule if aspect.needs else "a lane with no channel is 0, or 1 for alpha"
    missing = aspect._replace(needs=(*aspect.needs, "a missing channel"), rule=rule)
    return {lane: missing for lane, channel in enumerate(format.lanes) if channel is None}


_READ_CONVERSIONS = {
    "normalised": "a normalised channel is read within 1.5 ULP (2 if embedded), and -1, 0 and 1 exactly",
    "integer": "an integer channel is read as it is",
    "half": "a half is read without loss",
    "float": "a float is read as it is",
}


def conversion_aspect(format: Format, sampling: Sampling) -> Aspect:
    """A read of every kind of value."""
    rough = format.is_srgb or format.is_coarse
    rule = "a channel is read within half a step of what is stored" if rough else _READ_CONVERSIONS[format.kind]
    plain = sampling_aspect(format, sampling, inside=True)
    return Aspect((*plain.needs, "sRGB" if format.is_srgb else format.kind), plain.form, rule, _CONVERSIONS)


Colours = Literal["plain", "in_range", "out_of_range", "nan"]
_WRITE_CONVERSIONS: dict[str, dict[Colours, str]] = {
    "normalised": {
        "in_range": "the stored number is within 0.6 of the scaled value",
        "out_of_range": "a value out of range saturates",
        "nan": "NaN is stored as 0",
    },
    "integer": {"in_range": "an integer is stored as it is", "out_of_range": "an integer out of range saturates"},
    "half": {
        "in_range": "a half is rounded to nearest even or to zero",
        "out_of_range": "infinity stays, and a large number becomes infinity or the largest half",
        "nan": "NaN stays NaN",
    },
    "float": {"in_range": "a float is stored as it is", "nan": "NaN stays NaN"},
}


def write_aspects(format: Format) -> dict[Colours, Aspect]:
    """For each kind of colour that the format has a rule for."""
    aspects: dict[Colours, Aspect] = {"plain": Aspect((), "", _WRITE_RULE, _MAPPING)}
    for colours, rule in _WRITE_CONVERSIONS[format.kind].items():
        if colours != "out_of_range" or format.kind != "integer" or format.dtype.itemsize < 4:
            aspects[colours] = Aspect((f"{format.kind} {colours}",), "", rule, _CONVERSIONS)
    return aspects


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageQuery(Builtin):
    # Takes the size, and OpenCL's numbers for the channel order and the channel type.
    model: Callable[[Size, int, int], tuple[int, ...]]
    lanes: int = 1
    of_format: bool = False  # or else of the size


def _query(name: str, what: str, model: Callable[[Size, int, int], tuple[int, ...]], lanes: int = 1) -> ImageQuery:
    return ImageQuery(
        name=f"get_image_{name}",
        family=FAMILY,
        section="Built-in Image Query Functions",
        rule=f"it gives the image's {what}",
        model=model,
        lanes=lanes,
        of_format=name.startswith("channel"),
    )


QUERIES = [
    _query("width", "width", lambda size, order, type: (size.cols,)),
    _query("height", "height", lambda size, order, type: (size.rows,)),
    _query("dim", "width and height", lambda size, order, type: size, lanes=2),
    _query("channel_order", "channel order", lambda size, order, type: (order,)),
    _query("channel_data_type", "channel type", lambda size, order, type: (type,)),
]
