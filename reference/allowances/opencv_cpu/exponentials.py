"""CPU OpenCV's own exp, log and pow."""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.accepted import limits, saturate
from clconform.reference.accuracy.rounding import bits
from clconform.reference.allowances.allowance import Allowance, Claim, Gap
from clconform.reference.allowances.opencv_cpu.reruns import SINGLE
from clconform.reference.allowances.releases import BEFORE_5_1, SINCE_5_1
from clconform.reference.catalogue.maths import EXP, LOG, POW
from clconform.reference.depths import FLOAT_DEPTHS, Array, DType
from clconform.reference.operands import Params

# The relative error of the table-driven exp, by item size. These are measured, then rounded up.
_TABLE_ERROR = {4: 1e-5, 8: 1e-12}
_POLYNOMIAL_FACTOR = 1.415  # 2^(1/2), rounded up
_TABLE_FACTOR = 1.006  # 2^(1/128), rounded up: the table has 64 steps


def _is_normal(x: Array) -> Array:
    """Positive, finite and not denormal."""
    found: Array = (x >= np.finfo(x.dtype).smallest_normal) & np.isfinite(x)
    return found


def _log_of_fields(x: Array) -> Array:
    """The logarithm, taking every bit pattern for a positive normal number."""
    info = np.finfo(x.dtype)
    exponent = ((bits(x) >> info.nmant) & (2 * info.maxexp - 1)) - (info.maxexp - 1)
    fraction = (bits(x) & (2**info.nmant - 1)) / 2.0**info.nmant
    found: Array = np.log1p(fraction) + exponent * np.log(2)
    return found


def _exp_by_table(claim: Claim) -> Array:
    wanted = claim.accepted.best
    found: Array = np.abs(claim.actual - wanted) <= wanted * _TABLE_ERROR[wanted.itemsize]
    return found


def _log_by_table(actual: Array, wanted: Array) -> Array:
    """It adds a table entry below ln 2 to a multiple of ln 2. Both are rounded, and just under 1 they cancel."""
    found: Array = np.abs(actual - wanted) <= 2 * np.finfo(actual.dtype).eps * (1 + np.abs(wanted))
    return found


def _log_misreads(claim: Claim) -> Array:
    [a] = claim.sources
    return ~_is_normal(a) & _log_by_table(claim.actual, _log_of_fields(a))


def _log_misreads_denormals(claim: Claim) -> Array:
    [a] = claim.sources
    return (a > 0) & np.isfinite(a) & _log_misreads(claim)


def _flushed(claim: Claim) -> Array:
    tiny = np.finfo(claim.maths.result).smallest_normal
    size = np.abs(claim.accepted.best)
    found: Array = (claim.actual == 0) & (size > 0) & (size < tiny)
    return found


def _exp_overflows_early(claim: Claim, factor: float) -> Array:
    """exp is a power of two times at least 1 / `factor`, and that power overflows before the result does."""
    found: Array = np.isposinf(claim.actual) & (claim.accepted.hi > np.finfo(claim.maths.result).max / factor)
    return found


def _is_fractional(params: Params) -> bool:
    return not float(params["power"]).is_integer()


def _pow_precision(a: Array) -> DType:
    return a.dtype if a.dtype == np.float64 else SINGLE


def _pow_by_exp_and_log(claim: Claim, own_error: float) -> Array | bool:
    """`own_error` is the relative error of OpenCV's exp and log."""
    if not _is_fractional(claim.params):
        return False
    [a], actual = claim.sources, claim.actual
    work = _pow_precision(a)
    info = np.finfo(work)
    power = float(np.float16(claim.params["power"])) if a.dtype == np.float16 else claim.params["power"]
    exponent = power * _log_of_fields(a.astype(work))
    # An absolute error in the exponent is a relative one in the result. Two ULP are for the product and
    # for this calculation.
    error = own_error + np.abs(exponent) * (own_error + 2 * float(info.eps))
    low, high = np.exp(exponent - error), np.exp(exponent + error)
    low = np.where(low < info.smallest_normal, 0, low)
    high = np.where(high > info.max / _POLYNOMIAL_FACTOR, np.inf, high)
    if a.dtype.kind != "f":
        low, high = saturate(np.minimum(low, 2**31 - 128), a.dtype), saturate(high, a.dtype)
    elif a.dtype != work:
        low, high = saturate(low, a.dtype), saturate(high, a.dtype)
    found: Array = (actual >= low) & (actual <= high)
    return found


