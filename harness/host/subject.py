"""A host function as the code under test."""

import inspect
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Literal

from clconform.harness.bindings.binding import missing_feature
from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Member, Subject, Unsupported
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.host.protocol import Identity
from clconform.harness.host.runner import HostProcess, HostRunner
from clconform.harness.oracles.blame import Function, function_title, require_callable_with
from clconform.harness.users_code import users_code
from clconform.reference.operands import Operand, Values
from clconform.reference.operation import Operation
from clconform.reference.params import Parameter
from clconform.reference.pixels import PixelType, Signature
from clconform.reports.errors import CannotRun

_ORDINARY = Values(0, 1, smallest=2**-12)


@dataclass(frozen=True, eq=False)
class HostFunction(Subject):
    """A case counts only if the function was seen to launch a kernel on the device under test."""

    function: Function
    kernel: str = field(default=".*", kw_only=True)  # a regular expression for that kernel's name
    file: Path | None = field(default=None, kw_only=True)  # the one that defines it; the run fills this in

    def __post_init__(self) -> None:
        super().__post_init__()
        users_code("the pattern in `kernel`", re.compile, self.kernel)

    @property
    def title(self) -> str:
        return f"your host function {function_title(self.function)}"

    @property
    def takes_queue(self) -> bool:
        return "queue" in inspect.signature(self.function).parameters

    def limits(self, variant: Variant) -> Limits:
        return replace(super().limits(variant), storage="packed")

    def prepare(self, session: DeviceSession, variant: Variant, batch: Sequence[Member] = ()) -> HostRunner:
        assert self.file
        operation, sources = variant.operation, [variant.operands[at][0].name for at in variant.model_inputs]
        keywords = [*(param.name for param in operation.params), *["mask"] * operation.masked]
        require_callable_with(self.title, self.function, sources, keywords + ["queue"] * self.takes_queue)
        if reason := missing_feature(session.device, variant):
            raise Unsupported(reason)
        identity = Identity(str(self.file), tuple(sys.path), self.name, variant.id)
        return HostRunner(session.kept(HostProcess), identity, self.kernel, self.limits(variant))


def host_function(
    function: Function,
    op: Operation | str | None = None,
    *,
    types: str | Iterable[str] | None = None,
    returns: str | None = None,
    params: Sequence[Parameter] = (),
    values: tuple[float, float] | Literal["any"] | None = None,
    **options: Any,
) -> HostFunction:
    """Your own OpenCL host code, or a library's, with arrays in and out. `options` are those of `HostFunction`.

    Without `op`, each of its parameters that has no default, and is not in `params`, is a source of one of `types`.
    It returns an image of the same size, and of the same type unless `returns` names another.
    """
    if not callable(function):
        raise CannotRun(f"a host function must be a function, not {function!r:.200}")
    if op is not None:
        if returns or params or values:
            raise CannotRun("`op` settles what `returns`, `params` and `values` would say")
        return HostFunction(op, function, types=types, **options)
    if not types:
        raise CannotRun('a host function needs `op`, or else `types` such as ["32FC1"]')
    try:
        operation = _operation_of(function, [types] if isinstance(types, str) else types, returns, params, values)
    except (ValueError, TypeError) as error:
        raise CannotRun(f"cannot test {function_title(function)}: {error}") from None
    return HostFunction(operation, function, **options)


def _operation_of(
    function: Function,
    types: Iterable[str],
    returns: str | None,
    params: Sequence[Parameter],
    values: tuple[float, float] | Literal["any"] | None,
) -> Operation:
    not_sources = {"queue", *(param.name for param in params)}
    names = [
        name
        for name, each in inspect.signature(function).parameters.items()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD and name not in not_sources
    ]
    stated = None if values is None or values == "any" else Values(*values)
    operands = [
        Operand(
            ascii_lowercase[index] if name == "dst" else name, values=stated, float_values=None if values else _ORDINARY
        )
        for index, name in enumerate(names)
    ]
    pixels = list(map(PixelType.parse, types))
    signatures = [
        Signature((pixel,) * len(names), (PixelType.parse(returns) if returns else pixel,)) for pixel in pixels
    ]
    name = re.sub(r"[^a-z0-9_]", "", function_title(function).rpartition(":")[2].lower())
    return Operation(name=name or "host", signatures=signatures, operands=operands, params=params)
