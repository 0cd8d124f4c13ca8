"""Pixel values: the edges of each depth, and seeded pools to cut images from.

Pools come from a hash and exact arithmetic, so that they are the same with any NumPy and any processor.
"""

import hashlib
import math
import zlib
from functools import cache, lru_cache

import numpy as np

from clconform.reference.accuracy.accepted import saturate
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array, DType
from clconform.reference.operands import Values
from clconform.reports.errors import CannotRun

VALUE_RANGES = ("any", "edges", "small", "unit", "ordinary", "extreme", "blend")
RELATIONS = ("unrelated", "unrelated", "unrelated", "close", "opposite")
_POOLS_KEPT = 200  # enough for an ordinary run. A search takes a new seed many times a second
PERIOD = 8191  # a prime, so that an index that wraps at a power of two finds other values


def repeated(pattern: Array, period: int, start: int, count: int) -> Array:
    """`count` values of an endless pattern, of which `pattern` holds two periods or more. May be a view."""
    start %= period
    if start + count <= len(pattern):
        return pattern[start : start + count]
    return np.tile(pattern[start : start + period], count // period + 1)[:count]


def filling(numbers: Array | np.generic, shape: tuple[int, ...]) -> Array:
    """The numbers, repeated or cut to fill this shape."""
    flat, count = numbers.ravel(), math.prod(shape)
    if len(flat) == 1:  # np.tile is slow on so short a pattern
        return np.full(shape, flat[0])
    return (flat if len(flat) >= count else np.tile(flat, -(-count // len(flat))))[:count].reshape(shape)


@cache
def edge_values(dtype: DType) -> Array:
    """Values at which kernels go wrong: limits, their square roots, ties, and the special floats."""
    if dtype.kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        sizes: tuple[int, ...] = (
            0,
            1,
            2,
            3,
            5,
            16,
            127,
            128,
            255,
            256,
            32767,
            32768,
            46341,
            65535,
            65536,
            2**24 + 1,
            2**30,
        )
        if dtype.itemsize == 8 or dtype == np.uint32:
            sizes += (2**31 - 1, 2**31, 3037000500, 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1, 2**63)
        values = {low, low + 1, high - 1, high, *sizes, *(-size for size in sizes)}
        return np.array(sorted(value for value in values if low <= value <= high), dtype)
    info = np.finfo(dtype)
    tiny, huge = float(info.smallest_normal), float(info.max)
    either_sign = [0, 0.5, 1, 2.5, 128.5, 32768.5, 2**31, float(info.smallest_subnormal), tiny, huge, np.inf]
    either_sign.append(88.5 if dtype == np.float32 else 709.5)  # where exp is about to overflow
    positive = [
        0.1,
        0.5 - info.eps / 4,
        1 + info.eps,
        1.5,
        3,
        np.pi,
        90,
        127.5,
        254.5,
        360,
        65535.5,
        2**24 + 2,
    ]
    positive += [2**31 - 128, 1e10, tiny / 4, np.sqrt(tiny) / 2, np.sqrt(huge) * 2, np.nan]
    # Rounded first to a float, this would become a tie between two halves.
    positive += [1 + 2**-11 + 2**-40] if dtype == np.float64 else []
    signalling_nan = (bits(np.array([-np.inf], dtype)) + 1).view(dtype)
    floats, others = (
        np.array([each for each in numbers if not huge < float(each) < np.inf], dtype)  # a half holds few of them
        for numbers in (either_sign, positive)
    )
    return np.concatenate([floats, -floats, others, signalling_nan])


@cache
def landmarks(dtype: DType) -> Array:
    """Every value of 8 or 16 bits. For wider depths, the powers of two of either sign and their neighbours."""
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    # Doubles keep to the floats' range, whose limits matter to them too. Their own are among the edges.
    powers = np.ldexp(1.0, np.arange(-149, 128)) if dtype.kind == "f" else 2 ** np.arange(8 * dtype.itemsize - 1)
    patterns = bits(np.concatenate([powers, -powers]).astype(dtype))
    return np.concatenate([patterns - 1, patterns, patterns + 1]).view(dtype)


def spaced_values(seed: int, dtype: DType, top_bits: int) -> Array:
    """One value for each setting of the top bits: of a float, its sign, exponent and leading digits."""
    unsigned, low_bits = np.dtype(f"u{dtype.itemsize}"), 8 * dtype.itemsize - top_bits
    noise = values(seed, dtype, "any", 0, 2**top_bits).view(unsigned)
    patterns: Array = np.arange(2**top_bits, dtype=unsigned) << low_bits | noise >> top_bits
    return patterns.view(dtype)


def _words(seed: int, name: str) -> Array:
    return np.frombuffer(hashlib.shake_128(f"{seed}/{name}".encode()).digest(8 * PERIOD), "<i8")


@lru_cache(_POOLS_KEPT)
def _pool(seed: int, dtype: DType, value_range: str) -> Array:
    words = _words(seed, f"{dtype}/{value_range}")
    pick = words & 0xFFFF  # its low bits are nearly independent of what the high bits decide
    anything = words.view(dtype)[:PERIOD]
    fraction = np.ldexp((words >> 10).astype(np.float64), -53)  # in [-1, 1)
    if value_range == "any":
        values = anything
    elif value_range == "edges":
        values = edge_values(dtype)[pick % len(edge_values(dtype))]
    elif value_range == "blend":
        pools = np.stack([_pool(seed, dtype, other)[:PERIOD] for other in VALUE_RANGES[:-1]])
        values = pools[pick % len(pools), np.arange(PERIOD)]
    elif dtype.kind == "f":
        info = np.finfo(dtype)
        exponents = np.array([info.minexp - 20, info.minexp, info.minexp // 2, info.maxexp // 2, info.maxexp - 4])
        values = {
            "small": (pick % 129 - 64) / 4,
            "unit": np.abs(fraction),
            "ordinary": np.ldexp(fraction, pick % min(26, info.maxexp + 8) - 8),
            "extreme": np.ldexp(fraction, exponents[pick % 5] + pick // 5 % 8 - 4),
        }[value_range].astype(dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = {
            "small": pick % 25 - (12 if low else 0),
            "unit": pick % min(high + 1, 256),
            "ordinary": anything >> ((words >> 40) % (8 * dtype.itemsize)).astype(dtype),
            "extreme": np.where(words < 0, low + (pick % 9).astype(dtype), high - (pick % 9).astype(dtype)),
        }[value_range].astype(dtype)
    pool = np.concatenate([values, values])
    pool.flags.writeable = False
    return pool


def values(seed: int, dtype: DType, value_range: str, start: int, count: int) -> Array:
    """`count` values, not to be written to."""
    return repeated(_pool(seed, dtype, value_range), PERIOD, start, count)


@cache
def _pool_within(dtype: DType, allowed: Values) -> Array:
    """Evenly spread values, and now and then a limit."""
    words = _words(0, "within")
    fraction = np.ldexp((words >> 11 & 2**53 - 1).astype(np.float64), -53)
    fraction = np.select([words & 31 == 0, words & 31 == 1], [0, 1], fraction)
    numbers = saturate(allowed.low * (1 - fraction) + allowed.high * fraction, dtype)
    numbers = numbers[allowed.holds(numbers)]
    if not numbers.size:
        raise CannotRun(f"{dtype} has no value from {allowed.low:g} to {allowed.high:g}")
    return numbers


def confined(pixels: Array, allowed: Values | None) -> Array:
    """The pixels, with each that is not allowed replaced by one that is."""
    if allowed is None:
        return pixels
    with np.errstate(all="ignore"):
        pool = _pool_within(pixels.dtype, allowed)
        # Where a replacement comes from depends on the pixels, so that two images do not get the same ones.
        start = zlib.crc32(pixels.flat[:8].tobytes())
        return np.where(allowed.holds(pixels), pixels, filling(np.roll(pool, -start), pixels.shape))


def related(seed: int, first: Array, dtype: DType, relation: str, start: int) -> Array:
    """Values within a step of `first` or of its negative: for equality, and for cancellation."""
    with np.errstate(all="ignore"):
        near = saturate(first if relation == "close" else -first.astype(np.float64), dtype)
    nudge = values(seed, np.dtype(np.int8), "any", start, first.size) % 3 - 1
    nudged: Array = bits(near) + nudge
    return nudged.view(dtype)


@lru_cache(_POOLS_KEPT)
def _mask_pool(seed: int, style: int) -> Array:
    noise = _pool(seed, np.dtype(np.uint8), "any")
    odd_bytes = np.array([1, 2, 128, 255, 64, 127, 254, 16], np.uint8)[noise % 8]
    runs = np.tile(np.repeat(noise[: PERIOD // 19 + 1], 19)[:PERIOD], 2)
    keep = (noise >= 128, noise >= 16, noise >= 224, runs >= 128)[style]
    return np.where(keep, noise if style == 1 else odd_bytes, 0).astype(np.uint8)


def mask_values(seed: int, start: int, count: int) -> Array:
    """Half set, mostly set, mostly clear, or in runs; and with bytes other than 0 and 255."""
    return repeated(_mask_pool(seed, start % 4), PERIOD, start, count)
