"""Everything that is stored: reports, results and saved cases. docs/reports.md describes the files."""

import re
import zlib
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

FORMAT_VERSION = 1
MAX_BUFFER_BYTES = 2**31 - 1  # offsets and steps are 32-bit kernel arguments

Status = Literal["pass", "fail", "flaky", "crash", "timeout", "build-error", "unsupported", "not-offloaded"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILING: tuple[Status, ...] = ("fail", "flaky", "crash", "timeout", "build-error")
Profile = Literal["quick", "standard", "qualify"]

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

    name: str  # a, b, mask, dst or dst2
    buffer: Count
    offset: Extent
    step: Extent
    rows: Extent
    cols: Extent
    type: str  # such as 8UC3


class Argument(Record, kw_only=True):
    """One kernel argument. With no field set it is a null pointer."""

    buffer: Count | None = None  # one of the case's buffers
    value: bytes | None = None  # passed by value
    table: bytes | None = None  # a read-only buffer with these contents
    local: Extent | None = None  # this many bytes of local memory


class Launch(Record, kw_only=True):
    entry: str
    arguments: list[Argument]
    global_size: list[Extent]
    local_size: list[Extent] | None


class KernelCall(Record, kw_only=True):
    """What the driver was given."""

    source: Packed  # UTF-8
    options: list[str]
    launches: list[Launch]


class Range(Record, kw_only=True):
    """Accepted values for each element of a destination, row by row without padding.

    An element is accepted from `lo` to `hi`, where -0 is below +0. Where `nan` (a byte an element) is set,
    a float may be any NaN and an integer may be anything.
    """

    dtype: str  # NumPy's name; an integer type for a float image means that raw bits are compared
    lo: Packed
    hi: Packed
    nan: Packed


class Expected(Record, kw_only=True):
    """One destination: an element is right if any of the ranges accepts it."""

    ideal: Packed  # elements of the first range's dtype
    ranges: list[Range]


class KernelFile(Record, kw_only=True):
    """A kernel in the standard convention, as `clconform check` was told of it."""

    path: str
    entry: str | None = None
    defines: list[str] = []
    include_dirs: list[str] = []
    build_options: str = ""
    local_size: list[Extent] | None = None
    align: Literal["pixel", "channel"] = "pixel"
    in_place: bool = False


class SavedCase(Record, kw_only=True):
    """One case with all its bytes. On its own it is a CASE.json."""

    format: Literal["clconform-case"]
    version: int
    id: str
    op: str
    type: str
    target: str
    params: dict[str, list[str]]  # as text, because JSON has no NaN or infinity
    buffers: list[Packed]  # before the kernel ran
    sources: list[View]
    destinations: list[View]
    mask: View | None = None
    expected: list[Expected] = []  # one per destination; masked-off pixels must not change, whatever it says
    after: list[Packed] = []  # the buffers as the device left them; empty if it died
    kernel: KernelCall | None = None
    opencv_call: str | None = None  # for the opencv target; shown and put in scripts, never run from a file
    kernel_file: KernelFile | None = None
    allow: list[str] = []


class Failure(Record, kw_only=True):
    kinds: list[str]  # every kind of fault seen, the gravest first
    cause: str  # failures with the same text read as one finding
    message: str  # the case and its first wrong pixel, or the compiler's log
    failed_cases: Count = 0
    failed_mask: str = ""  # hexadecimal; bit i is set if case i failed
    wrong_elements: Count = 0
    allow: list[str] = []  # allowances that would accept every wrong element
    shrunk: bool = False
    survived_alone: bool | None = None  # whether a failure in a batch recurred in a build of its own
    case: SavedCase | None = None  # kept for the first failures of each cause


class Result(Record, kw_only=True):
    id: str
    status: Status
    cases: Count
    op: str
    family: str
    type: str
    reason: str = ""  # why it is unsupported or not offloaded
    build: str = ""  # "alone" or "batch of N"
    digest: str = ""  # of the cases
    seconds: float = 0
    elements: Count = 0  # destination elements judged
    unchecked: Count = 0  # of those, how many the model accepts any number for
    worst_error: float  # from the ideal result: ULP for floats, steps for integers
    allowed_error: float = 0  # at the element with the worst error
    deviations: Count = 0  # NaNs that became an integer other than the recommended 0
    allowances: dict[str, Count] = {}  # elements that needed each of the target's allowances
    reference_allowances: dict[str, Count] = {}  # the same for CPU OpenCV
    conflict: str = ""  # CPU OpenCV disagreed with the model, with no allowance for it
    untested: list[str] = []
    failure: Failure | None = None


class Device(Record, kw_only=True):
    folder: str  # its folder in the report; unique within a run
    name: str
    kind: str  # gpu, cpu, accelerator or simulator
    vendor: str
    platform: str
    platform_version: str
    driver_version: str
    library: str
    library_sha256: str
    build_id: str  # changes with any library that the driver loads
    doubles: bool
    int64: bool
    denormals: bool
    round_to_nearest: bool
    inf_nan: bool
    fma: bool
    embedded: bool
    max_work_group: int
    max_allocation: int
    memory: int
    environment: dict[str, str] = {}  # variables that steer drivers
    note: str = ""  # such as that this is the fallback driver
    version: str = ""  # CL_DEVICE_VERSION

    @property
    def opencl_version(self) -> tuple[int, int]:
        """The version of OpenCL that the device claims, or (0, 0) if that is unknown."""
        match = re.match(r"OpenCL (\d{1,3})\.(\d{1,3})", self.version)
        return (int(match[1]), int(match[2])) if match else (0, 0)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.platform} {self.driver_version})"


class Run(Record, kw_only=True):
    """What was asked for. Shards of one run, and a run and its resumption, agree on all but the last two."""

    target: str
    profile: Profile
    seed: int
    examples: int
    ops: list[str] = []
    types: list[str] = []
    allow: list[str] = []
    sampled: bool = False  # the profile ran some types of each operation, not all
    memory_limit: int = 0  # in MiB; it sizes the largest images
    code: str  # digest of clconform and of the target's files
    versions: dict[str, str]
    build_options: list[str] = []
    shard: tuple[int, int] | None = None
    started: str


class GateChange(Record, kw_only=True):
    """Why the gate is red for one test."""

    id: str
    change: str
    detail: str = ""


class Report(Record, kw_only=True):
    format: Literal["clconform-report"]
    version: int
    complete: bool  # every test that this run (or shard) was to run has a result
    device: Device
    run: Run
    stopped: str = ""  # why it is not complete
    not_run: list[str] = []  # ids that were to run and did not
    elsewhere: list[str] = []  # ids left to other shards, or deselected in pytest
    allowance_reasons: dict[str, str] = {}  # for each allowance named in the results
    gate: list[GateChange] | None = None  # None if there was no baseline
    results: list[Result]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.status in FAILING]
