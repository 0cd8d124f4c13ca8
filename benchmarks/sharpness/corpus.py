"""Every specimen."""

import pkgutil
from importlib import import_module

from benchmarks.sharpness import faults
from benchmarks.sharpness.correct import CORRECT
from benchmarks.sharpness.mutants import MUTANTS

_MODULES = [import_module(f"{faults.__name__}.{each.name}") for each in pkgutil.iter_modules(faults.__path__)]

# A module of faults may add to CORRECT the kernels that it seeds them in.
SPECIMENS = [*CORRECT.values(), *(each for module in _MODULES for each in getattr(module, "FAULTS", ())), *MUTANTS]
