"""What a probe is: one small kernel that calls one built-in, with its inputs and their right results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import PackedArgument
from clconform.reference.builtins.answers import Answer, Claims
from clconform.reference.builtins.rows import Aspect, Builtin
from clconform.reference.depths import Array

GROUP_SIZE = 64  # drivers vectorise across work items, which small work-groups would not show


class ProbeKernel(NamedTuple):
    """With its pragmas and its first two lines, it has at most 15 lines."""

    parameters: tuple[str, ...]  # as in "global const float4 *x"
    lines: tuple[str, ...]  # in which `i` is the work item's number
    extensions: tuple[str, ...] = ()  # to enable; a device that lacks one cannot run the probe
    options: tuple[str, ...] = ()  # as the probe has them
    # Whether it can be a function that a shared kernel calls. One with a barrier, an image or a value cannot.
    shares_entry: bool = True
    # A driver may turn a scalar call into a vector one across work items, but only if the whole batch is inlined.
    inlined: bool = False


@dataclass(frozen=True)
class ProbeBuffer:
    name: str
    values: Array  # before the launch, in rows
    answer: Answer | None = None  # for the rows' first `lanes` elements; None if the buffer must not change
    lanes: int | None = None  # if the rest of each row is padding
    per_item: bool = True  # work item i uses row i alone

    @classmethod
    def result(cls, name: str, answer: Answer, dtype: np.dtype[np.generic], lanes: int = 1) -> "ProbeBuffer":
        """It starts full of values that the answer rejects."""
        return replace(cls.of(name, answer.rejected.view(dtype), lanes), answer=answer)

    @classmethod
    def of(cls, name: str, values: Array, lanes: int = 1) -> "ProbeBuffer":
        """A vector for each work item. Three lanes take the room of four."""
        rows = values.reshape(-1, lanes)
        return cls(name, np.hstack([rows, rows[:, :1]]), lanes=3) if lanes == 3 else cls(name, rows)

    def used(self, contents: Array) -> Array:
        """The elements that count, in rows, of what the buffer holds."""
        return contents.view(self.values.dtype).reshape(self.values.shape)[:, : self.lanes]

    def of_items(self, items: Array) -> "ProbeBuffer":
        if not self.per_item:
            return self
        answer = self.answer and self.answer.changed(lambda array: array.reshape(len(self.values), -1)[items])
        return replace(self, values=self.values[items], answer=answer)


@dataclass(frozen=True)
class ProbeCase:
    """One launch."""

    buffers: Sequence[ProbeBuffer]
    items: int
    arguments: Sequence[PackedArgument] | None = None  # if they are not just the buffers
    group_size: int = GROUP_SIZE  # at most; it divides the number of items
    independent: bool = True  # any of its work items can run without the others
    drawn: bool = False  # it depends on the seed
    about: str = ""  # what else a reader needs to know of it, such as the sampler
    aspect: Aspect | None = None  # if the built-in has several; a probe gives the cases of the plainest first
    lane_aspects: Mapping[int, Aspect] = field(default_factory=dict)  # for lanes of the result that show another
    # Makes a smaller case that may show one wrong element too, where leaving out work items is not enough.
    reduced: Callable[["Place"], "ProbeCase"] | None = None

    def of_items(self, items: Array) -> "ProbeCase":
        buffers = [buffer.of_items(items) for buffer in self.buffers]
        return replace(self, buffers=buffers, items=len(items), group_size=min(self.group_size, len(items)))


class Setting(NamedTuple):
    """What a probe's cases depend on."""

    claims: Claims
    seed: int
    few: bool = False  # a simulator is too slow for tens of thousands of values
    dense: bool = False
    group_size: int = GROUP_SIZE  # the most that the device allows for this kernel, up to 256; a power of two


class Place(NamedTuple):
    """One element of a case."""

    buffer: int
    row: int
    lane: int


class Probe(ABC):
    # Planning needs these three for thousands of probes, so they are known without making the kernel.
    shares_entry = True
    inlined = False
    options: tuple[str, ...] = ()
    by_lane = False  # each lane of a result has operands of its own, which a title can show

    def __init__(self, builtin: Builtin, type: str, form: str = "", in_quick: bool = True) -> None:
        self.builtin, self.type, self.form, self.in_quick = builtin, type, form, in_quick
        self.id = "-".join(filter(None, (builtin.op, type, form)))

    @abstractmethod
    def kernel(self) -> ProbeKernel: ...

    @abstractmethod
    def cases(self, setting: Setting) -> Iterator[ProbeCase]: ...

    def lacking(self, found: Found) -> str:
        """Why the device cannot run it, beyond the extensions and the types that its kernel names."""
        return ""

    def stand_in(self, found: Found) -> str:
        """Text that, put before a program, has it do without the built-in on this type. Functions need none, since
        their calls can be traced."""
        return ""

    def without_neighbours(self, case: ProbeCase, wrong: Place, setting: Setting) -> ProbeCase | None:
        """One work item, with the wrong lane's operands in every lane, if its lanes do not depend on each other."""
        return None


class ProbeSet(NamedTuple):
    """The probes of one built-in. They are made only if it is selected."""

    builtin: Builtin
    make: Callable[[], Iterable[Probe]]
