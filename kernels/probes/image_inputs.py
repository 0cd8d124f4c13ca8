"""The pixels, coordinates and colours that the probes of images are given."""

from functools import lru_cache

import numpy as np

from clconform.harness.probes.probe import GROUP_SIZE
from clconform.kernels.probes import inputs
from clconform.kernels.probes.edges import edges
from clconform.kernels.probes.inputs import BLOCK, Domain
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.accuracy.accepted import limits
from clconform.reference.builtins.image_formats import Format
from clconform.reference.builtins.image_sampling import EDGE_MARGIN, Sampling, Size
from clconform.reference.builtins.images import Colours
from clconform.reference.depths import C_TYPES, Array, DType

_HALF, _FLOAT = C_TYPES["half"], C_TYPES["float"]
_LONGEST_SIDE = 2048  # that every device with images allows
_MOST_PIXELS = 2**14  # in one launch; PoCL would compile again for 2^16 work items
_FEW = 256


def drawn_size(seed: int) -> Size:
    return Size(*RandomBits("image size", seed).between(2, 9, 33).tolist())


def plain_values(random: RandomBits, dtype: DType, count: int) -> Array:
    """Far apart, and none is an edge case, so that they show which pixel was used and nothing else."""
    if dtype.kind == "f":
        return np.asarray(random.between(count, 1, 128) * random.signs(count) / 64, dtype)
    top = int(limits(dtype)[1])
    return (random.between(count, 1, top - 1) * (random.signs(count) if dtype.kind == "i" else 1)).astype(dtype)


@lru_cache(64)
def plain_pixels(format: Format, size: Size, seed: int | None) -> Array:
    stride = format.strides[0]
    return plain_values(RandomBits("pixels", seed), format.dtype, size.pixels * stride).reshape(-1, stride)


@lru_cache
def _every_value(dtype: DType) -> Array:
    """Of 8 or 16 bits, and otherwise many. The edge cases come first."""
    if dtype.itemsize > 2:
        return np.concatenate([edges(dtype)[:BLOCK], *inputs.drawn_values((Domain(dtype),), BLOCK, 0)])
    every = RandomBits("every value").order(256**dtype.itemsize).astype(f"u{dtype.itemsize}")
    first = edges(dtype)[:64]
    return np.concatenate([first, every[~np.isin(every, first.view(every.dtype))].view(dtype)])


