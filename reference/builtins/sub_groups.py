"""The rows for the functions of cl_khr_subgroups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clconform.reference.accuracy.accepted import limits
from clconform.reference.builtins.rows import Builtin
from clconform.reference.depths import Array

_FAMILY, _SECTION = "cl_subgroups", "Sub-Group Functions"
_ELEMENTS = ("int", "uint", "long", "ulong", "float", "double", "half")
_COMBINERS: dict[str, np.ufunc] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "all": np.logical_and,
    "any": np.logical_or,
}
Kind = Literal["reduce", "scan_inclusive", "scan_exclusive", "broadcast", "barrier"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Collective(Builtin):
    """A function that all work items of a sub-group call together."""

    family: str = _FAMILY
    section: str = _SECTION
    kind: Kind
    combiner: str = ""
    elements: Sequence[str] = _ELEMENTS

    def results(self, x: Array) -> Array:
        """Each row has the operands of one sub-group, by local id, and may go on past the sub-group's end.

        A scan's result is in the work item's own column, and a reduction's in that of the sub-group's last item.
        The other functions only pass operands on.
        """
        if not self.combiner:
            return x
        inclusive: Array = _COMBINERS[self.combiner].accumulate(x, axis=1).astype(x.dtype)
        if self.kind != "scan_exclusive":
            return inclusive
        lowest, highest = limits(x.dtype)
        identity = {"add": 0, "min": highest, "max": lowest}[self.combiner]
        return np.hstack([np.full_like(x[:, :1], identity), inclusive[:, :-1]])


_RESULTS = {"add": "sum", "min": "least", "max": "greatest"}
_OPERANDS: dict[Kind, str] = {
    "reduce": "of the sub-group",
    "scan_inclusive": "up to the work item's own",
    "scan_exclusive": "before the work item's own",
}
COLLECTIVES = [
    *(
        Collective(
            name=f"sub_group_{kind}_{combiner}",
            rule=f"it gives the {result} of the operands {which}",
            kind=kind,
            combiner=combiner,
        )
        for kind, which in _OPERANDS.items()
        for combiner, result in _RESULTS.items()
    ),
    *(
        Collective(
            name=f"sub_group_{combiner}",
            rule=f"it says whether {which} operand in the sub-group is other than 0",
            kind="reduce",
            combiner=combiner,
            elements=("int",),
        )
        for combiner, which in (("all", "every"), ("any", "any"))
    ),
    Collective(name="sub_group_broadcast", rule="it gives the operand of the work item named", kind="broadcast"),
    Collective(
        name="sub_group_barrier",
        rule="each work item sees what its sub-group wrote before",
        kind="barrier",
        elements=("int",),
    ),
]
QUERIES = [
    Builtin(name=name, family=_FAMILY, section="Work-Item Functions", rule=rule)
    for name, rule in (
        ("get_sub_group_size", "it gives the number of work items in the sub-group"),
        ("get_max_sub_group_size", "it gives one size that no sub-group exceeds"),
        ("get_num_sub_groups", "it gives the number of sub-groups in the work-group"),
        ("get_enqueued_num_sub_groups", "it gives the number of sub-groups in a whole work-group"),
        ("get_sub_group_id", "it numbers the sub-groups of a work-group from 0"),
        ("get_sub_group_local_id", "it numbers the work items of a sub-group from 0"),
    )
]
