"""A report: one device's results. docs/reports.md describes the files."""

import re
from enum import StrEnum
from typing import Annotated, Literal, get_args

from msgspec import Meta

from clconform.reports.formats.pattern import ErrorPattern
from clconform.reports.formats.saved_case import Count, Record, SavedCase

REPORT_VERSION = 2
PROBE_PREFIX = "cl_"  # of the operations and the families that each test built-ins of OpenCL C

Status = Literal["pass", "fail", "flaky", "crash", "timeout", "build-error", "unsupported", "not-offloaded"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILING: tuple[Status, ...] = ("fail", "flaky", "crash", "timeout", "build-error")
Profile = Literal["quick", "standard", "qualify"]
# An error counts steps from one value of this kind to the next. It is empty if destinations of two kinds share it.
# Where the specification allows an absolute error, it is counted in multiples of that bound.
ErrorUnit = Literal["", "integer", "half", "float", "double", "bound"]

Mask = Annotated[str, Meta(pattern="^[0-9a-f]+$")]  # in hexadecimal; bit i stands for case i


class Fault(StrEnum):
    """The kinds of fault, the gravest first."""

    CRASH = "crash"
    TIMEOUT = "timeout"
    BUILD_ERROR = "build-error"
    REFUSED = "refused the case"  # by CPU OpenCV
    OUTSIDE = "wrote outside the ROI"
    INVALID_ACCESS = "invalid access"
    DATA_RACE = "data race"
    UNSET_MEMORY = "unset memory"
    SOURCE = "changed a source"
    MASKED_OFF = "wrote a masked-off pixel"
    WRONG_SHAPE = "wrong type or size"  # of an image that OpenCV made itself
    NEVER_WRITTEN = "never written"
    WRONG_VALUE = "wrong value"


class CaseGroup(Record, kw_only=True):
    """How a test fared on its fixed cases, or on its drawn ones. The gate compares these."""

    digest: str  # of the cases, whether or not they ran
    cases: Count = 0  # all but those that the target declined
    declined: Count = 0  # such as those that OpenCV ran on the CPU
    not_run: Mask = "0"  # too large, or left after many crashes or hangs
    failing: dict[str, Mask] = {}  # by kind of fault
    wrong: Count = 0  # elements
    error: float = 0  # the worst


# How a built-in fails. Values may be wrong in general, only at a prescribed edge, only beside other values in
# neighbouring lanes, or only by being flushed. With "batch" it is right by itself, and the kernel round it is wrong.
Way = Literal["value", "edge", "neighbours", "denormals", "access", "death", "build", "batch"]


class Culprit(Record, kw_only=True):
    """The built-in, or the expression of several, that was shown to cause a failure."""

    op: str  # of its probes, such as cl_cos
    name: str  # as a title shows it
    type: str
    form: str = ""  # such as the address space
    needs: list[str] = []  # what the failing call used, if the built-in can be broken in several separate ways
    way: Way
    symptom: str
    error: float = 0  # if it is too inexact; a title gives the symptom of the largest
    marks: list[str] = []  # wrong results, by which the same fault is known in a related built-in


class Failure(Record, kw_only=True):
    kinds: list[str]  # every kind of fault seen, the gravest first
    cause: str  # failures with the same text read as one finding
    message: str  # the case and its first wrong pixel, or the compiler's log
    culprit: Culprit | None = None
    failed_cases: Count = 0
    wrong_elements: Count = 0
    allow: list[str] = []  # allowances that would accept every wrong element
    least_tolerance: dict[str, float] = {}  # atol, rtol or ulps: each alone would pass the cases that ran
    shrunk: bool = False
    survived_alone: bool | None = None  # whether a failure in a batch recurred in a build of its own
    case: SavedCase | None = None  # kept for the first failures of each cause
    fault_at: tuple[int, int] | None = None  # the buffer of `case`, and the offset in it, that the message names
    pattern: ErrorPattern | None = None  # of the same fault in a larger case, if `case` was shrunk


class SearchFaults(Record, kw_only=True):
    """What --fuzz found in a test that its usual cases do not show. The result then holds one of those failures."""

    faults: list[str]  # each is a kind, and what a case needs in order to show it
    usual_status: Status
    usual_kinds: list[str] = []


class Result(Record, kw_only=True):
    id: str
    status: Status
    cases: Count
    op: str
    family: str
    type: str
    reason: str = ""  # why it is unsupported or not offloaded
    build: str = ""  # "alone" or "batch of N"
    file: str = ""  # the user's pytest module that holds the test, from the project's root
    cases_not_run: Count = 0  # `untested` says why
    digest: str = ""  # of all its cases
    # These are kept only for a test that failed, or of which the target declined some cases.
    fixed: CaseGroup | None = None
    drawn: CaseGroup | None = None
    seconds: float = 0
    elements: Count = 0  # destination elements judged
    unchecked: Count = 0  # of those, how many the model accepts any number for
    worst_error: float  # from the ideal result: ULP for floats, steps for integers
    allowed_error: float = 0  # at the element with the worst error
    error_unit: ErrorUnit = ""  # kept only for a test that failed, or that has an error
    no_bound: bool = False  # the specification sets none, so the error is only measured
    deviations: Count = 0  # NaNs that became an integer other than the recommended 0
    allowances: dict[str, Count] = {}  # elements that needed each of the target's allowances
    reference_allowances: dict[str, Count] = {}  # the same for CPU OpenCV
    conflict: str = ""  # CPU OpenCV disagreed with the model, with no allowance for it
    comparison: str = ""  # with a user's reference or with none: what values were compared with, and how
    no_reference: bool = False  # nothing said which values are right
    notes: list[str] = []  # what was seen that is no failure, such as a difference that rounding can explain
    untested: list[str] = []
    failure: Failure | None = None
    search: SearchFaults | None = None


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
    fuzz: float = 0  # seconds
    ops: list[str] = []
    types: list[str] = []
    allow: list[str] = []
    sampled: bool = False  # the profile ran some types of each operation, not all
    memory_limit: int = 0  # in MiB; it sizes the largest images
    full_strength: bool = False  # no option gave its tests fewer or smaller cases than the profile does
    # Under pytest, the files and the folders (which end in /) that it was given, and patterns for those it ignored.
    paths: list[str] | None = None
    ignored: list[str] = []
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


class Search(Record, kw_only=True):
    """The cases that --fuzz ran on a device, and how they spread. A result's own count leaves them out."""

    cases: Count = 0
    seconds: float = 0  # summed over the workers
    operations: dict[str, Count] = {}
    types: dict[str, Count] = {}
    sizes: dict[str, Count] = {}  # by the longer side
    alignments: dict[str, Count] = {}  # by the largest power of two, up to 16, that divides the destination's offset
    work_groups: dict[str, Count] = {}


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
    search: Search | None = None
    results: list[Result]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.status in FAILING]
