"""A kernel, how to check it, and what the harness should make of it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from clconform.harness.api import Binding
from clconform.harness.plan.settings import DEFAULT_TIMEOUT


class Kind(Enum):
    CORRECT = "Correct kernels"
    EQUIVALENT = "Equivalent mutants"
    ADDRESS = "Offset or step"
    COORDINATE = "Wrong coordinates"
    STRAY_WRITE = "Stray writes"
    STRAY_READ = "Stray reads"
    TAIL = "Tails, middles, single sizes"
    REAL_SIZE = "Squares, tiles, video sizes"
    WORK_GROUP = "Work-group shapes"
    UNSET_MEMORY = "Unset local memory"
    RACE = "Races"
    NARROW_INDEX = "Narrow index arithmetic"
    OVERFLOW = "Overflow before saturation"
    ACCUMULATOR = "Accumulator overflow"
    TIE = "Ties between extremes"
    ROUNDING = "Rounding, lost precision"
    RARE_VALUE = "One rare value"
    SPECIAL_VALUE = "Special values"
    MASK = "Masks"
    BUILD = "Build failures"
    FALLBACK = "Silently doing nothing"
    DEATH = "Crashes and hangs"
    MUTANT = "Mechanical mutants"


HARMLESS = (Kind.CORRECT, Kind.EQUIVALENT)
# These depend on values alone, so one pixel is enough to show them.
VALUE_FAULTS = (Kind.OVERFLOW, Kind.ROUNDING, Kind.RARE_VALUE, Kind.SPECIAL_VALUE)


@dataclass(frozen=True)
class Specimen:
    name: str
    kind: Kind
    source: str
    op: str
    type: str
    align: str = "pixel"
    in_place: bool = False
    timeout: float = DEFAULT_TIMEOUT
    bind: Callable[[str], Binding] | None = None  # for a kernel outside the standard convention
