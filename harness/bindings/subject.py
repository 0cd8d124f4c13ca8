"""A subject is the code under test. Once it is prepared for a device, a runner runs cases on it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from os import PathLike
from typing import Literal, Protocol, get_args

import numpy as np

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.cases.case import Case
from clconform.harness.cases.limits import Align, Limits
from clconform.harness.cases.picture_files import Picture, load_picture
from clconform.harness.cases.variant import Variant, variants_of
from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.output import Output
from clconform.harness.devices.process import Process
from clconform.harness.oracles.expectation import Oracle
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.oracles.tolerance import Tolerance
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.depths import Array
from clconform.reference.operands import Size
from clconform.reference.operation import Maths, Operation
from clconform.reference.params import Choice
from clconform.reports.errors import CannotRun, unknown
from clconform.reports.formats.saved_case import MAX_BUFFER_BYTES
from clconform.reports.gate.scope import canonical_type, matches_type


class Unsupported(Exception):
    """The device or target lacks something. Its text is the reason."""


class _NoReference(Enum):
    NO_REFERENCE = "only what needs no reference is checked"


NO_REFERENCE = _NoReference.NO_REFERENCE


class Runner(Protocol):
    limits: Limits

    @property
    def process(self) -> Process: ...

    @property
    def build(self) -> str:
        """How its code was built, in words."""
        ...

    @property
    def batched(self) -> bool:
        """Whether it shares a program with other variants."""
        ...

    def run(self, cases: Sequence[Case], timeout: float) -> list[Output]:
        """Starts the process and builds the program if need be. Raises Died and TooLarge."""
        ...

    def invocation(self, case: Case) -> Invocation | None:
        """What the driver is given for a case, if that is in our hands."""
        ...


def find_operation(name: str) -> Operation:
    if name.lower() not in CATALOGUE:
        raise unknown("operation", name, CATALOGUE)
    return CATALOGUE[name.lower()]


def require_one_of(what: str, given: object, choices: Sequence[object]) -> None:
    if given not in choices:
        raise CannotRun(f"{what} must be one of {', '.join(map(repr, choices))}, not {given!r}")


def _listed(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@dataclass(frozen=True, eq=False)
class Subject:
    """Code under test for one operation, and the inputs that it claims to handle."""

    op: Operation | str
    types: Iterable[str] | None = field(default=None, kw_only=True)  # default: all the usual ones
    # For a kernel that has only one option of a compile-time choice, such as {"border": "replicate"}.
    choices: Mapping[str, str | float] = field(default_factory=dict, kw_only=True)
    optional_types: bool = field(default=False, kw_only=True)  # the default takes in those too, such as 16F
    align: Align = field(default="pixel", kw_only=True)
    in_place: bool | Literal["only"] = field(default=False, kw_only=True)
    long_steps: bool = field(default=False, kw_only=True)
    size_multiple: Size = field(default=(1, 1), kw_only=True)  # of a case's rows and columns
    least_size: Size = field(default=(1, 1), kw_only=True)
    # The user's own inputs, which are tried as well: files or arrays, and rows and columns.
    pictures: Sequence[str | PathLike[str] | Array | Picture] = field(default=(), kw_only=True)
    sizes: Sequence[Size] = field(default=(), kw_only=True)
    allow: Sequence[str] = field(default=(), kw_only=True)
    name: str = field(default="", kw_only=True)  # ends the test ids; tells two kernels for one operation apart
    # What says which values are right, in place of the operation's model: a plain function, a kernel, or nothing.
    against: "Callable[..., object] | Subject | _NoReference | None" = field(default=None, kw_only=True)
    against_device: str | None = field(default=None, kw_only=True)  # for a kernel; named as --device names one
    tolerance: Tolerance | None = field(default=None, kw_only=True)  # default: exact integers, and floats by type

    def __post_init__(self) -> None:
        if not isinstance(self.op, Operation | str):
            raise CannotRun(f"`op` must be an Operation or the name of one, not {self.op!r}")
        require_one_of("`align`", self.align, get_args(Align))
        require_one_of("`in_place`", self.in_place, (False, True, "only"))
        require_one_of("`long_steps`", self.long_steps, (False, True))
        object.__setattr__(self, "allow", _listed(self.allow))
        if self.types is not None:
            object.__setattr__(self, "types", tuple(map(canonical_type, _listed(self.types))))
            if not self.types:
                raise CannotRun("`types` is empty, so nothing would be tested")
        self._check_reference()
        self._check_choices()
        for name, size in (("size_multiple", self.size_multiple), ("least_size", self.least_size)):
            if np.shape(size) != (2,) or not all(isinstance(each, int) and 1 <= each <= 4096 for each in size):
                raise CannotRun(f"`{name}` must be (rows, columns), each from 1 to 4096, not {size!r}")
        given = [self.pictures] if isinstance(self.pictures, str | PathLike | np.ndarray) else self.pictures
        object.__setattr__(
            self, "pictures", [each if isinstance(each, Picture) else load_picture(each) for each in given]
        )
        object.__setattr__(self, "sizes", [self._checked_size(size) for size in self.sizes])

    def _checked_size(self, size: Size) -> Size:
        if np.shape(size) != (2,) or not all(isinstance(each, int | np.integer) for each in size):
            raise CannotRun(f"each of `sizes` must be (rows, columns), not {size!r}")
        rows, cols = map(int, size)
        if min(rows, cols) < 1 or rows * cols > MAX_BUFFER_BYTES:
            raise CannotRun(f"the size {cols}x{rows} is impossible: an image has from 1 to {MAX_BUFFER_BYTES:,} pixels")
        nearest = Limits(size_multiple=self.size_multiple, least_size=self.least_size).size_from(rows, cols)
        if nearest != (rows, cols):
            raise CannotRun(f"the kernel cannot take the size {cols}x{rows}. The next is {nearest[1]}x{nearest[0]}")
        return rows, cols

    def _check_choices(self) -> None:
        if not isinstance(self.choices, Mapping):
            raise CannotRun(f"`choices` must map the name of each choice to one option, not {self.choices!r:.200}")
        for name, option in self.choices.items():
            known = {
                each.name: each for each in self.operation.params if isinstance(each, Choice) and each.compile_time
            }
            if name not in known:
                raise unknown(f"compile-time choice of {self.operation.name}", name, known)
            require_one_of(f"the choice `{name}`", option, known[name].options)

    def _check_reference(self) -> None:
        against = self.against
        if not (against is None or against is NO_REFERENCE or isinstance(against, Subject) or callable(against)):
            raise CannotRun(f"`against` must be a function, a Binding or NO_REFERENCE, not {against!r:.200}")
        if against is None and isinstance(self.op, Operation) and self.op.model is None:
            object.__setattr__(self, "against", NO_REFERENCE)
        if isinstance(against, Subject) and against.operation is not self.operation:
            raise CannotRun("a reference kernel must be bound to the same operation as the kernel that it judges")
        if self.against_device is not None and not isinstance(against, Subject):
            raise CannotRun("only a reference that is a kernel can run on another device")
        if not isinstance(self.tolerance, Tolerance | None):
            raise CannotRun(f"`tolerance` must be a Tolerance, not {self.tolerance!r:.200}")
        if self.tolerance and self.against is None:
            raise CannotRun("a tolerance is for a reference of your own: an operation's model derives its own bounds")

    @property
    def operation(self) -> Operation:
        return find_operation(self.op) if isinstance(self.op, str) else self.op

    def variants(self, asked: Iterable[str] = ()) -> list[Variant]:
        """All that it supports, on the plain code path. An optional type must be named, in `types` or `asked`."""
        operation, labels = self.operation, [signature.label for signature in self.operation.signatures]
        for wanted in self.types or ():
            if not any(matches_type(label, [wanted]) for label in labels):
                raise unknown(f"type of {operation.name}", wanted, labels)
        chosen = [each for each in operation.signatures if self.types is None or matches_type(each.label, self.types)]
        if not self.optional_types:
            usual = [each.label for each in operation.signatures if not each.optional]
            named = [name for name in (*asked, *(self.types or ())) if not any(matches_type(x, [name]) for x in usual)]
            chosen = [each for each in chosen if not each.optional or matches_type(each.label, named)]
        variants = [variant for signature in chosen for variant in variants_of(operation, signature)]
        return [variant for variant in variants if self.choices.items() <= variant.choices.items()]

    def paths_of(self, variant: Variant) -> Sequence[str]:
        """The code paths that a variant can be compiled with. The first is the plain one."""
        return [""]

    def on_path(self, variant: Variant, path: str) -> Variant:
        if path == variant.path:
            return variant
        return Variant(variant.operation, variant.signature, path, variant.fixed, variant.scratch)

    def batch_part(self, variant: Variant) -> object:
        """Variants share a program only if this is the same for them too."""
        return None

    @property
    def batch_key(self) -> object:
        """Subjects with the same key, other than None, can share a program."""
        return None

    def limits(self, variant: Variant) -> Limits:
        in_place: Literal["never", "also", "only"] = "only" if self.in_place == "only" else "also"
        limits = Limits(
            self.align,
            in_place if self.in_place else "never",
            self.long_steps,
            size_multiple=self.size_multiple,
            least_size=self.least_size,
            pictures=[each for each in self.pictures if isinstance(each, Picture)],
            sizes=self.sizes,
        )
        if self.in_place == "only" and not variant.aliases:
            raise CannotRun(f"{variant.id} cannot run in place: no destination has the type and size of a source")
        return limits

    def oracle(self, session: DeviceSession, variant: Variant) -> Oracle:
        """Who says what is right, unless `against` does."""
        return ModelOracle(Maths.of(variant.signature, session.traits))

    def prepare(self, session: DeviceSession, variant: Variant, batch: "Sequence[Member]" = ()) -> Runner:
        """Raises Unsupported, BuildFailed, or Died if the compiler does."""
        raise NotImplementedError


Member = tuple[Subject, Variant]  # of a batch
