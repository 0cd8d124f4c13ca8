"""The record that defines an operation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.traits import Traits
from clconform.reference.depths import DEPTHS, Array, DType
from clconform.reference.footprints import PIXEL, WHOLE, Footprint, Pointwise
from clconform.reference.operands import Operand, Params, Role, Size
from clconform.reference.params import Parameter
from clconform.reference.pixels import PixelType, Signature, labelled

Answer = Array | Interval | Accepted
Model = Callable[..., Answer | tuple[Answer, ...]]

# In `Maths.calls`, beside the names of built-ins: the kernel's operators come in the order that the manual gives.
FIXED_ORDER = "fixed order"


@dataclass(frozen=True)
class Maths:
    """A model's first argument: the types in play, and the way into interval arithmetic."""

    signature: Signature
    traits: Traits
    work: DType
    # The OpenCL C built-ins that the kernel is known to compute with. A model then allows no other formula.
    calls: frozenset[str] = frozenset()
    # The rows of the destination that are wanted. Only a `Mapped` or `Running` model is asked for some alone.
    rows: slice = field(default_factory=lambda: slice(None))
    size: Size = (0, 0)  # of the whole destination, for such a model alone
    # Such a model is asked for a case's rows from the top down, and may leave here what the next rows need.
    carried: dict[int, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, signature: Signature, traits: Traits) -> "Maths":
        return cls(signature, traits, DEPTHS[signature.working_depth].dtype)

    def for_cpu_opencv(self) -> "Maths":
        """The rules for CPU OpenCV, which is no OpenCL kernel. If they equal these, the answers can be shared."""
        if any(not image.is_float for image in self.signature.destinations):
            return replace(self, traits=replace(self.traits, nan_to_zero=False), calls=frozenset())
        return replace(self, calls=frozenset())

    def __call__(self, values: Array | float | np.floating[Any]) -> Interval:
        """Pixels, a parameter or a constant, as the device would read them into the working type."""
        return Interval.of(np.atleast_1d(values), self.work, self.traits)

    @property
    def result(self) -> DType:
        return self.signature.destinations[0].dtype


