"""What a binding's two functions return: a program to build, and the launches that run a case."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Literal

import numpy as np
import numpy.typing as npt

from clconform.harness.cases.case import Buffer, Case, Image
from clconform.harness.devices.protocol import ImageObject, Local, Sampler, Table
from clconform.harness.sources.reading import read_program
from clconform.reference.depths import Array


@dataclass(frozen=True)
class Program:
    """OpenCL C to build. `entry` may be left out if it has one kernel."""

    source: str
    options: Sequence[str] = ()
    entry: str | None = None
    needs_doubles: bool = False  # beyond what the images' depths imply
    needs_int64: bool = False

    def __post_init__(self) -> None:
        options = (self.options,) if isinstance(self.options, str) else tuple(self.options)
        if not all(isinstance(each, str) for each in (self.source, *options)):
            raise TypeError("a Program's source and each of its options must be text; for a file, use from_file")
        object.__setattr__(self, "options", options)

    @classmethod
    def from_file(cls, path: str | Path, options: Sequence[str] = (), entry: str | None = None) -> "Program":
        """Headers beside the file, or in an `-I` option's folder, become part of the source."""
        return cls(*read_program(Path(path), options), entry)


class _Slot(Enum):
    SLOT = "the variant's position in its batch"


SLOT = _Slot.SLOT
# An Image stands for its image object, or for its buffer and then its step and offset if it has them.
# A Python int is an OpenCL int.
Argument = Image | Buffer | int | np.generic | Array | Table | Local | ImageObject | Sampler | _Slot | None


@dataclass(frozen=True)
class Launch:
    """One kernel launch. The global size is rounded up to whole work-groups.

    By default the work-group shape varies from case to case, unless the kernel requires one. With
    `local_size="exact"` the global size is left as it is, for a kernel that checks no bounds. So it is with
    `local_size=None`, where the driver picks the shape, which some drivers compile anew for each size.
    """

    arguments: Sequence[Argument]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | Literal["auto", "exact"] | None = "auto"
    entry: str | None = None  # the program's entry unless given


def standard_arguments(case: Case) -> list[Argument]:
    """Each image's buffer, step and offset, then the size of the destination, or of a reduction's source."""
    covered = case.images[case.variant.covered]
    return [*case.images, covered.rows, covered.cols]


def vector(values: float | Sequence[float], dtype: npt.DTypeLike, lanes: int | None = None) -> Array:
    """A by-value OpenCL vector, padded with zeros. Three lanes take the room of four."""
    given = np.atleast_1d(values)
    lanes = lanes or len(given)
    packed = np.zeros(4 if lanes == 3 else lanes, dtype)
    packed[: min(len(given), lanes)] = given[:lanes]
    return packed
