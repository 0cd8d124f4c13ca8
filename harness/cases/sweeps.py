"""Cases that probe values: pairs of edges, whole 8- and 16-bit ranges, all colours, and dense floats."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.parameters import Chooser, edge, edge_count
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.values import edge_values, landmarks, spaced_values
from clconform.harness.cases.variant import Variant
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array, DType
from clconform.reference.params import Context, Parameter, PerChannel


def _combinations(*axes: Array) -> list[Array]:
    return [grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")]


def _in_every_channel(elements: list[Array], channels: int) -> list[Array]:
    """Each channel runs through all the elements, from its own start, so that a mix-up of channels shows."""
    count = len(elements[0])
    starts = [channel * (count // channels + 1) for channel in range(channels)]
    return [np.stack([np.roll(flat, start) for start in starts], axis=-1).ravel() for flat in elements]


def _types(variant: Variant) -> list[DType]:
    """Of the images that the model reads. An operation that reads none is swept as if it read a byte."""
    sources = [variant.operands[position] for position in variant.sources]
    return [pixel.dtype for operand, pixel in sources if not operand.is_mask] or [np.dtype(np.uint8)]


def takes_colours(variant: Variant) -> bool:
    return len(variant.sources) == 1 and variant.operation.footprint.mixes_channels(variant.src.channels)


def edges(factory: CaseFactory, every_channel: bool) -> Iterator[Recipe]:
    """Every combination of the sources' edge values, with every edge of every parameter."""
    variant = factory.variant
    (first, *others), channels = _types(variant), variant.src.channels
    if takes_colours(variant) and channels >= 3:
        some = edge_values(first)[factory.below(3) :: 3] if len(edge_values(first)) > 30 else edge_values(first)
        planes = _combinations(some, some, some)
        elements = [np.stack([*planes, planes[0]][:channels], axis=-1).ravel()]
    elif others:
        elements = _combinations(edge_values(first), edge_values(others[0]))
        elements += [factory.values(other, "edges", len(elements[0])) for other in others[1:]]
        elements = _in_every_channel(elements, channels) if every_channel else elements
    else:
        elements = _in_every_channel([landmarks(first) if first.itemsize == 1 else edge_values(first)], channels)
    for index in range(edge_count(variant, factory.limits, every_channel)):
        yield factory.holding(elements, edge(index, every_channel))


def whole_ranges(factory: CaseFactory, every_channel: bool) -> Iterator[Recipe]:
    """All pairs of 8-bit operands, or else all values of each 8- or 16-bit operand."""
    variant, types = factory.variant, _types(factory.variant)
    if takes_colours(variant) and types[0].kind != "f" and types[0].itemsize <= 2:
        yield from _colour_sweeps(factory, every_channel)
    elif every_channel:
        yield from _telling_sweeps(factory)
    elif variant.operation.pointwise and _is_byte_pair(types):
        yield factory.holding(_combinations(*map(landmarks, types)))
    elif variant.operation.pointwise:
        # Partners are small, or half of the results would saturate and hide the swept value.
        for swept, dtype in enumerate(types):
            if dtype.itemsize <= 2:
                yield factory.holding(_partnered(factory, swept, landmarks(dtype), "small"))


def _is_byte_pair(types: list[DType]) -> bool:
    return [dtype.itemsize for dtype in types] == [1, 1]


def _partnered(factory: CaseFactory, swept: int, elements: Array, value_range: str) -> list[Array]:
    """`elements` for one source, and values from a range for the others."""
    return [
        elements if index == swept else factory.values(dtype, value_range, len(elements))
        for index, dtype in enumerate(_types(factory.variant))
    ]


def _colour_sweeps(factory: CaseFactory, every_channel: bool) -> Iterator[Recipe]:
    pixel = factory.variant.src
    if pixel.channels >= 3:
        # A result comes from three values, so more of their combinations find rarer faults.
        for shift in range(0, 256, 32) if every_channel else (0,):
            yield factory.holding([_channel_sweep(pixel.dtype, shift)[:, : pixel.channels].ravel()])
    elif every_channel:  # the colours are stored in another way, in which neighbours share values
        yield _showing(factory, _chroma_sweep())


def _channel_sweep(dtype: DType, shift: int = 0) -> Array:
    """Pixels of four channels: all 16-bit values in each, or all 8-bit pairs in any two of the first three."""
    ramp = np.arange(2**16)
    if dtype.itemsize == 2:
        return np.stack([ramp, ramp * 40503, ramp * 30011 + shift, ramp], axis=-1).astype(dtype)
    return np.stack([ramp, ramp >> 8, ramp * 59 + (ramp >> 8) + shift, ramp], axis=-1).astype(dtype)


