"""The rows for barriers, fences, asynchronous copies and the work-item functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clconform.reference.builtins.rows import Builtin
from clconform.reference.depths import Array

_FAMILY = "cl_sync"
_COPIES = "Async Copies From Global to Local Memory, Local to Global Memory, and Prefetch"

BARRIER = Builtin(
    name="barrier",
    family=_FAMILY,
    section="Synchronization Functions",
    rule="each work item goes on as written, and sees what its group wrote before",
)
FENCES = [
    Builtin(
        name=name,
        family=_FAMILY,
        section="Explicit Memory Fence Functions",
        rule="a work item's accesses keep their order, and it waits for no other",
    )
    for name in ("mem_fence", "read_mem_fence", "write_mem_fence")
]
COPY, STRIDED_COPY, WAIT, PREFETCH = (
    Builtin(name=name, family=_FAMILY, section=_COPIES, rule=rule)
    for name, rule in (
        ("async_work_group_copy", "it copies just the elements that it is given"),
        ("async_work_group_strided_copy", "it copies just the elements that lie a stride apart in global memory"),
        ("wait_group_events", "every copy in its list is complete when it returns"),
        ("prefetch", "it changes no result"),
    )
)


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkItemFunction(Builtin):
    family: str = _FAMILY
    section: str = "Work-Item Functions"
    value: Callable[[Array, int], Array | int]  # in dimension 0, for all the global ids and the size of a group
    beyond: int | None  # in a dimension that the launch does not have; None if the function takes no dimension

    def values(self, items: int, group_size: int, dimensions: Array) -> Array:
        """A row for each work item of a launch in one dimension."""
        first = np.broadcast_to(self.value(np.arange(items), group_size), items)[:, None]
        return np.where(dimensions == 0, first, first if self.beyond is None else self.beyond)


def _work_item(name: str, what: str, value: Callable[[Array, int], Array | int], beyond: int) -> WorkItemFunction:
    rule = f"it gives {what}, and {beyond} beyond the launch's dimensions"
    return WorkItemFunction(name=name, rule=rule, value=value, beyond=beyond)


WORK_ITEM_FUNCTIONS = [
    WorkItemFunction(name="get_work_dim", rule="it gives the number of dimensions", value=lambda *_: 1, beyond=None),
    _work_item("get_global_size", "the number of work items", lambda ids, size: len(ids), 1),
    _work_item("get_global_id", "the work item's number", lambda ids, size: ids, 0),
    _work_item("get_local_size", "the size of a work-group", lambda ids, size: size, 1),
    _work_item("get_local_id", "the work item's number in its group", lambda ids, size: ids % size, 0),
    _work_item("get_num_groups", "the number of work-groups", lambda ids, size: len(ids) // size, 1),
    _work_item("get_group_id", "the work-group's number", lambda ids, size: ids // size, 0),
    _work_item("get_global_offset", "the launch's offset", lambda ids, size: 0, 0),
]
