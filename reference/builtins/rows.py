"""What one row of the table of built-ins says."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from clconform.reference.builtins.answers import Answer, Claims, under_claims
from clconform.reference.builtins.c_types import WIDTHS, CType, integer_like
from clconform.reference.depths import C_TYPES, Array, DType


@dataclass(frozen=True, eq=False, kw_only=True)
class Builtin:
    name: str
    family: str
    section: str  # of the OpenCL C specification
    rule: str  # in a few words, which end a finding's title
    shown_as: str = ""  # in a title, if not by its name
    kin: str = ""  # built-ins of one kin that give the same wrong result for the same input have one fault

    @property
    def op(self) -> str:
        return f"cl_{self.name}"

    @property
    def title(self) -> str:
        return self.shown_as or self.name


class Aspect(NamedTuple):
    """One of several things that a built-in does, which has a rule of its own and can be broken on its own."""

    # What a call must use to show it. If a call that uses only some of these fails too, that one is the cause.
    needs: tuple[str, ...]
    form: str  # as a title shows that
    rule: str
    section: str


class Call(NamedTuple):
    """What a model knows beside its operands."""

    claims: Claims
    result: DType  # of the first result
    width: int


class Operand(NamedTuple):
    name: str
    type: CType


class Overload(NamedTuple):
    element: str
    width: int
    form: str  # empty for the usual one


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Builtin):
    """A built-in or operator whose results depend on its operands alone.

    A signature reads as "T x, int n -> T r". T is the type under test. U and I are the unsigned and the signed integer
    of its size, W is the integer of twice its size, and B is the type of a comparison. Each has the overload's width,
    unless a number follows it. A result after the first is stored through a pointer, which is the last argument.
    """

    model: Callable[..., Answer | tuple[Answer, ...]]  # takes a Call, and for each operand a row for each call
    elements: Sequence[str]
    signature: str
    forms: Mapping[str, str] = field(default_factory=dict)  # other signatures, which only vectors have, by name
    widths: Sequence[int] = WIDTHS
    expression: str = ""  # if it is no plain call; {T} and {n} stand for the type and its width
    stored_as: str = "{}"  # what is compared of a result that is stored through a pointer
    # Where the specification defines the result. Other inputs are not used, since they may harm their neighbours.
    defined: Callable[..., Array] | None = None
    spans: Sequence[tuple[float, float]] = ()  # for each operand, where most of the function's behaviour lies
    edges: Sequence[float] = ()  # of its own, beside those of the type
    across_lanes: bool = False  # a lane's result depends on other lanes
    scalar_differs: bool = False  # the scalar form has another rule than the vectors
    moves_bits: bool = False  # it does no arithmetic, so no claim of the device bears on it
    always_flushes: bool = False  # it may flush denormals on any device
    build_option: str = ""

    def overloads(self) -> Iterator[Overload]:
        forms = ["", *self.forms, *(("global", "local") if self.signature.partition("->")[2].count(",") else ())]
        for form in forms if self.signature else self.forms:
            for element in self.elements:
                for width in self.widths:
                    if width > 1 or form not in self.forms:
                        yield Overload(element, width, form)

    def operands(self, overload: Overload) -> tuple[tuple[Operand, ...], tuple[Operand, ...]]:
        """The arguments, and the results."""
        return _read(self.forms.get(overload.form, self.signature), overload.element, overload.width)

    def call(self, overload: Overload, arguments: Sequence[str], pointer: str = "") -> str:
        """Its expression in OpenCL C, with these in place of its operands."""
        given = dict(zip((each.name for each in self.operands(overload)[0]), arguments, strict=True))
        plain = f"{self.name}({', '.join([*given, *filter(None, [pointer])])})"
        lanes = "" if overload.width == 1 else overload.width
        expression = (self.expression or plain).format(T=CType(*overload[:2]), n=lanes)
        return re.sub(r"(?<![\w.])\w+", lambda match: given.get(match[0], match[0]), expression)

    def by_lane(self, overload: Overload) -> bool:
        """Whether every lane is a call of its own."""
        return not self.across_lanes and overload.form not in self.forms

    def answers(self, overload: Overload, operands: Sequence[Array], claims: Claims) -> list[Answer]:
        if self.moves_bits:
            claims = Claims()
        elif self.always_flushes:
            claims = replace(claims, flushes=claims.flushes | {C_TYPES["float"]})
        call = Call(claims, self.operands(overload)[1][0].type.dtype, overload.width)

        def model(*values: Array) -> Sequence[Answer]:
            given = self.model(call, *(values if self.across_lanes else np.broadcast_arrays(*values)))
            return (given,) if isinstance(given, Answer) else given

        with np.errstate(all="ignore"):
            return under_claims(model, operands, claims)


@cache
def _read(signature: str, element: str, width: int) -> tuple[tuple[Operand, ...], tuple[Operand, ...]]:
    def operand(letters: str, lanes: str, name: str) -> Operand:
        if letters == "W":
            letters = integer_like(element, signed=C_TYPES[element].kind == "i", times=2)
        elif letters == "B" and width == 1:
            letters = "int"
        elif letters in ("U", "I", "B"):
            letters = integer_like(element, signed=letters != "U")
        return Operand(name, CType(element if letters == "T" else letters, int(lanes or width)))

    arguments, results = (
        tuple(operand(*each) for each in re.findall(r"([A-Za-z]+)(\d*) (\w+)", side)) for side in signature.split("->")
    )
    return arguments, results
