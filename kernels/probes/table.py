"""Every probe."""

from clconform.kernels.probes import functions

PROBES = [*functions.PROBES]
