"""A strategy for whole cases."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from clconform.harness.bindings.subject import Subject
from clconform.harness.cases import values
from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.parameters import params_from
from clconform.harness.cases.parts import MARGINS, NUMBERS
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import AT_END, WORK_GROUPS
from clconform.harness.cases.variant import Variant
from clconform.harness.properties.choices import Narrowing, draw_pixels, listed, side, strategy_for
from clconform.harness.properties.editable_case import EditableCase, as_subject, require_known_params
from clconform.reference.operation import Operation
from clconform.reference.params import Context, Parameter
from clconform.reports.gate.scope import canonical_type, matches_type


class _Draw(NamedTuple):
    """Lets a parameter draw its value from Hypothesis."""

    draw: st.DrawFn

    def number(self) -> float:
        return float(self.draw(NUMBERS))

    def integer(self, low: int, high: int) -> int:
        return self.draw(st.integers(low, high))


def _variants(
    subject: Subject, depth: Narrowing, channels: Narrowing, type: Narrowing, params: Any, in_place: Any
) -> list[Variant]:
    depths, types = ([canonical_type(str(x)) for x in listed(each)] if each else [] for each in (depth, type))
    return [
        variant
        for variant in replace(subject, optional_types=subject.optional_types or bool(depths or types)).variants()
        if (not depths or variant.src.depth in depths)
        and (channels is None or variant.src.channels in listed(channels))
        and (not types or matches_type(variant.signature.label, types))
        and all(value in listed(params.get(name, value)) for name, value in variant.fixed)
        and (not in_place or subject.limits(variant).aliases(variant))
    ]


def cases(
    of: Subject | Operation | str,
    /,
    *,
    depth: Narrowing = None,
    channels: Narrowing = None,
    type: Narrowing = None,
    rows: Narrowing = None,
    cols: Narrowing = None,
    in_place: bool | None = None,
    padded: bool = True,
    params: Mapping[str, Narrowing] | None = None,
    pixels: Narrowing = None,
) -> st.SearchStrategy[EditableCase]:
    """Cases of an operation, or those that a binding claims to handle. docs/hypothesis.md explains the keywords."""
    subject, wanted = as_subject(of), dict(params or {})
    require_known_params(subject.operation, wanted)
    if in_place is False and subject.in_place == "only":
        raise InvalidArgument("the binding works in place only")
    # These settle which kernel is compiled, so a strategy for one of them is drawn from before all else.
    names = [name for name, _ in subject.variants()[0].fixed if name in wanted]
    settling = dict(enumerate((depth, channels, type, *(wanted[name] for name in names))))
    drawn = {key: each if isinstance(each, st.SearchStrategy) else st.just(each) for key, each in settling.items()}
    found: dict[str, list[Variant]] = {}

    def variants(given: list[Any]) -> list[Variant]:
        if (key := repr(given)) not in found:
            found[key] = _variants(subject, *given[:3], dict(zip(names, given[3:], strict=True)), in_place)  # type: ignore[call-arg]
        if not found[key]:
            asked = "depth={}, channels={}, type={}".format(*given) + f", in_place={in_place}"
            raise InvalidArgument(f"no variant of {subject.operation.name} fits {asked} and the compile-time choices")
        return found[key]

    sizes = st.tuples(side("rows", rows, 20, 70), side("cols", cols, 70, 300))
    margins = _MARGINS if padded else st.just(Margins())

    @st.composite
    def case(draw: st.DrawFn) -> EditableCase:
        variant = draw(st.sampled_from(variants([draw(each) for each in drawn.values()])))
        variant = subject.on_path(variant, draw(st.sampled_from(subject.paths_of(variant))))
        limits = subject.limits(variant)
        size, aliases = limits.size_from(*draw(sizes)), limits.aliases(variant)
        apart = [] if in_place or limits.in_place == "only" else [None, None]
        geometry = Geometry(
            *size,
            margins=tuple(draw(margins) for _ in variant.operands),
            alias=draw(st.sampled_from([*apart, *(() if in_place is False else aliases)])),
            work_group=draw(_WORK_GROUPS),
        )

        def choose(param: Parameter, context: Context) -> Any:
            if param.name in wanted:
                given = wanted[param.name]
                # A tuple or an array is one value of a parameter that has several numbers.
                return (
                    given
                    if isinstance(given, tuple | np.ndarray)
                    else draw(strategy_for(param.name, given, st.nothing()))
                )
            edges = param.edge_values(context)
            return (
                param.drawn(_Draw(draw), context)
                if draw(st.booleans())
                else edges[draw(st.integers(0, len(edges) - 1))]
            )

        fitted, inputs = params_from(variant, limits, size, choose), []
        for operand, pixel in (variant.operands[position] for position in variant.inputs):
            shape = (*operand.size(*size, fitted), pixel.channels)
            elements = (255, 0, 1, 128) if operand.is_mask else pixels
            inputs.append(values.confined(draw_pixels(draw, pixel.dtype, shape, elements), operand.values))
        return EditableCase.of(Recipe(variant, limits, geometry, fitted, inputs))

    return case()


# One ROI in four ends where its buffer does, since only there is a read past the end seen. It draws
# margins all the same, or Hypothesis would take it for the simplest choice and shrink toward it.
_SHIFTS = st.integers(1, 33).map(lambda left: Margins(left=left))
_MARGINS = st.one_of(st.just(Margins()), _SHIFTS, MARGINS, MARGINS.map(lambda unused: AT_END))
# Few shapes, since a driver may compile again for each.
_WORK_GROUPS = st.sampled_from([DEFAULT_WORK_GROUP] * 4 + list(WORK_GROUPS))
