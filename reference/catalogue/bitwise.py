"""Operations on raw bits. A scalar is first converted to the image's depth."""

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.rounding import bits
from clconform.reference.catalogue.forms import WITH_MASKS, forms
from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.pixels import signatures, with_16f

FAMILY = "bitwise"


def _on_bits(function: np.ufunc) -> Model:
    def model(maths: Maths, *operands: Array) -> Accepted:
        dtype = maths.result
        result = function(*(bits(x if x.dtype == dtype else saturate(x, dtype)) for x in operands))
        return Accepted.same_bits(result)

    return model


def _binary(name: str, symbol: str, function: np.ufunc) -> tuple[Operation, ...]:
    opencv = f"cv2.bitwise_{name}(a, {{b}}, dst{{mask}})"
    return forms(
        f"bitwise_{name}{{}}", FAMILY, f"a {symbol} {{b}}", _on_bits(function), opencv, WITH_MASKS, computes=False
    )


AND = _binary("and", "&", np.bitwise_and)
OR = _binary("or", "|", np.bitwise_or)
XOR = _binary("xor", "^", np.bitwise_xor)

OPERATIONS = [
    *AND,
    *OR,
    *XOR,
    *(
        Operation(
            name="bitwise_not_masked" if masked else "bitwise_not",
            family=FAMILY,
            formula="~a",
            model=_on_bits(np.invert),
            opencv=OpenCVCall(f"cv2.bitwise_not(a, dst{', mask' if masked else ''})", guesses_scalars=masked),
            signatures=with_16f(signatures()),
            masked=masked,
            footprint=ELEMENT,
            computes=False,
        )
        for masked in (False, True)
    ),
]
