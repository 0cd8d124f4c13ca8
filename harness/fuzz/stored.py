"""Turns a failing case's recipe into a record, and back, so that the next search can try it first."""

import zlib

import numpy as np

from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import params_from
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.values import confined
from clconform.harness.cases.variant import Variant
from clconform.reports.formats.fuzz_failures import StoredRecipe
from clconform.reports.formats.saved_case import Packed


def stored(recipe: Recipe) -> StoredRecipe:
    geometry = recipe.geometry
    return StoredRecipe(
        rows=geometry.rows,
        cols=geometry.cols,
        margins=[list(each) for each in geometry.margins],
        alias=geometry.alias,
        noise=geometry.noise,
        work_group=geometry.work_group,
        params={param.name: param.stored(recipe.params[param.name]) for param in recipe.variant.operation.params},
        inputs=[Packed.of(pixels.tobytes()) for pixels in recipe.inputs],
    )


def restored(record: StoredRecipe, variant: Variant, limits: Limits) -> Recipe | None:
    """None if the operation or the kernel has changed so that the case no longer fits it."""
    size, aliases = (record.rows, record.cols), limits.aliases(variant)
    fits_alias = record.alias in aliases if record.alias else limits.in_place != "only"
    if limits.size_from(*size) != size or not fits_alias or len(record.margins) != len(variant.operands):
        return None
    try:
        params = params_from(
            variant, limits, size, lambda param, context: param.restored(record.params[param.name], context)
        )
        inputs = []
        for position, packed in zip(variant.inputs, record.inputs, strict=True):
            operand, pixel = variant.operands[position]
            rows, cols = operand.size(*size, params)
            pixels = np.frombuffer(packed.unpack(), pixel.dtype).reshape(-1, cols, pixel.channels)[:rows]
            inputs.append(confined(pixels, operand.values))
    except (KeyError, ValueError, zlib.error):
        return None
    geometry = Geometry(
        *size, tuple(Margins(*each) for each in record.margins), record.alias, record.noise, record.work_group
    )
    return Recipe(variant, limits, geometry, params, inputs) if all(map(len, inputs)) else None
