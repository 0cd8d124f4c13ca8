"""Operations whose sources and destination differ in depth."""

from itertools import product

from clconform.reference.catalogue import arithmetic
from clconform.reference.catalogue.product import ALPHA, BETA, GAMMA, add_weighted, divide, multiply
from clconform.reference.depths import USUAL_DEPTHS
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import Model, OpenCVCall, Operation
from clconform.reference.params import Parameter
from clconform.reference.pixels import CHANNELS, PixelType, Signature, labelled


def _mixed_signatures(sources: int) -> list[Signature]:
    types = [[PixelType(depth, channels) for depth in USUAL_DEPTHS] for channels in CHANNELS]
    return [
        Signature(tuple(row[i] for i in chosen[:-1]), (row[chosen[-1]],))
        for chosen in product(range(len(USUAL_DEPTHS)), repeat=sources + 1)
        if len(set(chosen)) > 1
        for row in types
    ]


_TWO_SOURCES = labelled(_mixed_signatures(2))
_TO_AND_FROM_16F = [
    Signature((PixelType(source, channels),), (PixelType(destination, channels),), optional=True)
    for depth in USUAL_DEPTHS
    for source, destination in (("16F", depth), (depth, "16F"))
    for channels in CHANNELS
]


def _mixed(name: str, formula: str, model: Model, opencv: str, *params: Parameter) -> Operation:
    return Operation(
        name=f"{name}_mixed",
        family="mixed",
        formula=formula,
        model=model,
        opencv=opencv,
        signatures=_TWO_SOURCES,
        params=params,
        footprint=ELEMENT,
        broadcasts=True,
    )


CONVERT = Operation(
    name="convert",
    family="mixed",
    formula="a",
    model=arithmetic.exact_for_integers(lambda a: a),
    # Python has no convertTo. Subtracting +0 changes no value, not even -0.
    opencv=OpenCVCall("cv2.subtract(a, cv2.bitwise_xor(a, a), dst, None, dtype)", kernel="KF OP_SUB"),
    signatures=[*_mixed_signatures(1), *_TO_AND_FROM_16F],
    footprint=ELEMENT,
)
SUMS = (
    _mixed("add", "a + b", arithmetic.add, "cv2.add(a, b, dst, None, dtype)"),
    _mixed("subtract", "a - b", arithmetic.subtract, "cv2.subtract(a, b, dst, None, dtype)"),
)
DIVIDE = _mixed("divide", "a / b", divide, "cv2.divide(a, b, dst, 1, dtype)")
PRODUCTS = (
    _mixed("multiply", "a * b", multiply, "cv2.multiply(a, b, dst, 1, dtype)"),
    DIVIDE,
    _mixed(
        "add_weighted",
        "a * alpha + b * beta + gamma",
        add_weighted,
        "cv2.addWeighted(a, alpha, b, beta, gamma, dst, dtype)",
        ALPHA,
        BETA,
        GAMMA,
    ),
)
BINARY = (*SUMS, *PRODUCTS)

OPERATIONS = [CONVERT, *BINARY]
