"""Moving channels about: into images of their own and back, into another order, and with or without alpha."""

import numpy as np

from clconform.reference.catalogue.colour import COLOUR_DEPTHS
from clconform.reference.depths import USUAL_DEPTHS, Array
from clconform.reference.footprints import PIXEL
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.pixels import PixelType, Signature, signatures

_PIXELS = [PixelType(depth, channels) for depth in USUAL_DEPTHS for channels in (2, 3, 4)]


def _planes(pixel: PixelType) -> tuple[PixelType, ...]:
    return (PixelType(pixel.depth, 1),) * pixel.channels


def _with_alpha(maths: Maths, a: Array) -> Array:
    opaque = 1 if a.dtype.kind == "f" else np.iinfo(a.dtype).max
    return np.concatenate([a, np.full_like(a[..., :1], opaque)], axis=-1)


def _record(name: str, formula: str, model: Model, call: OpenCVCall, types: list[Signature]) -> Operation:
    return Operation(
        name=name,
        family="shuffle",
        formula=formula,
        model=model,
        opencv=call,
        signatures=types,
        footprint=PIXEL,
        computes=False,
    )


def _conversion(name: str, formula: str, model: Model, channels: int, to: int) -> Operation:
    call = OpenCVCall(f"cv2.cvtColor(a, cv2.COLOR_{name.upper()}, dst)", kernel="RGB")
    return _record(name, formula, model, call, signatures(COLOUR_DEPTHS, [channels], to_channels=to))


OPERATIONS = [
    _record(
        "split",
        "each channel into an image of its own",
        lambda maths, a: tuple(a[..., channel, None] for channel in range(a.shape[2])),
        OpenCVCall("cv2.split(a, ({destinations}))", kernel="split OP_SPLIT"),
        [Signature((pixel,), _planes(pixel)) for pixel in _PIXELS],
    ),
    _record(
        "merge",
        "2 to 4 images into the channels of one, whose type names the test",
        lambda maths, *planes: np.concatenate(planes, axis=-1),
        OpenCVCall("cv2.merge(({sources}), dst)", kernel="merge OP_MERGE"),
        [Signature(_planes(pixel), (pixel,), label=str(pixel)) for pixel in _PIXELS],
    ),
    _conversion("bgr2rgb", "BGR to RGB", lambda maths, a: a[..., ::-1], 3, 3),
    _conversion("bgr2bgra", "BGR to opaque BGRA", _with_alpha, 3, 4),
    _conversion("bgra2bgr", "BGRA to BGR", lambda maths, a: a[..., :3], 4, 3),
]