@dataclass(frozen=True)
class OpenCVCall:
    """How OpenCV computes an operation."""

    # Python, over `cv2`, the operands and parameters by name, and the first destination's depth `dtype` and size
    # `dsize`. Where their number varies, `{sources}` and `{destinations}` stand for the names of those images.
    # A compile-time choice's name in braces stands for its option in capitals, as in `cv2.BORDER_{border}`.
    expression: str
    # A regular expression for the name of the OpenCL kernel that does the work, and its OP_ macro if it has one.
    # Helper kernels that fill, copy or convert must not match.
    kernel: str = r"KF OP_\w+"
    # It reaches the part of OpenCV that decides which operand is a scalar, and so misreads the smallest images.
    guesses_scalars: bool = False
    # On the CPU it takes each step for a whole number of pixels, so it is given copies where that is not so.
    assumes_whole_pixels: bool = False
    # OpenCV promises only to use a scalar that is the same in every channel.
    same_in_every_channel: bool = False
    # It returns numbers, in tuples or arrays. They fill the destinations in order, and any more are dropped.
    gives_values: bool = False
    # The same call with its optional arguments left out, if it has any but the destinations.
    short: str = ""
    # Its OpenCL path compiles a program for each set of parameters, so a test can afford only a few.
    compiles_params: bool = False
    # Its OpenCL path leaves small images to the CPU, so the `opencv` target makes no case smaller than this.
    least_size: Size = (1, 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    """What an operation means.

    `model(maths, *sources, **params)` gets arrays of shape (rows, cols, channels): the sources, and then the first
    values of any in-out images. It returns, for each destination, an array (the exact answer, saturated for you),
    an `Interval` or an `Accepted`.
    """

    name: str
    model: Model | None = None  # without one, each subject says what it is judged against
    signatures: Sequence[Signature]
    # Only those need be listed that are not plain sources `a`, `b`... or destinations `dst`, `dst2`...
    operands: Sequence[Operand] = ()
    params: Sequence[Parameter] = ()
    footprint: Footprint = WHOLE
    opencv: OpenCVCall | str | None = None
    family: str = "custom"
    formula: str = ""
    computes: bool = True  # false if it only moves, selects or combines bits, so that nothing can be misrounded
    # A pointwise model that also takes each parameter as an array, with a value for each pixel, says so here.
    # It is then asked about many small cases at once.
    broadcasts: bool = False
    routine: str = ""  # names its wrong values in findings, if it shares no code with the rest of its family
    masked: bool = False  # short for an operand called `mask`
    pointwise: bool = False  # short for the footprint PIXEL
    original: "Operation | None" = None  # the one that this is a narrower form of, whose allowances hold for it too

    def __post_init__(self) -> None:
        def normalise(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        normalise("signatures", labelled(self.signatures))
        normalise("footprint", PIXEL if self.pointwise and self.footprint is WHOLE else self.footprint)
        normalise("pointwise", isinstance(self.footprint, Pointwise))
        normalise("masked", self.masked or bool(self._listed(Role.MASK)))
        if not self.signatures or not all(each.destinations for each in self.signatures):
            raise ValueError(f"{self.name} needs at least one signature, and a destination in each")
        names = [operand.name for operand, _ in self.typed_operands(self.signatures[0])]
        names += [param.name for param in self.params]
        if len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
            raise ValueError(f"the operands and parameters of {self.name} need names that differ and are identifiers")

    @cached_property
    def opencv_call(self) -> OpenCVCall | None:
        return OpenCVCall(self.opencv) if isinstance(self.opencv, str) else self.opencv

    def opencv_expression(self, signature: Signature, choices: Params) -> str:
        assert self.opencv_call
        expression, operands = self.opencv_call.expression, [operand for operand, _ in self.typed_operands(signature)]
        for placeholder, role in (("{sources}", Role.IN), ("{destinations}", Role.OUT)):
            expression = expression.replace(placeholder, ", ".join(each.name for each in operands if each.role is role))
        for name, option in choices.items():
            expression = expression.replace(f"{{{name}}}", str(option).upper())
        return expression

    def _listed(self, *roles: Role) -> list[Operand]:
        return [operand for operand in self.operands if operand.role in roles]

    @cached_property
    def untyped_operands(self) -> int:
        """How many operands a signature says nothing of: the mask, and scratch images."""
        return self.masked + sum(operand.role is Role.SCRATCH for operand in self.operands)

    def typed_operands(self, signature: Signature) -> list[tuple[Operand, PixelType]]:
        """The sources, the mask, the destinations and then any scratch images, each with its type."""
        sources, destinations = self._listed(Role.IN), self._listed(Role.OUT, Role.IN_OUT)
        sources += [Operand(ascii_lowercase[index]) for index in range(len(sources), len(signature.sources))]
        destinations += [
            Operand(f"dst{index + 1 if index else ''}", Role.OUT)
            for index in range(len(destinations), len(signature.destinations))
        ]
        masks = self._listed(Role.MASK) or [Operand("mask", Role.MASK, destinations[0].size)] * self.masked
        return [
            *((source.for_type(pixel), pixel) for source, pixel in zip(sources, signature.sources, strict=False)),
            *((mask, PixelType.parse(mask.type)) for mask in masks),
            *zip(destinations, signature.destinations, strict=False),
            *((scratch, PixelType.parse(scratch.type)) for scratch in self._listed(Role.SCRATCH)),
        ]

    def accepted(self, maths: Maths, sources: Sequence[Any], params: Params) -> list[Accepted]:
        """The right answers for each destination."""
        assert self.model
        with np.errstate(all="ignore"):
            return as_accepted(self.model(maths, *sources, **params), maths.signature)


def as_accepted(answers: Answer | tuple[Answer, ...], signature: Signature) -> list[Accepted]:
    each = answers if isinstance(answers, tuple) else (answers,)
    if len(each) != (wanted := len(signature.destinations)):
        raise ValueError(f"a model must give one answer for each destination: {wanted}, not {len(each)}")
    return [_for_image(answer, image.dtype) for answer, image in zip(each, signature.destinations, strict=True)]


def _for_image(answer: object, dtype: DType) -> Accepted:
    if isinstance(answer, Interval):
        return answer.stored(dtype)
    if isinstance(answer, np.ndarray):
        answer = Accepted.exactly(answer)
    if not isinstance(answer, Accepted):
        raise ValueError(f"a model must give a NumPy array, an Interval or an Accepted, not {type(answer).__name__}")
    return answer.for_image(dtype, answer.lo.shape)
