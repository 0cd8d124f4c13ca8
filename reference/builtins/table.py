"""Every built-in whose results depend on its operands alone."""

from clconform.reference.builtins import (
    common,
    conversions,
    geometric,
    integers,
    maths,
    operators,
    relational,
    shuffles,
)

_MODULES = (maths, common, geometric, integers, relational, operators, shuffles, conversions)
FUNCTIONS = {row.name: row for module in _MODULES for row in module.ROWS}