def _chroma_sweep() -> Array:
    """Every pair of the second and third channels, four times running with a different first."""
    colours = np.repeat(_channel_sweep(np.dtype(np.uint8))[:, 2::-1], 4, axis=0).reshape(512, 512, 3)
    colours[..., 0] += (np.arange(512) * 64).astype(np.uint8)
    return colours


def _showing(factory: CaseFactory, colours: Array) -> Recipe:
    """A case whose source shows these colours, however the operation lays them out."""
    variant = factory.variant
    source = variant.operation.footprint.showing(colours, variant.src.channels)
    _, block_width = variant.operands[0][0].size(1, 1, factory.params(factory.geometry(1, 1)))
    return factory.recipe(factory.geometry(len(colours), source.shape[1] // block_width), sources=[source.ravel()])


def _mild(index: int, partner: float) -> Chooser:
    """One of each parameter's first edges, under which few results saturate and so hide their operands."""

    def choose(param: Parameter, context: Context) -> Any:
        if isinstance(param, PerChannel):
            return min(max(partner, param.low), param.high)
        return edge(index)(param, context)

    return choose


def _telling_sweeps(factory: CaseFactory) -> Iterator[Recipe]:
    """Each operand's landmarks in every channel, beside partners and parameters that let them show.

    No one partner does that for all operations. A sum or product shows its operand beside 1, a minimum or an
    `and` beside the largest value, and a comparison beside itself and its neighbours.
    """
    variant, types = factory.variant, _types(factory.variant)
    is_byte_pair = _is_byte_pair(types)
    # Where neither a partner nor a parameter can differ, a second round would repeat the first.
    one_round = not variant.operation.params and (len(types) == 1 or is_byte_pair)
    for index in (0,) if one_round else (0, 1):
        partners = [_largest(dtype) if index else 1 for dtype in types]
        if is_byte_pair:
            sweeps = [_combinations(*map(landmarks, types))]
        else:
            sweeps = [_beside(types, swept, partners) for swept in range(len(types))]
        for elements in sweeps:
            yield factory.holding(_in_every_channel(elements, variant.src.channels), _mild(index, partners[0]))
    if len(types) == 2 and types[0] == types[1] and not is_byte_pair and not variant.operation.params:
        swept = landmarks(types[0])
        for step in (-1, 0, 1):
            neighbours = (bits(swept) + step).view(swept.dtype)
            yield factory.holding(_in_every_channel([swept, neighbours], variant.src.channels))


def _largest(dtype: DType) -> float:
    return float(np.finfo(dtype).max) if dtype.kind == "f" else np.iinfo(dtype).max


def _beside(types: list[DType], swept: int, partners: list[float]) -> list[Array]:
    """One source's landmarks, with one value for each of the others."""
    elements = landmarks(types[swept])
    return [
        elements if index == swept else np.full(len(elements), partner, dtype)
        for index, (dtype, partner) in enumerate(zip(types, partners, strict=True))
    ]


def each_range(factory: CaseFactory, count: int) -> Iterator[Recipe]:
    """Many values from each range, for faults that only a few pixels in ten thousand show."""
    types = _types(factory.variant)
    for first, other in (("any", "any"), ("ordinary", "ordinary"), ("unit", "small"), ("extreme", "blend")):
        for relation in ("unrelated", "opposite")[: len(types)]:
            geometry = factory.geometry(max(1, count // 67 // factory.variant.src.channels), 67)
            yield factory.recipe(geometry, mask=255, ranges=(first, other, relation))
    # Random values can miss a narrow interval, such as one piece of an approximation.
    # These give a float 32 values between one power of two and the next, and a double 4.
    for swept, dtype in enumerate(types):
        if dtype.itemsize > 2 and factory.variant.operation.pointwise:
            yield factory.holding(_partnered(factory, swept, spaced_values(factory.seed, dtype, 14), "ordinary"))


def dense(factory: CaseFactory) -> Iterator[Recipe]:
    """All 2^24 8-bit colours, or 2^22 evenly spaced bit patterns of a float."""
    variant, (first, *others) = factory.variant, _types(factory.variant)
    piece = 2**20
    if takes_colours(variant) and first == np.uint8:
        for start in range(0, 2**24, piece):
            colours = np.arange(start, start + piece, dtype="<u4").view(np.uint8).reshape(1024, 1024, 4)
            yield _showing(factory, colours[..., :3])
    elif first.kind == "f" and first.itemsize > 2 and variant.operation.pointwise:
        unsigned = np.dtype(f"u{first.itemsize}")
        stride = 2 ** (8 * first.itemsize - 22) - 1  # odd, so that the low bits vary too
        for start in range(0, 2**22, piece):
            patterns = np.arange(start, start + piece, dtype=unsigned) * stride
            partners = [factory.values(other, "blend", piece) for other in others]
            yield factory.holding([patterns.view(first), *partners])