def _in_images(values: Array, width: int, few: bool) -> list[tuple[Size, Array]]:
    """Rows of `width` values, in images that are wide and tall by turns. If there are few values, each is put in every
    column."""
    values = values[:_FEW] if few else values
    if len(values) <= _FEW * 8 and not few:
        rows = np.stack([np.roll(values, -37 * column) for column in range(width)], axis=1)
    else:
        rows = np.resize(values, (-(-len(values) // width), width))
    count = max(1 << (len(rows) - 1).bit_length(), GROUP_SIZE)
    parts = np.resize(rows, (count, width)).reshape(-1, min(count, _MOST_PIXELS), width)
    long = min(parts.shape[1] // 4, _LONGEST_SIDE)
    sizes = Size(long, parts.shape[1] // long), Size(parts.shape[1] // long, long)
    return [(sizes[number % 2], part) for number, part in enumerate(parts)]


def every_pixel(format: Format, few: bool) -> list[tuple[Size, Array]]:
    return _in_images(_every_value(format.dtype), format.strides[0], few)


def _far(sampling: Sampling, size: int) -> list[float]:
    """Places far outside, in pixels, that a float still holds as finely as the sampler needs."""
    if sampling.coordinates == "normalised":
        far = [100 * size + 0.5, 101 * size + 0.5]
    else:
        far = [256.5, 2**15 + 0.5, 2**16 + 0.5, *((2**24, 2**30) if sampling.is_exact else ())]
    return [*far, *(1 - each for each in far)]


def _along(sampling: Sampling, size: int, random: RandomBits | None) -> Array:
    """Places along one side, in pixels, the nearest to the image first. With `random` they lie on no grid."""
    grid = np.arange(-2 * size - 1, 3 * size + 1, 1 if sampling.coordinates == "int" else 0.25)
    places: Array = grid + random.uniform(len(grid), 0, 0.25) if random else grid
    if sampling.coordinates == "float" and sampling.is_exact:
        # Just before each pixel's edge. A device may flush a denormal, so that before 0 is larger.
        before = np.nextafter(np.arange(1, size + 1, dtype=_FLOAT), _FLOAT.type(0))
        places = np.concatenate([places, before, [-(2.0**-24)]])
    if sampling.addressing in ("", "none"):
        margin = 0 if sampling.is_exact else 2 * EDGE_MARGIN + 0.5 * (sampling.filter == "linear")
        return places[(places >= margin) & (places < size - margin)]
    places = np.concatenate([places, _far(sampling, size)])
    nearest_first: Array = places[np.argsort(np.maximum(np.abs(places - size / 2), size / 2), kind="stable")]
    return nearest_first


@lru_cache(256)
def coordinates(sampling: Sampling, size: Size, seed: int | None, few: bool) -> Array:
    """Each place along one side with one inside along the other, and then any two together."""
    random = RandomBits("coordinates", seed)
    xs, ys = (_along(sampling, side, None if seed is None else random) for side in size)
    inner_xs, inner_ys = (each[(each >= 0) & (each < side)] for each, side in zip((xs, ys), size, strict=True))
    pairs = np.concatenate(
        [
            np.stack([xs, random.choices(len(xs), inner_ys)], axis=1),
            np.stack([random.choices(len(ys), inner_xs), ys], axis=1),
        ]
    )
    more = GROUP_SIZE + -len(pairs) % GROUP_SIZE
    pairs = np.concatenate([pairs, np.stack([random.choices(more, xs), random.choices(more, ys)], axis=1)])
    if few:
        pairs = pairs[np.sort(random.order(len(pairs))[:GROUP_SIZE])]
    if sampling.coordinates == "int":
        return np.asarray(np.floor(pairs), np.int32)
    return np.asarray(pairs / (size if sampling.coordinates == "normalised" else 1), _FLOAT)


def extreme_coordinates() -> Array:
    """Every pair of eight integers, which makes one work-group."""
    each = np.array([0, 1, 2**31 - 1, -(2**31), 2**31 - 2, 1 - 2**31, 2**24 + 1, -1], np.int32)
    return np.stack(np.meshgrid(each, each), axis=2).reshape(-1, 2)


def plain_channels(format: Format, element: DType, count: int, seed: int | None) -> Array:
    """To be written, in a row for each pixel."""
    random, shape = RandomBits("colours", seed), (count, format.channels)
    if format.kind == "normalised":
        values = random.uniform(count * format.channels, -1 if format.dtype.kind == "i" else 0, 1)
    else:
        values = plain_values(random, format.dtype, count * format.channels)
    return values.astype(element).reshape(shape)


def _between_steps(format: Format) -> Array:
    """Around each number that a channel can hold: as far as it must still be the one stored, and halfway."""
    steps, random = int(format.steps.max()), RandomBits("steps")
    whole = np.arange(-steps if format.dtype.kind == "i" else 0, steps + 1)
    offsets = np.array([0, -0.39, 0.39, 0.5])
    near = whole + random.choices(len(whole), offsets) if steps > 1023 else (whole[:, None] + offsets).ravel()
    return np.concatenate([[0, 1, 0.5, whole[0] / steps], near[random.order(len(near))] / steps])


def _between_halves() -> Array:
    """Each half, or a float a quarter, a half or three quarters of the way to the next."""
    halves = _every_value(_HALF)
    floats = halves[np.isfinite(halves)].astype(_FLOAT)
    quarters = RandomBits("halves").between(len(floats), 0, 3).astype(np.uint32)
    return (floats.view(np.uint32) + (quarters << 11)).view(_FLOAT)


@lru_cache(32)
def _to_write(format: Format, element: DType, colours: Colours) -> Array:
    if colours == "nan":
        return np.array([np.nan, 1, -np.nan], element)
    values = inputs.quiet(_every_value(element))
    if element == _FLOAT and format.kind != "float":
        values = np.concatenate(
            [values[:64], _between_halves() if format.kind == "half" else _between_steps(format), values[64:]]
        ).astype(element)
    elif format.kind == "integer":
        values = np.concatenate([values[:64], _every_value(format.dtype).astype(element), values[64:]])
    low, high = limits(format.dtype)
    if format.kind == "normalised":
        low, high = max(low, -1), 1
    elif format.kind == "half":
        low, high = -65504, 65504
    chosen = (values >= low) & (values <= high) if colours == "in_range" else (values < low) | (values > high)
    return values[chosen][: 2**16 if colours == "in_range" else _FEW * 4]


def channels_to_write(format: Format, element: DType, colours: Colours, few: bool) -> list[tuple[Size, Array]]:
    # The values depend on the channel type alone, so all orders share them.
    return _in_images(_to_write(Format("RGBA", format.channel_type), element, colours), format.channels, few)
