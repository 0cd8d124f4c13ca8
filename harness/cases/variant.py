"""A variant is what one test is about: an operation with everything that is fixed when its kernel is compiled."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from clconform.reference.footprints import Reduction
from clconform.reference.operands import Operand, Role, same_size
from clconform.reference.operation import Operation
from clconform.reference.params import Choice
from clconform.reference.pixels import PixelType, Signature


@dataclass(frozen=True)
class Variant:
    operation: Operation
    signature: Signature
    path: str = ""  # which of a kernel's several code paths
    fixed: tuple[tuple[str, Any], ...] = ()  # the name and value of each compile-time choice
    # Images that this kernel needs on this path, beyond the operation's own.
    scratch: tuple[Operand, ...] = field(default=(), compare=False)

    @cached_property
    def id(self) -> str:
        choices = [f"{name}_{value}" for name, value in self.fixed]
        return "-".join(filter(None, (self.operation.name, self.signature.label, *choices, self.path)))

    def __repr__(self) -> str:
        return f"<variant {self.id}>"

    @cached_property
    def choices(self) -> dict[str, Any]:
        return dict(self.fixed)

    @property
    def src(self) -> PixelType:
        return self.signature.first

    @property
    def dst(self) -> PixelType:
        return self.signature.destinations[0]

    @cached_property
    def operands(self) -> tuple[tuple[Operand, PixelType], ...]:
        """The sources, the mask, the destinations and the scratch images, in the order of a case's images."""
        own = [(scratch, PixelType.parse(scratch.type)) for scratch in self.scratch]
        return (*self.operation.typed_operands(self.signature), *own)

    @cached_property
    def opencv_expression(self) -> str:
        return self.operation.opencv_expression(self.signature, self.choices)

    def _positions(self, *roles: Role) -> tuple[int, ...]:
        return tuple(position for position, (operand, _) in enumerate(self.operands) if operand.role in roles)

    @cached_property
    def sources(self) -> tuple[int, ...]:
        """Positions among the operands, as are the three that follow."""
        return self._positions(Role.IN)

    @cached_property
    def destinations(self) -> tuple[int, ...]:
        return self._positions(Role.OUT, Role.IN_OUT)

    @cached_property
    def model_inputs(self) -> tuple[int, ...]:
        return self._positions(Role.IN, Role.IN_OUT)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        """Every operand that a case gives pixels to."""
        return self._positions(Role.IN, Role.MASK, Role.IN_OUT)

    @property
    def covered(self) -> int:
        """The position of the image that a kernel's work items cover: its destination, or a reduction's source."""
        return 0 if isinstance(self.operation.footprint, Reduction) else self.destinations[0]

    @cached_property
    def has_mask(self) -> bool:
        """Of either kind: one that protects the destinations' pixels, or one that selects the sources'."""
        return any(operand.is_mask for operand, _ in self.operands)

    @cached_property
    def pixels_stand_alone(self) -> bool:
        """Whether the model gives the same answer for a pixel wherever that is put."""
        operands = [self.operands[position][0] for position in (*self.model_inputs, *self.destinations)]
        return self.operation.pointwise and all(each.size is same_size and not each.reads_parent for each in operands)

    @cached_property
    def aliases(self) -> tuple[tuple[int, int], ...]:
        """The positions of each destination and source that could be one image."""
        return tuple(
            (written, read)
            for written in self._positions(Role.OUT)
            for read in self.sources
            if self.operands[written][1] == self.operands[read][1]
            and self.operands[written][0].size is self.operands[read][0].size
            and not self.operands[read][0].reads_parent
        )


def variants_of(operation: Operation, signature: Signature) -> Iterator[Variant]:
    """One on the plain code path for each combination of compile-time choices."""
    choices = [param for param in operation.params if isinstance(param, Choice) and param.compile_time]
    if not choices:
        yield Variant(operation, signature)
        return
    for values in product(*(choice.options for choice in choices)):
        yield Variant(operation, signature, "", tuple(zip((each.name for each in choices), values, strict=True)))
