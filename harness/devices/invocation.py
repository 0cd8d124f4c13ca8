"""All that a device needs to run one case."""

from collections.abc import Sequence
from dataclasses import dataclass

from clconform.harness.devices.protocol import Enqueue
from clconform.reference.depths import Array


@dataclass(frozen=True)
class Source:
    text: str
    options: tuple[str, ...] = ()
    as_is: bool = False  # it tests the driver's built-ins, so oclgrind_repairs.cl must leave them alone


@dataclass(frozen=True)
class Invocation:
    source: Source
    buffers: Sequence[Array]  # flat arrays of bytes, which running leaves as they are
    launches: Sequence[Enqueue]
