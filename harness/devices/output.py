"""What became of one case."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clconform.reference.depths import Array

DiagnosticKind = Literal[
    "invalid access", "data race", "unset memory", "changed a source", "refused the case", "wrong type or size"
]


class Diagnostic(NamedTuple):
    """A fault that the case's own buffers do not show."""

    kind: DiagnosticKind
    text: str
    buffer: int | None = None  # the buffer that an access missed, or that unset memory reached, if known
    offset: int | None = None  # of the access, in bytes from the start of that buffer, if known


class Declined(NamedTuple):
    """The code under test did not run on a case."""

    status: Literal["unsupported", "not-offloaded"]  # of a test in which this happens to every case
    reason: str


@dataclass(slots=True)
class Output:
    """The buffers are valid until the next run, in any child."""

    buffers: list[Array]
    overrun: tuple[int, int] | None = None  # a buffer's number, and the offset of a changed byte outside it
    diagnostics: list[Diagnostic] = field(default_factory=list)
    unsupported: str = ""  # why Oclgrind cannot run the kernel
    declined: Declined | None = None
