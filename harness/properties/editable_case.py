"""Cases that a user's test holds: drawn by a strategy, or made from arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clconform.harness.bindings.subject import Subject
from clconform.harness.cases.case import Case
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.parameters import edge, params_from
from clconform.harness.cases.recipe import Recipe
from clconform.reference.depths import Array
from clconform.reference.operands import Size
from clconform.reference.operation import Operation
from clconform.reports.errors import CannotRun, unknown


@dataclass(frozen=True, eq=False, repr=False)
class EditableCase(Case):
    recipe: Recipe = field(kw_only=True)

    @classmethod
    def of(cls, recipe: Recipe) -> "EditableCase":
        case = recipe.case()
        return cls(case.variant, case.buffers, case.images, case.params, case.work_group, recipe=recipe)

    def with_pixels(self, *inputs: Array, **named: Array) -> "EditableCase":
        """The same layout and parameters, with other pixels in the first inputs or in those that are named."""
        images = [self.images[position] for position in self.variant.inputs]
        names = [image.name for image in images]
        if len(inputs) > len(names):
            raise CannotRun(f"{self.variant.id} takes {', '.join(names)}, and not {len(inputs)} images")
        pixels = list(self.recipe.inputs)
        for name, given in (dict(zip(names, inputs, strict=False)) | named).items():
            if name not in names:
                raise unknown("input", name, names)
            image, new = images[names.index(name)], _with_channels(given)
            shape = image.rows, image.cols, image.type.channels
            if (new.dtype, new.shape) != (image.type.dtype, shape):
                raise CannotRun(f"{name} must be {image.type.dtype} of shape {shape}, not {new.dtype} of {new.shape}")
            pixels[names.index(name)] = new
        return self.of(replace(self.recipe, inputs=pixels))


def _with_channels(pixels: Array) -> Array:
    if not isinstance(pixels, np.ndarray) or pixels.ndim not in (2, 3) or not pixels.size:
        raise CannotRun(
            f"an image must be a NumPy array of shape (rows, cols) or (rows, cols, channels): {pixels!r:.99}"
        )
    return np.array(np.atleast_3d(pixels))


def as_subject(of: Subject | Operation | str) -> Subject:
    """An operation by itself stands for a kernel that takes every type, and can work in place."""
    return of if isinstance(of, Subject) else Subject(of, in_place=True)


def require_known_params(operation: Operation, given: Mapping[str, object]) -> None:
    names = [param.name for param in operation.params]
    if strange := given.keys() - names:
        raise unknown(f"parameter of {operation.name}", min(strange), names)


def case_of(
    of: Subject | Operation | str,
    /,
    *inputs: Array,
    params: Mapping[str, Any] | None = None,
    type: str | None = None,
    size: Size | None = None,
) -> EditableCase:
    """A case with these pixels in its sources and mask. Parameters that are left out get their simplest value.

    `type` and `size` are needed only where the arrays do not settle them.
    """
    subject, given, arrays = as_subject(of), dict(params or {}), list(map(_with_channels, inputs))
    subject = replace(subject, optional_types=True, types=[type] if type else subject.types)
    require_known_params(subject.operation, given)
    held = [(array.dtype, array.shape[2]) for array in arrays]
    for variant in subject.variants():
        wanted = [(variant.operands[at][1].dtype, variant.operands[at][1].channels) for at in variant.inputs]
        if wanted == held and all(given.get(name, value) == value for name, value in variant.fixed):
            break
    else:
        images = ", ".join(f"{channels} channels of {dtype}" for dtype, channels in held) or "nothing"
        raise CannotRun(f"no type of {subject.operation.name} takes {images}, with these parameters")
    variant = subject.on_path(variant, subject.paths_of(variant)[0])
    limits, (rows, cols) = subject.limits(variant), size or (arrays[0].shape[:2] if arrays else (1, 1))
    fitted = params_from(
        variant, limits, (rows, cols), lambda param, context: given.get(param.name, edge(0)(param, context))
    )
    for position, array in zip(variant.inputs, arrays, strict=True):
        operand = variant.operands[position][0]
        if (needed := operand.size(rows, cols, fitted)) != array.shape[:2]:
            raise CannotRun(f"in a case of `size` {(rows, cols)}, {operand.name} is {needed}, not {array.shape[:2]}")
    geometry = Geometry(rows, cols, (Margins(),) * len(variant.operands))
    return EditableCase.of(Recipe(variant, limits, geometry, fitted, arrays))
