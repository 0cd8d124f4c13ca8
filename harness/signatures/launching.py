"""Launches a mapped kernel on a case."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, cast

import numpy as np

from clconform.harness.bindings.arguments import ValueType
from clconform.harness.bindings.image_objects import Addressing, image_object, sampler
from clconform.harness.bindings.launch import Argument, Launch, vector
from clconform.harness.cases.case import Case, Image
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.protocol import Local, Table
from clconform.harness.signatures.expressions import Lookup, evaluate
from clconform.harness.signatures.meanings import IMAGE_ROLES, Grid, Meaning, parse_meaning
from clconform.harness.signatures.names import like_a_mask, like_a_table
from clconform.harness.signatures.parameters import case_lookup, in_type
from clconform.reference.operands import Border, same_size
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.image_codes import ADDRESSING_MODES
from clconform.reports.formats.saved_case import MappedArgument

# What an expression can ask of an image, as in `src.step`.
_FACTS: dict[str, Callable[[Image], int]] = {
    **{name: attrgetter(name) for name in ("cols", "rows", "step", "offset")},
    **{side: attrgetter(f"border.{side}") for side in Border._fields},
    "channels": attrgetter("type.channels"),
    "parent_offset": attrgetter("parent.offset"),
    "step_in_channels": lambda image: image.step // image.type.dtype.itemsize,
    "offset_in_channels": lambda image: image.offset // image.type.dtype.itemsize,
    "step_in_pixels": lambda image: image.step // image.type.size,
    "offset_in_pixels": lambda image: image.offset // image.type.size,
}


def image_positions(arguments: Sequence[MappedArgument], variant: Variant) -> dict[str, int]:
    """Which of a case's images each argument is: by name where all of a role agree, and otherwise in order."""
    positions: dict[str, int] = {}
    for word, role in IMAGE_ROLES.items():
        given = [each.name for each in arguments if parse_meaning(each.meaning).role == word]
        wanted = {operand.name: index for index, (operand, _) in enumerate(variant.operands) if operand.role is role}
        if len(given) != len(wanted) and (given or word != "scratch"):
            raise CannotRun(
                f"{variant.operation.name} has {len(wanted)} of the role `{word}`, and the kernel has {len(given)}. "
                "Give each image's role with --arg NAME=ROLE."
            )
        if list(wanted) == sorted(wanted, key=_comes_last):
            given.sort(key=_comes_last if any(map(_comes_last, wanted)) else bool)
        positions |= wanted if set(given) == set(wanted) else dict(zip(given, wanted.values(), strict=False))
    return positions


def _comes_last(name: str) -> bool:
    return like_a_mask(name) or like_a_table(name)


class MappedLauncher:
    """`types` has the type of each argument, or of what it points to."""

    def __init__(
        self,
        arguments: Sequence[MappedArgument],
        types: Sequence[ValueType | None],
        variant: Variant,
        grid: Grid,
        local_size: Sequence[int] | None,
    ) -> None:
        self._arguments = [
            (each, parse_meaning(each.meaning), type) for each, type in zip(arguments, types, strict=True)
        ]
        self._positions, self._grid = image_positions(arguments, variant), grid
        self._margins = {each.name: meaning.margin for each, meaning, _ in self._arguments if meaning.margin}
        # `cols` and `rows` are those of an image that has no size of its own.
        sized = [operand.size is not same_size for operand, _ in variant.operands]
        self._whole = sized.index(min(sized))
        self._local_size = shape_for(local_size, len(grid.extents)) if local_size else None

    def __call__(self, case: Case) -> Launch:
        lookup = self._lookup(case)
        arguments = [self._argument(*each, case, lookup) for each in self._arguments]
        size = tuple(max(math.ceil(evaluate(each, lookup)), 1) for each in self._grid.extents)
        if math.prod(size) > 2**40:
            raise CannotRun(f"the grid {self._grid} has an absurd number of work items: {size}")
        if not self._local_size:
            return Launch(arguments, size, "exact" if self._grid.fit == "exact" else "auto")
        if self._grid.fit == "exact" and any(np.remainder(size, self._local_size)):
            raise CannotRun(f"work-groups of {self._local_size} do not divide the grid {size}: add --size-multiple")
        return Launch(arguments, size, self._local_size)

    def _lookup(self, case: Case) -> Lookup:
        whole = case.images[self._whole]
        plain = case_lookup(whole.rows, whole.cols, case.params)

        def lookup(name: str) -> Any:
            owner, dot, fact = name.partition(".")
            if not dot:
                return plain(name)
            if owner not in self._positions:
                raise unknown("image", owner, self._positions)
            if fact not in _FACTS:
                raise unknown(f"property of {owner}", fact, _FACTS)
            image = case.images[self._positions[owner]]
            if owner in self._margins:  # an offset leads to the first pixel inside the margin
                margin = math.floor(evaluate(self._margins[owner], plain))
                image = image._replace(offset=image.offset + margin * (image.step + image.type.size))
            return _FACTS[fact](image)

        return lookup

    def _argument(
        self, argument: MappedArgument, meaning: Meaning, type: ValueType | None, case: Case, lookup: Lookup
    ) -> Argument:
        name = argument.name
        if meaning.role in IMAGE_ROLES:
            image: Image = case.images[self._positions[name]]
            return image_object(image, "normalized" in meaning.flags) if argument.kind == "image" else image.buffer
        if argument.kind == "sampler":
            addressing = next((each for each in meaning.flags if each in ADDRESSING_MODES), "clamp_to_edge")
            filter = "linear" if "linear" in meaning.flags else "nearest"
            return sampler(cast(Addressing, addressing), cast(Any, filter), "normalized" in meaning.flags)
        if meaning.role == "null":
            return None
        if meaning.role == "local":
            count = math.prod(math.ceil(evaluate(each, lookup)) for each in meaning.size)
            return Local(count * (type.size if type else 1))
        assert type
        is_drawn = meaning.is_parameter and (meaning.range or (meaning.size and len(meaning.values) == 1))
        values = [case.params[name]] if is_drawn else [evaluate(each, lookup) for each in meaning.values]
        numbers = [number for each in values for number in (np.ravel(each).tolist() if np.ndim(each) else [each])]
        if numbers and isinstance(numbers[0], str):
            raise CannotRun(f"{numbers[0]!r} is no number: give --arg {name}=NUMBER, as the kernel codes it")
        held = in_type(name, numbers if type.dtype.kind == "f" else list(map(math.floor, numbers)), type.dtype)
        if meaning.role != "table" and not meaning.type:
            is_uniform = len(meaning.values) == 1 and not np.ndim(values[0])
            return vector(held.repeat(type.lanes) if is_uniform else held, *type)  # type: ignore[arg-type]
        if meaning.role != "table":  # a structure
            return held
        if type.lanes == 3:  # each takes the room of four
            held = np.pad(np.resize(held, (-(-len(held) // 3), 3)), ((0, 0), (0, 1)))
        return Table(held.tobytes())


def shape_for(local_size: Sequence[int], dimensions: int) -> tuple[int, ...]:
    return (math.prod(local_size),) if dimensions == 1 else (*local_size, 1, 1)[:dimensions]
