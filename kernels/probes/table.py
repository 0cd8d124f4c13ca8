"""Every probe."""

from clconform.kernels.probes import (
    atomics,
    barriers,
    copies,
    functions,
    image_queries,
    image_reads,
    image_writes,
    sub_groups,
    transfers,
    work_items,
)

_MODULES = (
    functions,
    transfers,
    barriers,
    copies,
    work_items,
    atomics,
    sub_groups,
    image_reads,
    image_writes,
    image_queries,
)
PROBES = [each for module in _MODULES for each in module.PROBES]
