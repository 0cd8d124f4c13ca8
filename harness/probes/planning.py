"""Decides which probes run, and which share a program."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from itertools import chain

from clconform.harness.probes.probe import Probe, ProbeSet
from clconform.reports.formats.records import PROBE_PREFIX
from clconform.reports.gate.scope import matches_op, matches_type

BATCH_SIZE = 128
_OWN_ENTRIES = 16  # in one program; each takes a compiler far longer than a function does


@dataclass(eq=False)
class ProbeTest:
    __test__ = False  # not a class for pytest to collect

    probe: Probe
    unit: str  # tests with the same unit go to the same worker and shard
    batch: Sequence[Probe] = field(default=(), repr=False)  # those that it shares a program with, itself included

    @property
    def id(self) -> str:
        return self.probe.id

    @property
    def family(self) -> str:
        return self.probe.builtin.family


@cache
def probe_sets() -> dict[str, ProbeSet]:
    """By operation. They are written against this package, so they register themselves as the built-in kernels do."""
    [registered] = entry_points(group="clconform.targets", name="probes")
    return {each.builtin.op: each for each in registered.load()}


def may_name_probes(ops: Iterable[str]) -> bool:
    """If not, their table need not even be loaded."""
    return any(op.startswith(PROBE_PREFIX) or not op.replace("_", "").isalnum() for op in ops)


def probes_of(ops: Sequence[str]) -> list[Probe]:
    """With no names, every probe."""
    if ops and not may_name_probes(ops):
        return []
    return [probe for op, each in probe_sets().items() if not ops or matches_op(op, ops) for probe in each.make()]


def probe_labels(ops: Sequence[str]) -> dict[str, list[str]]:
    """Every operation, if any may be meant, with the types of those that are selected."""
    labels: dict[str, list[str]] = {op: [] for op in probe_sets()} if may_name_probes(ops) else {}
    for probe in probes_of(ops):
        labels.setdefault(probe.builtin.op, []).append(probe.type)
    return labels


def plan_probes(ops: Sequence[str], types: Sequence[str], sampled: bool) -> list[ProbeTest]:
    groups: dict[object, list[Probe]] = {}
    for probe in probes_of(ops):
        if (probe.in_quick or not sampled) and (not types or matches_type(probe.type, types)):
            groups.setdefault((probe.shares_entry, probe.inlined, probe.options), []).append(probe)
    tests = []
    for group in groups.values():
        parts = _by_kernel(group)
        count = -(-len(parts) // (BATCH_SIZE if group[0].shares_entry else _OWN_ENTRIES))
        for index in range(count):
            batch = list(chain(*parts[index * len(parts) // count : (index + 1) * len(parts) // count]))
            tests += [ProbeTest(probe, batch[0].id, batch) for probe in batch]
    return tests


def _by_kernel(probes: Sequence[Probe]) -> list[list[Probe]]:
    """Equal kernels are built once. That is worth looking for only among those with their own entries."""
    found: dict[object, list[Probe]] = {}
    for probe in probes:
        found.setdefault(probe if probe.shares_entry else probe.kernel(), []).append(probe)
    return list(found.values())
