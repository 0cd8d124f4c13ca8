"""What became of one case."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from clconform.reference.pixels import Array

DiagnosticKind = Literal["invalid access", "data race", "unset memory", "changed a source"]


class Diagnostic(NamedTuple):
    """A fault that the case's own buffers do not show."""

    kind: DiagnosticKind
    text: str
    buffer: int | None = None  # the buffer that an access missed, or that unset memory reached, if known


@dataclass(slots=True)
class Output:
    """The buffers are valid until the next run, in any child."""

    buffers: list[Array]
    overrun: tuple[int, int] | None = None  # a buffer's number, and the offset of a changed byte outside it
    diagnostics: Any = field(default_factory=list)  # a list[Diagnostic]
    unsupported: str = ""  # why Oclgrind cannot run the kernel
    skipped: str = ""  # why the code under test did not run
