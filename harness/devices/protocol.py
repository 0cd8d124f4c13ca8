"""What a child process and its parent say to each other. Children import this, so it stays light."""

from typing import Literal, NamedTuple

from clconform.reports.formats.image_codes import Access

Region = tuple[int, int]  # the start and length of a buffer in shared memory


class Table(NamedTuple):
    """A kernel argument: a read-only buffer with these contents."""

    contents: bytes


class Local(NamedTuple):
    """A kernel argument: this many bytes of local memory."""

    size: int


class ImageObject(NamedTuple):
    """A kernel argument: an image2d_t made from one of the case's buffers, and copied back after the last launch."""

    buffer: int  # its pixels are packed, from its first byte
    rows: int
    cols: int
    order: int  # a cl_channel_order
    channel_type: int  # a cl_channel_type
    access: Access = "read_write"


class Sampler(NamedTuple):
    """A kernel argument: a sampler_t."""

    normalized: bool
    addressing: int  # a cl_addressing_mode
    filter: int  # a cl_filter_mode


# An int is one of the case's buffers, bytes are passed by value, and None is a null pointer.
PackedArgument = int | bytes | Table | Local | ImageObject | Sampler | None


class Enqueue(NamedTuple):
    entry: str
    arguments: list[PackedArgument]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None


class StrayAccess(NamedTuple):
    """A kernel touched an unreadable page."""

    offset: int  # in shared memory
    write: bool


class KernelParameter(NamedTuple):
    """One parameter of a kernel, as the driver describes it."""

    name: str
    type_name: str
    space: str  # global, constant, local, or private for a value
    const: bool = False  # it points to memory that the kernel may not write
    access: str = ""  # of an image object: read_only, write_only or read_write


class Kernel(NamedTuple):
    parameters: list[KernelParameter] | None  # None if the driver does not say
    arity: int
    max_work_group: int
    required_work_group: tuple[int, ...] | None


RefusalKind = Literal["build", "usage", "resources", "driver"]


class Refusal(Exception):
    """The child could not do as asked."""

    def __init__(self, kind: RefusalKind, text: str) -> None:
        super().__init__(kind, text)
        self.kind, self.text = kind, text
