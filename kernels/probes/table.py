"""Every probe."""

from clconform.kernels.probes import atomics, barriers, copies, functions, sub_groups, transfers, work_items

_MODULES = (functions, transfers, barriers, copies, work_items, atomics, sub_groups)
PROBES = [each for module in _MODULES for each in module.PROBES]
