"""A saved case: one input with all its bytes, what was expected, and what the driver was given."""

import zlib
from typing import Annotated, Literal

from msgspec import Meta, Struct

from clconform.reports.formats.image_codes import Access

CASE_VERSION = 2
MAX_BUFFER_BYTES = 2**31 - 1  # offsets and steps are 32-bit kernel arguments

# What an OpenCV call returns that counts: nothing if it fills the destinations, else images or numbers for them.
Gives = Literal["nothing", "images", "values"]
Count = Annotated[int, Meta(ge=0)]
Extent = Annotated[int, Meta(ge=0, le=MAX_BUFFER_BYTES)]


class Record(Struct, kw_only=True, omit_defaults=True):
    """Fields that hold their default are left out of the JSON."""


class Packed(Record, kw_only=True):
    """Bytes, compressed with zlib (and written in base64)."""

    size: Extent
    data: bytes

    @classmethod
    def of(cls, raw: bytes | memoryview) -> "Packed":
        return cls(size=len(raw), data=zlib.compress(raw, 1))

    def unpack(self) -> bytes:
        # Asking for one byte more than declared stops a small file from unpacking without end.
        raw = zlib.decompressobj().decompress(self.data, self.size + 1)
        if len(raw) != self.size:
            raise zlib.error(f"{self.size} bytes were declared, but the data has another length")
        return raw


class View(Record, kw_only=True):
    """An image inside a buffer. `offset` and `step` are in bytes."""

    name: str  # the operand's
    buffer: Count
    offset: Extent
    step: Extent
    rows: Extent
    cols: Extent
    type: str  # such as 8UC3
    in_out: bool = False  # a destination whose first value counts
    planar: bool = False  # each channel is an image of its own, and they follow one another
    # If the image's parent is read, or is an image object: how many of its pixels lie above, below, left and right.
    border: tuple[Extent, Extent, Extent, Extent] | None = None


class SavedImageObject(Record, kw_only=True):
    """An image2d_t that holds all the bytes of one of the case's buffers."""

    buffer: Count
    rows: Extent
    cols: Extent
    order: Count  # a cl_channel_order
    channel_type: Count  # a cl_channel_type
    access: Access = "read_write"


class SavedSampler(Record, kw_only=True):
    normalized: bool
    addressing: Count  # a cl_addressing_mode
    filter: Count  # a cl_filter_mode


class SavedArgument(Record, kw_only=True):
    """One kernel argument. With no field set it is a null pointer."""

    buffer: Count | None = None  # one of the case's buffers
    value: bytes | None = None  # passed by value
    table: bytes | None = None  # a read-only buffer with these contents
    local: Extent | None = None  # this many bytes of local memory
    image: SavedImageObject | None = None
    sampler: SavedSampler | None = None


class SavedLaunch(Record, kw_only=True):
    entry: str
    arguments: list[SavedArgument]
    global_size: list[Extent]
    local_size: list[Extent] | None


class SavedInvocation(Record, kw_only=True):
    """What the driver was given."""

    source: Packed  # UTF-8
    options: list[str]
    launches: list[SavedLaunch]


class Range(Record, kw_only=True):
    """Accepted values for each element of a destination, row by row without padding.

    An element is accepted from `lo` to `hi`, where -0 is below +0. Where `nan` (a byte an element) is set,
    a float may be any NaN and an integer may be anything.
    """

    dtype: str  # NumPy's name; an integer type for a float image means that raw bits are compared
    lo: Packed
    hi: Packed
    nan: Packed


class ExpectedValues(Record, kw_only=True):
    """One destination: an element is right if any of the ranges accepts it."""

    ideal: Packed  # elements of the first range's dtype
    ranges: list[Range]


class MappedArgument(Record, kw_only=True):
    name: str
    kind: Literal["pointer", "local", "image", "sampler", "value"]
    type: str  # of the value or of what is pointed to, such as float4; empty if it is no number or vector
    meaning: str  # as --arg would give it


