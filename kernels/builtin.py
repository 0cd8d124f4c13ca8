"""The `builtin` target: the `BINDINGS` in each family's bindings.py."""

from importlib import import_module
from pathlib import Path

from clconform.harness.api import CATALOGUE

_MODULES = [
    import_module(f"{__package__}.{path.parent.name}.bindings") for path in Path(__file__).parent.glob("*/bindings.py")
]
_BY_NAME = {binding.operation.name: binding for module in _MODULES for binding in module.BINDINGS}

BINDINGS = [_BY_NAME[name] for name in CATALOGUE]