def _pow_by_polynomials(claim: Claim) -> Array | bool:
    [a] = claim.sources
    eps = float(np.finfo(_pow_precision(a)).eps)
    return (a > 0) & np.isfinite(a) & _pow_by_exp_and_log(claim, 2 * eps)


def _pow_by_tables(claim: Claim) -> Array | bool:
    return _pow_by_exp_and_log(claim, _TABLE_ERROR[claim.maths.result.itemsize])


def _pow_by_sqrt(claim: Claim) -> Array | bool:
    [a], power = claim.sources, claim.params["power"]
    if abs(power) != 0.5:
        return False
    root = np.sqrt(a) if power > 0 else 1 / np.sqrt(a)
    found: Array = (bits(claim.actual) == bits(root)) | (np.isnan(claim.actual) & np.isnan(root))
    return found


def _pow_of_minus_infinity(claim: Claim) -> Array | bool:
    return _is_fractional(claim.params) and np.isneginf(claim.sources[0]) & np.isnan(claim.actual)


def _inverse_sqrt_estimate(claim: Claim) -> Array | bool:
    return claim.params["power"] == -0.5 and ~_is_normal(np.abs(claim.sources[0])) & ~np.isfinite(claim.actual)


def _pow_rereads_zero(claim: Claim) -> Array | bool:
    if claim.params["power"] > 0:
        return False
    return np.isposinf(claim.actual) & _pow_by_tables(replace(claim, actual=np.zeros_like(claim.actual)))


def _pow_of_reciprocal(claim: Claim) -> Array | bool:
    power, wanted = claim.params["power"], claim.accepted.best
    if power > 0 or _is_fractional(claim.params):
        return False
    # For each factor, half an epsilon from the reciprocal and half from a product.
    found: Array = np.abs(claim.actual - wanted) <= np.abs(wanted) * (-power * np.finfo(wanted.dtype).eps)
    return found


def _pow_wraps(claim: Claim) -> Array | bool:
    [a], power = claim.sources, claim.params["power"]
    if power < 2 or _is_fractional(claim.params):
        return False
    product = (a.astype(np.uint32) ** np.uint32(power)).view(f"{a.dtype.kind}4")
    found: Array = claim.actual == product.clip(*limits(a.dtype))
    return found


_INTEGER_DEPTHS = ("8U", "8S", "16U", "16S", "32S")

