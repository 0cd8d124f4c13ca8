"""Binds integral.cl."""

from pathlib import Path

from clconform.harness.api import CATALOGUE, SLOT, Case, Launch, Variant
from clconform.kernels.common import programs
from clconform.kernels.common.runs import group_items

_ROW_BY_ITEM, _ROW_BY_GROUP, _COLUMNS = range(3)  # as in entry.cl
_SHORTEST_SHARED_ROW = 24


def _defines(variant: Variant) -> programs.Defines:
    # Unsigned integers wrap round, where signed ones would overflow.
    total = variant.dst.c_channel if variant.dst.is_float else "uint"
    return {"T": variant.src.c_channel, "SUM_T": total, "CN": variant.src.channels}


def _launch(case: Case) -> list[Launch]:
    rows, cols, items = case.src.rows, case.src.cols, group_items(case)
    by_group = cols >= _SHORTEST_SHARED_ROW
    stages = [
        (_ROW_BY_GROUP, rows * items) if by_group else (_ROW_BY_ITEM, rows),
        (_COLUMNS, case.dst.cols * case.dst.type.channels),
    ]
    return [Launch([SLOT, case.src, case.dst, rows, cols, stage], (size,), (items,)) for stage, size in stages]


_HERE = Path(__file__).parent
_TEMPLATE = programs.Template(_HERE / "integral.cl", _defines, pointwise=False, entry=_HERE / "entry.cl")

BINDINGS = [_TEMPLATE.bind(CATALOGUE["integral"], _launch, lambda variant: ("",))]
