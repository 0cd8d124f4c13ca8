"""The `builtin` target: the `BINDINGS` in each family's bindings.py."""

from importlib import import_module
from pathlib import Path

from clconform.harness.api import CATALOGUE

_MODULES = [
    import_module(f"{__package__}.{path.parent.name}.bindings") for path in Path(__file__).parent.glob("*/bindings.py")
]
_ORDER = {name: position for position, name in enumerate(CATALOGUE)}

# An operation has several bindings if some of its paths need a kernel entry of their own.
BINDINGS = sorted(
    (binding for module in _MODULES for binding in module.BINDINGS), key=lambda each: _ORDER[each.operation.name]
)