EXPONENTIALS = [
    Allowance(
        name="exp-by-table",
        reason="exp uses a table that is good to a relative 1e-5 for 32F and 1e-12 for 64F.",
        operations=(EXP,),
        versions=BEFORE_5_1,
        excuses=_exp_by_table,
    ),
    Allowance(
        name="log-by-table",
        reason="log uses a table whose error near 1 is a few ULP of 1, not of the result.",
        operations=(LOG,),
        versions=BEFORE_5_1,
        excuses=lambda claim: _log_by_table(claim.actual, claim.accepted.best),
    ),
    Allowance(
        name="exp-flushes",
        reason="exp gives 0 for a denormal result, as does a negative power when 1 / x^n overflows first.",
        operations=(EXP, POW),
        depths=FLOAT_DEPTHS,
        excuses=_flushed,
    ),
    Allowance(
        name="exp-overflows-early",
        reason="exp gives infinity for results within a factor of sqrt(2) of the largest float.",
        operations=(EXP,),
        versions=SINCE_5_1,
        excuses=lambda claim: _exp_overflows_early(claim, _POLYNOMIAL_FACTOR),
    ),
    Allowance(
        name="exp-table-overflows-early",
        reason="exp gives infinity for results within 0.6% of the largest float.",
        operations=(EXP,),
        versions=BEFORE_5_1,
        excuses=lambda claim: _exp_overflows_early(claim, _TABLE_FACTOR),
    ),
    Allowance(
        name="exp-of-nan",
        reason="The vector code for exp clamps NaN like a very negative number, and gives 0.",
        operations=(EXP,),
        versions=BEFORE_5_1,
        excuses=lambda claim: np.isnan(claim.sources[0]) & (claim.actual == 0),
    ),
    Allowance(
        name="log-of-special-values",
        reason="log reads zeros, denormals, negatives, infinities and NaNs as positive normal numbers.",
        operations=(LOG,),
        versions=BEFORE_5_1,
        excuses=_log_misreads,
    ),
    Allowance(
        name="log-of-denormals",
        reason="log reads a denormal as if it had the leading 1 of a normal number.",
        operations=(LOG,),
        versions=SINCE_5_1,
        excuses=_log_misreads_denormals,
    ),
    Allowance(
        name="pow-wraps",
        reason="A whole power of an integer wraps round at 32 bits before it is saturated.",
        operations=(POW,),
        depths=_INTEGER_DEPTHS,
        excuses=_pow_wraps,
    ),
    Allowance(
        name="pow-of-reciprocal",
        reason="A negative whole power multiplies 1 / a by itself, and so multiplies its rounding error.",
        operations=(POW,),
        depths=FLOAT_DEPTHS,
        versions=BEFORE_5_1,
        excuses=_pow_of_reciprocal,
    ),
    Allowance(
        name="pow-by-sqrt",
        reason="Powers of 0.5 and -0.5 use sqrt, which differs from pow at -0 and -infinity.",
        operations=(POW,),
        depths=("16F", *FLOAT_DEPTHS),
        excuses=_pow_by_sqrt,
    ),
    Allowance(
        name="pow-by-exp-log",
        reason="A fractional power is exp(power * log(a)), in single precision for integers, which "
        "multiplies the error of log by the size of that product. For 16F the power is rounded to 16F first.",
        operations=(POW,),
        versions=SINCE_5_1,
        excuses=_pow_by_polynomials,
    ),
    Allowance(
        name="pow-by-table",
        reason="A fractional power is exp(power * log(a)), with the tables' errors and misread special values.",
        operations=(POW,),
        depths=FLOAT_DEPTHS,
        versions=BEFORE_5_1,
        excuses=_pow_by_tables,
    ),
    Allowance(
        name="pow-of-minus-infinity",
        reason="-infinity to a fractional power is NaN, like any other negative base.",
        operations=(POW,),
        depths=FLOAT_DEPTHS,
        versions=BEFORE_5_1,
        excuses=_pow_of_minus_infinity,
    ),
    Allowance(
        name="inverse-sqrt-estimate",
        reason="The power -0.5 refines the processor's estimate, which fails on zeros, denormals and infinity.",
        operations=(POW,),
        depths=("32F",),
        versions=BEFORE_5_1,
        excuses=_inverse_sqrt_estimate,
    ),
    Allowance(
        name="pow-in-place",
        reason="In place, a result that underflows is taken for a zero base, whose negative power is infinite.",
        operations=(POW,),
        depths=FLOAT_DEPTHS,
        versions=BEFORE_5_1,
        excuses=_pow_rereads_zero,
    ),
]

POW_GAPS = [
    Gap(
        name="fractional-pow-of-integers",
        reason="It treats the pixels as doubles, and writes past the end of the destination.",
        operations=(POW,),
        depths=_INTEGER_DEPTHS,
        versions=BEFORE_5_1,
        applies=lambda signature, params: _is_fractional(params),
    ),
    Gap(
        name="negative-pow-of-32s",
        reason="It looks small bases up in a table, takes INT_MIN for a small one, and crashes.",
        operations=(POW,),
        depths=("32S",),
        versions=BEFORE_5_1,
        applies=lambda signature, params: params["power"] < 0,
    ),
]
