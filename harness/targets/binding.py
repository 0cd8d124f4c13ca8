"""How a kernel is tied to an operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from clconform.harness.cases.case import Buffer, Case, Image, Limits, Variant
from clconform.harness.devices.protocol import Kernel, Local, Table
from clconform.harness.engine.selection import find_operation, unknown
from clconform.harness.targets.sources import read_source
from clconform.reference.operation import Operation
from clconform.reference.pixels import Array, Signature
from clconform.reports.scope import canonical_type, matches_type


@dataclass(frozen=True)
class Program:
    """OpenCL C to build. `entry` may be left out if it has one kernel."""

    source: str
    options: Sequence[str] = ()
    entry: str | None = None
    needs_doubles: bool = False  # beyond what the images' depths imply
    needs_int64: bool = False

    @classmethod
    def from_file(cls, path: str | Path, options: Sequence[str] = (), entry: str | None = None) -> "Program":
        """Headers beside the file, or in an `-I` option's folder, become part of the source."""
        folders = [Path(option[2:].strip()) for option in options if option.startswith("-I")]
        others = [option for option in options if not option.startswith("-I")]
        return cls(read_source(Path(path), folders), others, entry)


class _Slot(Enum):
    SLOT = "the variant's position in its batch"


SLOT = _Slot.SLOT
# An Image stands for three arguments: its buffer, step and offset. A Python int is an OpenCL int.
Argument = Image | Buffer | int | np.generic | Array | Table | Local | _Slot | None


@dataclass(frozen=True)
class Launch:
    """One kernel launch. The global size is rounded up to whole work-groups.

    By default the harness picks a work-group shape that the device allows. With `local_size=None` the driver
    picks, and the global size is left as it is.
    """

    arguments: Sequence[Argument]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | Literal["auto"] | None = "auto"
    entry: str | None = None  # the program's entry unless given


@dataclass(frozen=True, eq=False)
class Subject:
    """Code under test for one operation, and the inputs that it claims to handle."""

    op: Operation | str
    types: Iterable[str] | None = field(default=None, kw_only=True)  # default: all that the operation has
    align: Literal["channel", "pixel", "matrix"] = field(default="pixel", kw_only=True)
    in_place: bool | Literal["only"] = field(default=False, kw_only=True)
    long_steps: bool = field(default=False, kw_only=True)
    allow: Sequence[str] = field(default=(), kw_only=True)
    name: str = field(default="", kw_only=True)  # ends the test ids; tells two kernels for one operation apart

    def __post_init__(self) -> None:
        if self.types is not None:
            listed = [self.types] if isinstance(self.types, str) else self.types
            object.__setattr__(self, "types", tuple(map(canonical_type, listed)))

    @property
    def operation(self) -> Operation:
        return find_operation(self.op) if isinstance(self.op, str) else self.op

    def signatures(self) -> list[Signature]:
        offered = self.operation.signatures
        if self.types is None:
            return list(offered)
        for wanted in self.types:
            if not any(matches_type(signature.label, [wanted]) for signature in offered):
                raise unknown(f"type of {self.operation.name}", wanted, [signature.label for signature in offered])
        return [signature for signature in offered if matches_type(signature.label, self.types)]

    def limits(self, variant: Variant) -> Limits:
        in_place: Any = {False: "never", True: "also", "only": "only"}[self.in_place]
        return Limits(self.align, in_place, self.long_steps)


# Runs a helper kernel of one work item, appended to the program, and returns the 1024 bytes that it wrote.
Inspect = Callable[[str], bytes]


@dataclass(frozen=True, eq=False)
class Binding(Subject):
    """A kernel: `program` says what to build for a variant, and `launch` how to run a case."""

    program: Callable[[Variant], Program]
    launch: Callable[[Case], Launch | Sequence[Launch]]
    # The NumPy type in which the kernel takes each parameter. Cases then hold only values that fit.
    param_types: Mapping[str, npt.DTypeLike] | Callable[[Variant], Mapping[str, npt.DTypeLike]] = field(
        default_factory=dict, kw_only=True
    )
    # The code paths that a variant can be compiled with. The first is the plain one.
    paths: Callable[[Variant], Sequence[str]] | None = field(default=None, kw_only=True)
    # Builds many variants as one program. Launches then pass SLOT, and SLOT = -1 must do nothing.
    batch: Callable[[Sequence[Variant]], Program] | None = field(default=None, kw_only=True)
    # The OpenCL C built-ins that a variant computes with. It is then held to their rules; see `Maths.calls`.
    calls: Callable[[Variant], Iterable[str]] | None = field(default=None, kw_only=True)

    def limits(self, variant: Variant) -> Limits:
        base = super().limits(variant)
        given = self.param_types(variant) if callable(self.param_types) else self.param_types
        types = {name: np.dtype(dtype) for name, dtype in given.items()}
        return Limits(base.align, base.in_place, base.long_steps, types)

    def fitted(self, variant: Variant, entry: str, kernel: Kernel, inspect: Inspect) -> tuple["Binding", Limits]:
        """The binding to use once the kernel is built and its parameters are known."""
        return self, self.limits(variant)


@dataclass(frozen=True, eq=False)
class OpenCVKernel(Subject):
    """One of OpenCV's own kernels. A case counts only if a kernel whose name matches was launched."""

    kernel_names: str


def standard_arguments(case: Case) -> list[Argument]:
    """Each image's buffer, step and offset, then the destination's rows and columns."""
    return [*case.images, case.dst.rows, case.dst.cols]


def vector(values: float | Sequence[float], dtype: npt.DTypeLike, lanes: int | None = None) -> Array:
    """A by-value OpenCL vector, padded with zeros. Three lanes take the room of four."""
    given = np.atleast_1d(values)
    lanes = lanes or len(given)
    packed = np.zeros(4 if lanes == 3 else lanes, dtype)
    packed[: min(len(given), lanes)] = given[:lanes]
    return packed
