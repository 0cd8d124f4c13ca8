"""What a stored channel is read as, and what a colour is stored as, by the specification's "Conversion Rules"."""

from dataclasses import replace
from functools import reduce
from itertools import product
from operator import or_

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits, saturate
from clconform.reference.builtins.answers import Answer, Claims, exactly, rounded, within_ulps
from clconform.reference.builtins.image_formats import Format, from_srgb, to_srgb
from clconform.reference.depths import C_TYPES, Array, DType

_HALF = C_TYPES["half"]
_READ_ULPS, _EMBEDDED_READ_ULPS = 1.5, 2
_WRITE_STEPS = 0.6
_COARSE_WRITE_STEPS = 1 - 2.0**-16  # rounded either way


def true_channels(format: Format, channels: Array, off_by: float = 0) -> Array:
    """What they stand for, as doubles, or what they would if they were `off_by` so many steps."""
    if format.kind != "normalised":
        with np.errstate(invalid="ignore"):  # a signalling NaN, which becomes a quiet one
            return channels.astype(np.float64) * 1
    fractions = np.clip((channels + float(off_by)) / format.steps, -1 if format.dtype.kind == "i" else 0, 1)
    return np.where(format.curved, from_srgb(fractions), fractions) if format.is_srgb else fractions


def _or_flushed(accepted: Accepted, exact: Array, dtype: DType) -> Accepted:
    """Also a zero of either sign, where the exact value is too small to be a normal number of `dtype`."""
    tiny = (exact != 0) & (np.abs(exact) < np.finfo(dtype).smallest_normal)
    zero = accepted.lo.dtype.type(0)
    return accepted | Accepted(np.where(tiny, -zero, accepted.lo), np.where(tiny, zero, accepted.hi))


def read_as(format: Format, channels: Array, result: DType, claims: Claims) -> Answer:
    """The colour of each row of channels."""
    exact = format.colours(true_channels(format, channels))
    if format.kind != "normalised":
        answer = exactly(exact.astype(result))
    elif format.is_srgb or format.is_coarse:
        answer = _within_half_a_step(format, channels, result)
    else:
        ulps = _EMBEDDED_READ_ULPS if claims.embedded else _READ_ULPS
        answer = within_ulps(exact, result, ulps, prescribed=np.isin(exact, (-1, 0, 1)))
    if format.kind == "float":  # any device may flush these
        return replace(answer, accepted=_or_flushed(answer.accepted, exact, format.dtype))
    if _HALF in claims.flushes and (result == _HALF or (format.kind == "half" and claims.embedded)):
        return replace(answer, accepted=_or_flushed(answer.accepted, exact, _HALF))
    return answer


def _within_half_a_step(format: Format, channels: Array, result: DType) -> Answer:
    """The result must still tell which value was stored."""
    low, high = (format.colours(true_channels(format, channels, off_by)) for off_by in (-0.5, 0.5))
    return Answer(Accepted(rounded(low, result, "rtn"), rounded(high, result, "rtp")))


def written_as(format: Format, colours: Array, claims: Claims, roughly: bool = False) -> Accepted:
    """The elements that each colour is stored as. `roughly` leaves faults of rounding to be found apart."""
    values = format.channels_of(colours)
    if format.kind == "integer":
        return Accepted.exactly(saturate(values, format.dtype))
    exact = values.astype(np.float64)
    if format.kind != "normalised":
        either = exactly(*(rounded(exact, format.dtype, mode) for mode in ("rte", "rtz")))
        return _or_flushed(either.accepted, exact, format.dtype)
    low, high = _steps_near(format, exact, roughly)
    if colours.dtype in claims.flushes:  # a denormal half is worth up to four steps of 16 bits
        tiny = np.abs(exact) < np.finfo(colours.dtype).smallest_normal
        low, high = np.where(tiny, np.minimum(low, 0), low), np.where(tiny, np.maximum(high, 0), high)
    # Before OpenCL 3.1 it is only recommended that a saturating conversion turn NaN into 0.
    free = np.isnan(exact) & ~format.curved & (not claims.nan_to_zero)
    if format.fields:
        return _packed(format, low, high, free.any(axis=1).reshape(-1, 1))
    return Accepted(low.astype(format.dtype), high.astype(format.dtype), free)


def _steps_near(format: Format, exact: Array, roughly: bool) -> tuple[Array, Array]:
    """The lowest and the highest number that may be stored."""
    steps = format.steps
    scaled = np.where(format.curved, to_srgb(exact), np.clip(np.nan_to_num(exact), -2, 2)) * steps
    loose = roughly and not format.fields  # a packed pixel would have too many combinations
    # The rule applies to the product as a float, which is rounded.
    allowed = (
        (_COARSE_WRITE_STEPS if format.is_coarse else _WRITE_STEPS) + steps * 2.0**-23 + (1 + steps // 128) * loose
    )
    # A signed channel has two numbers for -1, and what lies below may saturate to either.
    least = limits(format.dtype)[0]
    low = np.ceil(np.clip(scaled, least, steps) - allowed)
    high = np.floor(np.clip(scaled, np.maximum(least, -steps), steps) + allowed)
    return np.maximum(low, least).astype(np.int64), np.minimum(high, steps).astype(np.int64)


def _packed(format: Format, low: Array, high: Array, free: Array) -> Accepted:
    """Every combination of the channels' values, and of the bits that no channel uses."""
    used = sum(format.fields)
    choices = product(*(range(int(most) + 1) for most in (high - low).max(axis=0)))
    pixels = [(np.minimum(low + each, high) << np.array(format.shifts)).sum(axis=1, keepdims=True) for each in choices]
    spare = range(2 ** (8 * format.dtype.itemsize - used))
    words = [(each + (bits << used)).astype(format.dtype) for each in pixels for bits in spare]
    return replace(reduce(or_, map(Accepted.exactly, words)), nan=free)


def image_after(format: Format, before: Array, places: Array, written: Accepted) -> Answer:
    """The whole image's elements, when the pixels with these numbers have been written and no others."""
    found = []
    for stride, each in product(format.strides, written.alternatives()):
        low, high, nan = before.flatten(), before.flatten(), np.isnan(before).reshape(-1)
        elements = places[:, None] * stride + np.arange(stride)
        channels, padding = np.hsplit(elements, [each.lo.shape[1]])
        low[channels], high[channels], nan[channels] = each.lo, each.hi, each.may_be_nan
        low[padding], high[padding] = limits(format.dtype)
        nan[padding] = format.dtype.kind == "f"
        found.append(Accepted(low, high, nan))
    return Answer(reduce(or_, found))
