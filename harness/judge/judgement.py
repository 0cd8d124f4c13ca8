"""The verdict on one case, or the sum of many."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clconform.harness.oracles.differences import Differences
from clconform.reports.formats.records import Fault

DEATHS = frozenset((Fault.CRASH, Fault.TIMEOUT, Fault.BUILD_ERROR))  # OpenCV builds as it goes, and so can die of that
STRAY_WRITES = frozenset((Fault.OUTSIDE, Fault.SOURCE))
# An element may have needed an allowance, be acceptable under one that is not in force, show a symptom,
# or be wrong with some kind of fault.
Topic = Literal["allowed", "excusable", "symptom", "kind"]
_NO_DIFFERENCES = Differences()


class Element(NamedTuple):
    output: int
    row: int
    col: int
    channel: int


class Byte(NamedTuple):
    buffer: int
    offset: int  # negative, or past the end, if the kernel left the buffer


Place = Element | Byte | str  # where a fault shows, or what a driver said of it


@dataclass(slots=True)
class Judgement:
    faults: dict[Fault, Place] = field(default_factory=dict)  # the first of each kind
    elements: int = 0
    wrong: int = 0
    diagnosed: int = 0  # the wrong elements that were examined for symptoms
    unchecked: int = 0
    deviations: int = 0
    worst: tuple[float, float] = (0.0, 0.0)  # the error, and what was allowed there
    differences: Differences = _NO_DIFFERENCES  # from a user's reference
    notes: Counter[tuple[Topic, str]] | None = None  # elements, by what was noticed about them

    def note(self, topic: Topic, name: str, count: int) -> None:
        if count:
            self.notes = self.notes or Counter()
            self.notes[topic, name] += int(count)

    def noted(self, topic: Topic) -> dict[str, int]:
        return {name: count for (each, name), count in sorted((self.notes or {}).items()) if each == topic}

    @property
    def kinds(self) -> list[Fault]:
        """The gravest first."""
        return [kind for kind in Fault if kind in self.faults]

    def add(self, other: "Judgement") -> None:
        if other.faults:
            self.faults = other.faults | self.faults
        self.elements += other.elements
        self.wrong += other.wrong
        self.diagnosed += other.diagnosed
        self.unchecked += other.unchecked
        self.deviations += other.deviations
        self.worst = max(self.worst, other.worst)
        if other.differences.atol:
            self.differences |= other.differences
        if other.notes:
            self.notes = self.notes or Counter()
            self.notes.update(other.notes)
