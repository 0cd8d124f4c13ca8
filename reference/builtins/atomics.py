"""The rows for "Atomic Functions", and for the extensions that have the same functions under the names atom_*."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clconform.reference.builtins.answers import same_bits
from clconform.reference.builtins.rows import Function
from clconform.reference.depths import C_TYPES, Array


class _Change(NamedTuple):
    operands: tuple[str, ...]  # after the pointer
    in_words: str
    stored: Callable[..., Array]  # takes the old value and the operands
    extended: bool = False  # as atom_*, it needs an "extended" extension and not a "base" one


_CHANGES = {
    "add": _Change(("x",), "old + x", np.add),
    "sub": _Change(("x",), "old - x", np.subtract),
    "xchg": _Change(("x",), "x", lambda old, x: x),
    "inc": _Change((), "old + 1", lambda old: old + 1),
    "dec": _Change((), "old - 1", lambda old: old - 1),
    "cmpxchg": _Change(("cmp", "x"), "x if old == cmp", lambda old, cmp, x: np.choose(old == cmp, [old, x])),
    "min": _Change(("x",), "min(old, x)", np.minimum, extended=True),
    "max": _Change(("x",), "max(old, x)", np.maximum, extended=True),
    "and": _Change(("x",), "old & x", np.bitwise_and, extended=True),
    "or": _Change(("x",), "old | x", np.bitwise_or, extended=True),
    "xor": _Change(("x",), "old ^ x", np.bitwise_xor, extended=True),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Atomic(Function):
    """Its first operand is what memory holds before the call, and its last result is what memory holds after it."""

    change: str  # the end of its name

    def extensions(self, element: str, space: str) -> tuple[str, ...]:
        if self.name.startswith("atomic_"):
            return ()
        size = "int64" if C_TYPES[element].itemsize == 8 else f"{space}_int32"
        return (f"cl_khr_{size}_{'extended' if _CHANGES[self.change].extended else 'base'}_atomics",)


def _atomic(prefix: str, name: str) -> Atomic:
    change = _CHANGES[name]
    others = ("long", "ulong") if prefix == "atom" else ("float",) if name == "xchg" else ()
    return Atomic(
        name=f"{prefix}_{name}",
        family="cl_atomics",
        section="Atomic Functions",
        rule=f"in one step it stores {change.in_words} and returns old",
        elements=("int", "uint", *others),
        widths=(1,),
        signature=f"{', '.join(f'T {each}' for each in ('old', *change.operands))} -> T returned, T stored",
        model=lambda call, old, *operands: (same_bits(old), same_bits(change.stored(old, *operands))),
        moves_bits=True,
        change=name,
    )


ROWS = [_atomic(prefix, name) for prefix in ("atomic", "atom") for name in _CHANGES]
