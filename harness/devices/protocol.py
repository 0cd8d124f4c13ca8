"""What a child process and its parent say to each other. Children import this, so it stays light."""

from typing import NamedTuple

Region = tuple[int, int]  # the start and length of a buffer in shared memory


class Table(NamedTuple):
    """A kernel argument: a read-only buffer with these contents."""

    contents: bytes


class Local(NamedTuple):
    """A kernel argument: this many bytes of local memory."""

    size: int


# An int is one of the case's buffers, bytes are passed by value, and None is a null pointer.
Argument = int | bytes | Table | Local | None


class Enqueue(NamedTuple):
    entry: str
    arguments: list[Argument]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None


class Parameter(NamedTuple):
    """One parameter of a kernel, as the driver describes it."""

    name: str
    type_name: str
    space: str  # global, constant, local, or private for a value


class Kernel(NamedTuple):
    parameters: list[Parameter] | None  # None if the driver does not say
    arity: int
    max_work_group: int
    required_work_group: tuple[int, ...] | None


class Refusal(Exception):
    """The child could not do as asked. `kind` is build, usage, resources or driver."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(kind, text)
        self.kind, self.text = kind, text
