"""Where CPU OpenCV departs from the model on 16F images, or has no 16F at all."""

import numpy as np

from clconform.reference.accuracy.accepted import saturate
from clconform.reference.allowances.allowance import Allowance, Claim, Gap
from clconform.reference.catalogue import arithmetic, compare, maths, mixed, product
from clconform.reference.catalogue.forms import scalar_forms
from clconform.reference.depths import Array

_COMPUTING = (*arithmetic.OPERATIONS, *compare.OPERATIONS, *product.OPERATIONS, mixed.CONVERT)
_FUNCTIONS = (maths.EXP, maths.LOG, maths.SQRT, maths.POW, maths.PATCH_NANS)


def _scalar_as_half(claim: Claim) -> Array:
    return claim.accepted_with(scalar=saturate(claim.operands[1], np.dtype(np.float16)))


def _through_single(claim: Claim) -> Array | bool:
    [a] = claim.sources
    return a.dtype == np.float64 and claim.accepted_with(sources=[a.astype(np.float32).astype(a.dtype)])


CPU_ALLOWANCES = [
    Allowance(
        name="16f-rounded-twice",
        reason="A 64F value is rounded to 32F on its way to 16F, which can make a tie of it.",
        operations=(mixed.CONVERT,),
        depths=("16F",),
        versions=("5.0", "5.1"),
        excuses=_through_single,
    ),
    Allowance(
        name="16f-scalar-rounded-first",
        reason="With a 16F image the scalar is rounded to 16F first.",
        operations=scalar_forms(_COMPUTING),
        depths=("16F",),
        versions=("5.1",),
        excuses=_scalar_as_half,
    ),
]
CPU_GAPS = [
    Gap(
        name="16f-arithmetic",
        reason="It has no arithmetic or comparison for 16F images.",
        operations=_COMPUTING,
        depths=("16F",),
        versions=("4.14",),
        applies=lambda signature, params: True,
    ),
    Gap(
        name="16f-functions",
        reason="It refuses 16F images, or in sqrt and pow takes them for 64F and writes past the destination.",
        operations=_FUNCTIONS,
        depths=("16F",),
        versions=("4.14", "5.0"),
        applies=lambda signature, params: True,
    ),
]
