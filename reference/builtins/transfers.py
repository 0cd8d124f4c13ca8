"""The rows for "Vector Data Load and Store Functions"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clconform.reference.builtins.answers import (
    ROUNDINGS,
    Answer,
    Claims,
    correctly_rounded,
    exactly,
    same_bits,
    under_claims,
    wide,
)
from clconform.reference.builtins.c_types import ELEMENTS, WIDTHS, CType
from clconform.reference.builtins.conversions import ROUNDING_IN_WORDS
from clconform.reference.builtins.rows import Builtin
from clconform.reference.depths import C_TYPES, Array

_HALF, _FLOAT = C_TYPES["half"], C_TYPES["float"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Transfer(Builtin):
    """A load or a store. Its type is that of the value in the kernel."""

    family: str = "cl_memory"
    section: str = "Vector Data Load and Store Functions"
    stores: bool
    elements: Sequence[str] = ELEMENTS
    widths: Sequence[int] = WIDTHS[1:]
    halves: bool = False  # memory holds halves, whatever the type is
    aligned: bool = False  # the address is that of a whole vector, and three lanes take the room of four
    mode: str = ""  # one of ROUNDINGS, if its name ends with one

    @property
    def spaces(self) -> tuple[str, ...]:
        return ("global", "local", "private") if self.stores else ("global", "constant", "local", "private")

    def name_at(self, width: int) -> str:
        suffix = self.mode and f"_{self.mode}"
        return f"{self.name.removesuffix(suffix)}{width if width > 1 else ''}{suffix}"

    def step(self, type: CType) -> int:
        """How many elements further on the address is when `offset` is one more."""
        return type.room if self.aligned else type.lanes

    def answer(self, values: Array, claims: Claims) -> Answer:
        """What arrives of these values, each in a row of its own."""
        if not self.halves:
            return same_bits(values[:, None])
        # By "The half Data Type", only the embedded profile may flush a half here.
        claims = replace(claims, flushes=claims.flushes | {_HALF} if claims.embedded else claims.flushes - {_HALF})

        def model(x: Array) -> list[Answer]:
            if self.stores:
                return [correctly_rounded(wide(x), _HALF, claims, self.mode or claims.rounding(_FLOAT))]
            return [exactly(x.astype(_FLOAT))]

        with np.errstate(all="ignore"):
            return under_claims(model, [values[:, None]], claims)[0]


def _of_halves(stores: bool, aligned: bool, mode: str = "") -> Transfer:
    rounds = f"it rounds {ROUNDING_IN_WORDS[mode or 'rte']} and writes only its own halves"
    return Transfer(
        name=f"v{'store' if stores else 'load'}{'a' * aligned}_half{mode and f'_{mode}'}",
        rule=rounds if stores else "it reads only its own halves and widens them exactly",
        stores=stores,
        elements=("float", "double") if stores else ("float",),
        widths=WIDTHS[1:] if aligned else WIDTHS,
        halves=True,
        aligned=aligned,
        mode=mode,
    )


ROWS = [
    Transfer(name="vload", rule="it reads only the n elements at p + offset * n", stores=False),
    Transfer(name="vstore", rule="it writes only the n elements at p + offset * n", stores=True),
    *(_of_halves(False, aligned) for aligned in (False, True)),
    *(_of_halves(True, aligned, mode) for aligned in (False, True) for mode in ("", *ROUNDINGS)),
]
