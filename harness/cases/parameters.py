"""Chooses a value for each of an operation's parameters."""

from collections.abc import Callable
from typing import Any

from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.reference.operands import Params, Size
from clconform.reference.params import Context, Parameter

Chooser = Callable[[Parameter, Context], Any]


def context_for(variant: Variant, limits: Limits, size: Size, params: Params) -> Context:
    return Context(variant.signature, *size, params, limits.param_types, limits.same_in_every_channel)


def params_from(variant: Variant, limits: Limits, size: Size, choose: Chooser) -> Params:
    """Each chosen value is made to fit the image, the earlier parameters and the kernel's own types."""
    params: dict[str, Any] = {}
    if not variant.operation.params:
        return params
    context = context_for(variant, limits, size, params)
    for param in variant.operation.params:
        fixed = param.name in variant.choices
        params[param.name] = variant.choices[param.name] if fixed else param.fit(choose(param, context), context)
    return params


def edge(index: int, every_channel: bool = False) -> Chooser:
    """Chooses each parameter's edge value with this index, going round again where it has fewer."""

    def choose(param: Parameter, context: Context) -> Any:
        edges = param.edge_values(context, every_channel)
        return edges[index % len(edges)]

    return choose


def edge_count(variant: Variant, limits: Limits, every_channel: bool) -> int:
    """How many indexes it takes to use each edge of each parameter, in some channel or in every channel."""
    size = limits.size_from(1, 1)
    context = context_for(variant, limits, size, params_from(variant, limits, size, edge(0)))
    free = [param for param in variant.operation.params if param.name not in variant.choices]
    return max((len(param.edge_values(context, every_channel)) for param in free), default=1)