class KernelMapping(Record, kw_only=True):
    """How one kernel is called. It is worked out once, so that every worker and every replay calls it alike."""

    entry: str | None
    op: str = ""  # the catalogue's operation, if the kernel is judged by one
    type: str = ""  # its label in test ids; empty for every type of the operation
    arguments: list[MappedArgument] | None = None  # None for the standard convention
    assumed: dict[str, str] = {}  # the values of the operation's parameters that the kernel does not take
    grid: str = ""  # as --grid would give it
    type_macros: bool = True  # T, T1 and cn are defined
    local_size: list[Extent] | None = None
    reference: "KernelMapping | None" = None  # of the kernel that it is compared with


class KernelFile(Record, kw_only=True):
    """A kernel file, as `clconform check` was told of it."""

    path: str
    entry: str | None = None
    defines: list[str] = []
    include_dirs: list[str] = []
    build_options: str = ""
    local_size: list[Extent] | None = None
    align: Literal["pixel", "channel"] = "pixel"
    in_place: bool = False
    against: str | None = None  # FILE.py:FUNCTION or OTHER.cl[:ENTRY]
    against_device: str | None = None
    atol: float | None = None
    rtol: float | None = None
    ulps: int | None = None
    values: str | None = None  # LOW..HIGH, or any
    args: dict[str, str] = {}
    grid: str | None = None
    size_multiple: tuple[Extent, Extent] = (1, 1)  # rows, then columns, as in the two that follow
    least_size: tuple[Extent, Extent] = (1, 1)
    sizes: list[tuple[Extent, Extent]] = []
    images: list[str] = []
    mappings: list[KernelMapping] = []


class ProbeData(Record, kw_only=True):
    name: str
    element: str  # an OpenCL C scalar type
    contents: Packed


class ProbeCheck(Record, kw_only=True):
    """The element that was wrong. It is right if its bits, read as an unsigned number, lie in any of the ranges."""

    buffer: Count
    index: Count
    ranges: list[tuple[Count, Count]]


class SavedProbe(Record, kw_only=True):
    """One launch of a small kernel that shows a fault in a built-in. With no launch, the program does not build."""

    text: list[str]  # the finding's title, the rule and the values
    kernel: SavedInvocation
    buffers: list[ProbeData] = []
    check: ProbeCheck | None = None  # None if the launch only has to end without harm
    guarded: bool = False  # the kernel works in place, on buffers that lie against unreadable pages


class SavedCase(Record, kw_only=True):
    """One case with all its bytes. On its own it is a CASE.json."""

    format: Literal["clconform-case"]
    version: int
    id: str
    op: str
    type: str
    own_operation: bool = False  # `op` is the user's own, and not the catalogue's
    target: str
    python_path: list[str] = []  # where the target's imports were found; only ever shown in the replay command
    params: dict[str, list[str]]  # as text, because JSON has no NaN or infinity
    # Of the parameters that are more than one number: an array's shape, or "scalar" for one in each channel.
    param_shapes: dict[str, list[Extent] | Literal["scalar"]] = {}
    buffers: list[Packed]  # before the kernel ran
    sources: list[View]
    destinations: list[View]
    mask: View | None = None
    scratch: list[View] = []  # the kernel may leave anything in these
    work_group: tuple[Extent, Extent] | None = None  # the shape that the case suggests, if not the usual one
    expected: list[ExpectedValues] = []  # one per destination; masked-off pixels must not change, whatever it says
    after: list[Packed] = []  # the buffers as the device left them; empty if it died
    kernel: SavedInvocation | None = None
    opencv_call: str | None = None  # for the opencv target; shown and put in scripts, never run from a file
    opencv_gives: Gives = "nothing"
    kernel_file: KernelFile | None = None
    probe: SavedProbe | None = None  # of the built-in that is to blame; a probe's own case holds nothing else
    allow: list[str] = []

    @property
    def has_reproducer(self) -> bool:
        """A host function's case has none."""
        return bool(self.kernel or self.opencv_call or self.probe)
