"""Edits a failing case's recipe, however it was made, and keeps each edit after which it still fails."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.parameters import context_for
from clconform.harness.cases.recipe import Recipe
from clconform.harness.shrink.minimise import minimise
from clconform.reference.accuracy.accepted import saturate
from clconform.reference.depths import Array
from clconform.reference.footprints import Rectangle

Focus = tuple[int, int]  # the row and column of a destination's pixel that is wrong
# Runs a case, and returns None if it does not fail.
StillFails = Callable[[Recipe], Focus | None]

_SIZES_TRIED = 70  # every size to this is tried, since a fault in a vector's tail comes and goes with the width
_ELEMENTS_SHRUNK = 36  # in an image with more, only those that the focus depends on are shrunk


class _OutOfTime(Exception):
    pass


def shrink(recipe: Recipe, still_fails: StillFails, focus: Focus, seconds: float, keep_values: bool = False) -> Recipe:
    reducer = _Reducer(recipe, still_fails, focus, time.monotonic() + seconds)
    with suppress(_OutOfTime):
        reducer.run(keep_values)
    return reducer.recipe


class _Reducer:
    def __init__(self, recipe: Recipe, still_fails: StillFails, focus: Focus, deadline: float) -> None:
        self.recipe, self.still_fails, self.focus, self.deadline = recipe, still_fails, focus, deadline
        self.variant, self.limits = recipe.variant, recipe.limits

    @property
    def geometry(self) -> Geometry:
        return self.recipe.geometry

    def run(self, keep_values: bool) -> None:
        before = settled = None
        while before != (before := (self.geometry, repr(self.recipe.params))):
            self._simplify_layout()
            self._crop()
            if not keep_values:
                self._simplify_params()
            if self.geometry != settled:  # large margins are slow to bisect
                self._shrink_margins()
                settled = self.geometry
        self._change(noise=None)
        for index in () if keep_values else range(len(self.recipe.inputs)):
            self._simplify_pixels(index)

    def _attempt(self, candidate: Recipe | None) -> bool:
        """Adopt the candidate if it still fails."""
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        if candidate is None or (focus := self.still_fails(candidate)) is None:
            return False
        self.recipe, self.focus = candidate, focus
        return True

    def _change(self, **fields: Any) -> bool:
        changed = self.geometry._replace(**fields)
        return changed == self.geometry or self._attempt(replace(self.recipe, geometry=changed))

    def _simplify_layout(self) -> None:
        self._change(margins=(Margins(),) * len(self.geometry.margins))
        for position in range(len(self.geometry.margins)):
            if not self._set_margins(position, Margins()):
                self._try_a_small_shift(position)
        self._change(work_group=DEFAULT_WORK_GROUP)
        if self.limits.in_place != "only":
            self._change(alias=None)

    def _try_a_small_shift(self, position: int) -> None:
        """A fault that needs one misalignment survives no change to one margin alone, and often no crop either."""
        image = self.recipe.images[position]
        units = image.offset // self.limits.unit(image.type)
        for left in sorted({units % 2**power for power in range(1, 7)} - {0}):
            if self._set_margins(position, Margins(left=left)):
                return

    def _around_focus(self) -> Rectangle:
        """The part of the case that the wrong pixel depends on, grown to a size that the kernel can take."""
        rows, cols = self.geometry[:2]
        top, left, *size = self.variant.operation.footprint.around(*self.focus, (rows, cols), self.recipe.params)
        height, width = self.limits.size_from(*size)
        return Rectangle(min(top, rows - height), min(left, cols - width), height, width)

    def _crop(self) -> None:
        (rows, cols), part = self.geometry[:2], self._around_focus()
        done = part[2:] == (rows, cols) or self._attempt(self.recipe.cropped(part))
        recipe, footprint = self.recipe, self.variant.operation.footprint
        for source_part, params in () if done else footprint.other_cuts(part, (rows, cols), recipe.params):
            if done := self._attempt(recipe.cropped(part, params, source_part)):
                break
        if not done and part.rows < rows:
            self._attempt(self.recipe.cropped(part._replace(left=0, cols=cols)))
        self._halve()
        for axis in (0, 1):
            for from_end in (False, True):
                self._trim(axis, from_end)
        self._trim_both()
        self._trade_columns_for_padding()

    def _halve(self) -> None:
        """A large case is slow to try, so it is first cut down in big steps."""
        while (size := self.geometry[:2])[0] * size[1] > 2**14:
            smaller = (Rectangle(0, 0, *self.limits.size_from(*each)) for each in _halves(*size))
            if not any(part[2:] != size and self._attempt(self.recipe.cropped(part)) for part in smaller):
                return

    def _trim(self, axis: int, from_end: bool) -> None:
        recipe, size, unit = self.recipe, self.geometry[:2], self.limits.size_multiple[axis]

        def keep(units: int) -> bool:
            length = units * unit
            start = size[axis] - length if from_end else 0
            part = Rectangle(0, start, size[0], length) if axis else Rectangle(start, 0, length, size[1])
            return self._attempt(recipe.cropped(part))

        minimise(size[axis] // unit, 1, keep, _sizes_tried(size[1 - axis]))

    def _trim_both(self) -> None:
        """A fault that needs a square survives no change to one side alone."""
        recipe, (rows, cols) = self.recipe, self.geometry[:2]
        if rows == cols:
            minimise(rows, 1, lambda side: self._attempt(recipe.cropped(Rectangle(0, 0, side, side))), _SIZES_TRIED)

    def _trade_columns_for_padding(self) -> None:
        """A fault that needs a long step need not have a wide image."""
        recipe, geometry = self.recipe, self.geometry

        def keep(cols: int) -> bool:
            if (narrow := recipe.cropped(Rectangle(0, 0, geometry.rows, cols))) is None:
                return False
            margins = tuple(
                around._replace(
                    right=around.right + (old.cols - new.cols) * old.type.size // self.limits.unit(old.type)
                )
                for old, new, around in zip(recipe.images, narrow.images, geometry.margins, strict=True)
            )
            return self._attempt(replace(narrow, geometry=narrow.geometry._replace(margins=margins)))

        minimise(geometry.cols, 1, keep)

    def _shrink_margins(self) -> None:
        for position in range(len(self.geometry.margins)):
            # Those that make the step and the offset long come last, or the others could not shrink.
            for side in ("to_page_end", "guard", "below", "left", "right", "above"):
                self._shrink_margin(position, side)

    def _set_margins(self, position: int, margins: Margins) -> bool:
        every = self.geometry.margins
        return self._change(margins=(*every[:position], margins, *every[position + 1 :]))

    def _shrink_margin(self, position: int, side: str) -> None:
        margins = self.geometry.margins[position]
        minimise(getattr(margins, side), 0, lambda size: self._set_margins(position, margins._replace(**{side: size})))

    def _simplify_params(self) -> None:
        whole = Rectangle(0, 0, *self.geometry[:2])
        for param in self.variant.operation.params:
            tried = {repr(self.recipe.params[param.name])}
            improved = param.name not in self.variant.choices
            while improved:
                params, improved = self.recipe.params, False
                context = context_for(self.variant, self.limits, whole[2:], params)
                for value in (param.fit(each, context) for each in param.simpler(params[param.name], context)):
                    if repr(value) not in tried:
                        tried.add(repr(value))
                        if improved := self._attempt(self.recipe.cropped(whole, {**params, param.name: value})):
                            break

    def _simplify_pixels(self, index: int) -> None:
        pixels, operand = self.recipe.inputs[index], self.variant.operands[self.variant.inputs[index]][0]
        plain = 255 if operand.is_mask else 0
        if operand.values:
            plain = saturate(np.clip(np.zeros(1), operand.values.low, operand.values.high), pixels.dtype)[0]
        blank = np.full_like(pixels, plain)
        if self._set_pixels(index, blank):
            return
        top, left, rows, cols = Rectangle(0, 0, *pixels.shape[:2])
        if pixels.size > _ELEMENTS_SHRUNK:
            top, left, rows, cols = self._around_focus()
            blank[top : top + rows, left : left + cols] = pixels[top : top + rows, left : left + cols]
            if not self._set_pixels(index, blank) or rows * cols * pixels.shape[2] > _ELEMENTS_SHRUNK:
                return
        for row, col, channel in np.ndindex(pixels[top : top + rows, left : left + cols].shape):
            self._shrink_element(index, (top + row, left + col, channel))

    def _set_pixels(self, index: int, pixels: Array) -> bool:
        inputs, allowed = list(self.recipe.inputs), self.variant.operands[self.variant.inputs[index]][0].values
        if inputs[index].tobytes() == pixels.tobytes():
            return True
        inputs[index] = pixels
        return (allowed is None or bool(allowed.holds(pixels).all())) and self._attempt(
            replace(self.recipe, inputs=inputs)
        )

    def _shrink_element(self, index: int, place: tuple[int, ...]) -> None:
        def set_to(value: float) -> bool:
            pixels = self.recipe.inputs[index].copy()
            pixels[place] = value
            return self._set_pixels(index, pixels)

        value = self.recipe.inputs[index][place].item()
        if isinstance(value, int):
            minimise(abs(value), 0, lambda size: set_to(size if value > 0 else -size))
        else:
            largest = float(np.finfo(self.recipe.inputs[index].dtype).max)
            rounded = (float(f"{value:.{digits}g}") for digits in (1, 2, 4))
            any(set_to(simpler) for simpler in (0, 1, 2, -1, 0.5, *rounded) if abs(simpler) <= largest)


def _sizes_tried(other_side: int) -> int:
    return 4 * _SIZES_TRIED if other_side <= 4 else _SIZES_TRIED if other_side < 2**12 else 4


def _halves(rows: int, cols: int) -> list[tuple[int, int]]:
    return [(rows // 2 or 1, cols // 2 or 1), (rows // 2 or 1, cols), (rows, cols // 2 or 1)]
