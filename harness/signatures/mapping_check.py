"""Runs a guessed mapping on a plain image, and says what does not fit. It is only ever given a CPU or a simulator."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.cases.arranging import with_pixels
from clconform.harness.cases.case import Case, Image
from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.parameters import Chooser, edge
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import DISTINCT, STRIPES
from clconform.harness.cases.variant import Variant
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.output import Output
from clconform.harness.devices.protocol import ImageObject, Refusal
from clconform.harness.signatures.binding import MappedBinding
from clconform.harness.signatures.launching import image_positions
from clconform.harness.signatures.problems import Problem, Symptom
from clconform.reference.depths import Array
from clconform.reference.operands import Role, Size
from clconform.reference.params import Context, Int, NumberArray, Parameter, Real
from clconform.reference.pixels import PixelType
from clconform.reports.errors import CannotRun

# Its buffers fill whole pages, so that an unreadable page lies at each end. It is not square, so that a swap shows.
PLAIN_SIZE = (96, 128)
_FILLS = (0x3C, 0x3E)  # as floats of any size, these bytes are small and ordinary
_REACH = 2**22  # a step in the wrong unit leads no further than this
_MOST_BYTES = 2**28
_PAGE = 4096


class _Result(NamedTuple):
    destinations: list[Array]
    changed: list[Array]  # for each image, whether each element differs from before
    strays: dict[int | None, list[int]]  # by buffer, or None for a table: the offsets of accesses outside it


class MappingCheck:
    def __init__(self, binding: MappedBinding, variant: Variant, session: DeviceSession, timeout: float) -> None:
        self._binding, self._variant, self._timeout = binding, variant, timeout
        self._runner = binding.prepare(session, variant)
        self._factory = CaseFactory(variant, self._runner.limits, fixed_draws(), "trial")
        self._positions = image_positions(binding.mapping.arguments or (), variant)
        self._names = {position: name for name, position in self._positions.items()}
        group = (*(binding.mapping.local_size or ()), 1, 1)
        self.size = self._runner.limits.size_from(lcm(PLAIN_SIZE[0], group[1]), lcm(PLAIN_SIZE[1], group[0]))
        self._recipe = self._recipe_of(self.size)

    def _recipe_of(self, size: Size) -> Recipe:
        geometry = self._factory.geometry(*size, Margins())
        params = self._factory.params(geometry, self._plain_value)
        if Recipe(self._variant, self._runner.limits, geometry, params, ()).size > _MOST_BYTES:
            raise CannotRun(f"its images would take more than {_MOST_BYTES >> 20} MiB at {size[1]}x{size[0]} pixels")
        return self._factory.recipe(geometry, params, mask=STRIPES, ranges=DISTINCT)

    def _plain_value(self, param: Parameter, context: Context) -> Any:
        """Zero and one are avoided, since with them many kernels do nothing."""
        if self._variant.operation.model or not isinstance(param, Real) or isinstance(param, NumberArray):
            return param.drawn(self._factory, context)
        low, high = param.within(context) if param.within else (param.low, param.high)
        return min(max(2, low), high) if isinstance(param, Int) else 0.4 * low + 0.6 * high

    def _case(self, recipe: Recipe, fill: int = _FILLS[0]) -> Case:
        case = recipe.case()
        blank = {image.buffer.number for image in (*case.destinations, *case.scratch) if case.starts_blank(image)}
        buffers = [np.full_like(each, fill) if n in blank else each for n, each in enumerate(case.buffers)]
        return replace(case, buffers=buffers)

    def _launch(self, invocation: Invocation) -> Output:
        self._runner.process.tainted = True  # a wrong guess may damage it, which no later test is to be blamed for
        try:
            return self._runner.process.run([invocation], self._timeout, _REACH)[0]
        except Refusal as refusal:
            raise CannotRun(f"the driver refused a launch: {refusal.text}. Check --local-size and --arg.") from None

    def _run(self, case: Case, invocation: Invocation | None = None) -> _Result:
        output = self._launch(invocation or self._runner.invocation(case))
        changed = [_differs(each.pixels(case.buffers), each.pixels(output.buffers)) for each in case.images]
        return _Result([each.pixels(output.buffers).copy() for each in case.destinations], changed, _strays(output))

    @cached_property
    def _plain(self) -> Case:
        return self._case(self._recipe)

    @cached_property
    def _first(self) -> _Result:
        return self._run(self._plain)

    def pixel(self, name: str) -> PixelType:
        return self._variant.operands[self._positions[name]][1]

    @property
    def writes_a_picture(self) -> bool:
        """A total or a histogram is none, and has no halves or corners."""
        return min(self._plain.dst.rows, self._plain.dst.cols) >= 16

    @property
    def written(self) -> set[str]:
        return {name for name, position in self._positions.items() if self._first.changed[position].any()}

    @property
    def effect(self) -> tuple[int, float]:
        """How much the in-out images change. Since they need not change everywhere, the right grid changes most."""
        count, amount = 0, 0.0
        for position, after in zip(self._variant.destinations, self._first.destinations, strict=True):
            if self._variant.operands[position][0].role is Role.IN_OUT:
                with np.errstate(all="ignore"):
                    change = np.abs(after.astype(float) - self._plain.images[position].pixels(self._plain.buffers))
                count += int(self._first.changed[position].sum())
                amount += float(change.sum(where=np.isfinite(change)))
        return count, float(f"{amount:.3g}")

    def problems(self) -> list[Problem]:
        return [*self._stray_accesses(), *self._wrong_writes()]

    def _stray_accesses(self) -> Iterator[Problem]:
        case, strays = self._plain, self._first.strays
        room = [-(-len(each) // 8 // _PAGE) * _PAGE or _PAGE for each in case.buffers]
        longer = [np.resize(each, len(each) + more) for each, more in zip(case.buffers, room, strict=True)]
        further = self._run(replace(case, buffers=longer)).strays if strays else {}
        for number, offsets in strays.items():
            if number is None:
                yield Problem(Symptom.TABLE)
                continue
            if min(offsets) < 0:
                yield Problem(Symptom.BEFORE, self._names[number], -min(offsets) <= room[number])
            if max(offsets) >= 0:
                yield Problem(Symptom.PAST, self._names[number], max(further.get(number, [-1])) < 0)

    def _wrong_writes(self) -> Iterator[Problem]:
        case, first = self._plain, self._first
        second = self._run(self._case(self._recipe, _FILLS[1]))
        selected = np.bool_(True) if case.mask is None else case.mask.pixels(case.buffers) != 0
        for position, name in sorted(self._names.items()):
            role = self._variant.operands[position][0].role
            touched = first.changed[position] | second.changed[position]
            if role in (Role.IN, Role.MASK) and touched.any():
                yield Problem(Symptom.CHANGED, name, slight=True)
            if role is Role.IN_OUT and not touched.any():
                yield Problem(Symptom.UNWRITTEN, name)
            if role is not Role.OUT:
                continue
            index = self._variant.destinations.index(position)
            if (touched & ~selected).any():
                yield Problem(Symptom.IGNORES_MASK, self._names[len(case.sources)], slight=True)
            if missed := float((~touched & selected).mean()):
                yield Problem(Symptom.UNWRITTEN, name, missed < 0.2)
            if (touched & _differs(first.destinations[index], second.destinations[index])).any():
                yield Problem(Symptom.USES_OLD, name, slight=True)

    def unread(self, name: str) -> Iterator[Problem]:
        """A buffer that can be cut short without a stray access is no whole image, and may be a table."""
        number, buffers = self._positions[name], list(self._plain.buffers)
        buffers[number] = buffers[number][: len(buffers[number]) * 7 // 8 // 512 * 512]
        if number not in _strays(self._launch(replace(self._runner.invocation(self._plain), buffers=buffers))):
            yield Problem(Symptom.UNREAD, name)

    def _with_params(self, choose: Chooser) -> Recipe | None:
        """None if they would change the images' sizes."""
        recipe = replace(self._recipe, params=self._factory.params(self._recipe.geometry, choose))
        return recipe if recipe.buffer_sizes == self._recipe.buffer_sizes else None

    def _at_end(self, end: str, names: Collection[str]) -> Chooser:
        return lambda param, _: getattr(param, end) if param.name in names else self._recipe.params[param.name]

    def strays_at_ends(self, names: Collection[str]) -> Iterator[Problem]:
        """A float may be a scale or a shift, which moves the addresses."""
        for end in ("low", "high") if names else ():
            if recipe := self._with_params(self._at_end(end, names)):
                strays = self._run(self._case(recipe)).strays.keys() - self._first.strays.keys()
                yield from (Problem(Symptom.FLOATS, "a table" if n is None else self._names[n]) for n in strays)

    def troubles(self, names: Collection[str]) -> set[tuple[int, str]]:
        """The signs that these arguments have values that the kernel is not meant for, by set of parameters."""
        choosers = [*map(edge, range(4)), *[lambda param, context: param.drawn(self._factory, context)] * 3]
        recipes = [self._recipe, *(map(self._with_params, choosers) if self._recipe.params else ())]
        found = set()
        for number, case in enumerate(map(self._case, filter(None, recipes))):
            result = self._run(case)
            if not all(np.isfinite(each).all() for each in result.destinations):
                found.add((number, "a result that is not finite"))
            # A read just past a short table is not seen, so pixels above 1 are made larger still.
            larger = {name: case.pixels(name) ** 4 for name in names if name in self._positions}
            if result.strays or (larger and self._run(with_pixels(case, larger)).strays):
                found.add((number, "a stray access"))
        return found

    def _with_margins(self, margins: Sequence[Margins]) -> list[Array]:
        geometry = self._recipe.geometry._replace(margins=tuple(margins))
        return self._run(self._case(replace(self._recipe, geometry=geometry))).destinations

    def moved(self, name: str) -> Iterator[Problem]:
        """An offset in the right unit changes no pixel."""
        after = self._with_margins([Margins(above=8 * (n == self._positions[name])) for n in self._numbers])
        if any(each.any() for each in map(_differs, after, self._first.destinations)):
            yield Problem(Symptom.MOVED, name, slight=True)

    @property
    def _numbers(self) -> range:
        return range(len(self._plain.images))

    def takes_padding(self) -> bool:
        """Whether the steps describe the right images. A misplaced row changes far more than rounding does."""
        pairs = zip(
            self._with_margins([Margins(right=16) for _ in self._numbers]), self._first.destinations, strict=True
        )
        return all(np.allclose(one, other, rtol=1e-2, atol=1e-4, equal_nan=True) for one, other in pairs)

    def scattered(self, name: str) -> Iterator[Problem]:
        """If the pixels lie as was guessed, half the grid writes half an image, and a corner affects a corner."""
        case, whole, position = self._plain, self._runner.invocation(self._plain), self._positions[name]
        [launch] = whole.launches
        *others, last = launch.global_size
        if not self.writes_a_picture:
            return
        if position not in self._variant.destinations:
            after = self._run(_with_other_corner(case, case.images[position])).destinations[0]
            if max(_spread(_differs(after, self._first.destinations[0]))) > 0.5:
                yield Problem(Symptom.SPREAD, name, slight=True)
        elif launch.local_size and last % (2 * launch.local_size[-1]) == 0:
            half = replace(whole, launches=[launch._replace(global_size=(*others, last // 2))])
            changed = self._run(case, half).changed[position]
            if min(_spread(changed)) > 0.6 and changed.sum() < self._first.changed[position].sum():
                yield Problem(Symptom.SCATTERED, name, slight=True)

    def checks_bounds(self) -> bool:
        """The kernel is told of a small image inside the large buffers."""
        small = self._case(self._recipe_of(self._runner.limits.size_from(45, 61)))
        [told], whole = self._runner.invocation(small).launches, self._runner.invocation(self._plain)
        pairs = zip(told.arguments, whole.launches[0].arguments, strict=True)
        told = told._replace(arguments=[other if isinstance(other, ImageObject) else one for one, other in pairs])
        rounded = replace(whole, launches=[told])
        # A kernel that works in work-groups need not cope with spare ones, which no host launches.
        if self._binding.mapping.local_size and self._keeps_inside(small, rounded):
            return True
        return self._ignores_more_groups(rounded)

    def _ignores_more_groups(self, invocation: Invocation) -> bool:
        [told] = invocation.launches
        assert told.local_size
        larger = tuple(extent + group for extent, group in zip(told.global_size, told.local_size, strict=True))
        one, other = (
            self._run(self._plain, replace(invocation, launches=[each])).destinations
            for each in (told, told._replace(global_size=larger))
        )
        return not any(each.any() for each in map(_differs, one, other))

    def _keeps_inside(self, small: Case, invocation: Invocation) -> bool:
        """Whether the bytes beyond the small images are neither written nor used."""
        inside = [np.zeros(len(each), bool) for each in self._plain.buffers]
        for marks, image, large in zip(inside, small.images, self._plain.images, strict=False):
            if image.storage == "image":
                marks.reshape(-1, large.step)[: image.rows, : image.cols * image.type.size] = True
            else:
                marks[: len(small.buffers[image.buffer.number])] = True
        results = []
        for fill in _FILLS:
            before = [
                np.where(marks, each, np.uint8(fill)) for marks, each in zip(inside, self._plain.buffers, strict=True)
            ]
            pairs = list(zip(inside, self._launch(replace(invocation, buffers=before)).buffers, strict=True))
            if any((after[~marks] != fill).any() for marks, after in pairs):
                return False
            results.append([after[marks] for marks, after in pairs])
        return all(map(np.array_equal, *results))


def _strays(output: Output) -> dict[int | None, list[int]]:
    accesses = [(each.buffer, each.offset or 0) for each in output.diagnostics if each.kind == "invalid access"]
    accesses += [output.overrun] if output.overrun else []
    return {buffer: [offset for each, offset in accesses if each == buffer] for buffer, _ in accesses}


def _differs(one: Array, other: Array) -> Array:
    raw = f"u{one.itemsize}"
    different: Array = one.view(raw) != other.view(raw)
    return different


def _spread(marked: Array) -> Sequence[float]:
    """The share of the rows, and of the columns, between the first mark and the last."""
    rows, cols, _ = np.nonzero(marked)
    return [
        (np.ptp(places) + 1) / extent if rows.size else 1
        for places, extent in zip((rows, cols), marked.shape, strict=False)
    ]


def _with_other_corner(case: Case, image: Image) -> Case:
    buffers = [each.copy() for each in case.buffers]
    pixels, rows, cols = image.pixels(buffers), image.rows // 3, image.cols // 3
    pixels[:rows, :cols] = pixels[image.rows - rows :, image.cols - cols :]
    return replace(case, buffers=buffers)
