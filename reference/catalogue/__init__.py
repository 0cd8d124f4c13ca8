"""Every built-in operation, by name: the `OPERATIONS` of each module in this folder."""

import pkgutil
from importlib import import_module
from typing import Any

from clconform.reference.operation import Operation

_MODULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def gathered(name: str) -> list[Any]:
    """The items of every module's list of this name. A module keeps its operations' allowances beside them."""
    return [each for module in _MODULES for each in getattr(module, name, ())]


CATALOGUE: dict[str, Operation] = {operation.name: operation for operation in gathered("OPERATIONS")}
FAMILIES = tuple(dict.fromkeys(operation.family for operation in CATALOGUE.values()))
