"""A probe for each overload of each function and operator in the table of built-ins."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local
from clconform.harness.probes.probe import (
    GROUP_SIZE,
    Place,
    Probe,
    ProbeBuffer,
    ProbeCase,
    ProbeKernel,
    ProbeSet,
    Setting,
)
from clconform.kernels.probes import inputs
from clconform.kernels.probes.coverage import quick_types
from clconform.kernels.probes.inputs import BLOCK, Domain
from clconform.reference.builtins.answers import Answer, Claims
from clconform.reference.builtins.c_types import CType, extensions_for
from clconform.reference.builtins.rows import Call, Function, Overload
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reference.depths import Array

_EDGES, _DRAWN = 4 * BLOCK, 12 * BLOCK
_SWEPT_WIDTHS = (1, 4)
_Worked = tuple[Sequence[Array], Sequence[Answer]]  # operands, and their answers
# Every width of a function gets the same values, and they run one after another, so their answers are worked out once.
_recent: OrderedDict[object, _Worked | None] = OrderedDict()
_RECENT_KEPT = 8


class FunctionProbe(Probe):
    def __init__(self, row: Function, overload: Overload, in_quick: bool = True) -> None:
        super().__init__(row, str(CType(overload.element, overload.width)), overload.form, in_quick)
        self.row, self.overload = row, overload
        self.inlined = overload.width == 1
        self.options, self.by_lane = (row.build_option,) if row.build_option else (), not row.across_lanes

    def lacking(self, found: Found) -> str:
        if self.row.build_option and not found.correctly_rounded_divide:
            return "the device does not claim correctly rounded division"
        return ""

    def kernel(self) -> ProbeKernel:
        return self._kernel

    @cached_property
    def _kernel(self) -> ProbeKernel:
        arguments, results = self.row.operands(self.overload)
        parameters = [f"global const {each.type} *{each.name}" for each in arguments]
        parameters += [f"global {each.type} *{each.name}" for each in results]
        given = [f"{each.name}[i]" for each in arguments]
        if len(results) == 1:
            lines = [f"r[i] = {self.row.call(self.overload, given)};"]
        else:
            name, type = results[1]
            stored = {"": "stored", "global": f"{name}[i]", "local": f"room[i % {GROUP_SIZE}]"}[self.form]
            parameters += [f"local {type} *room"] if self.form == "local" else []
            lines = [f"{type} stored;"] if not self.form else []
            lines.append(f"r[i] = {self.row.call(self.overload, given, f'&{stored}')};")
            lines.append(f"{name}[i] = {self.row.stored_as.format(stored)};")
        extensions = extensions_for(each.type.element for each in (*arguments, *results))
        return ProbeKernel(tuple(parameters), tuple(lines), extensions, self.options, inlined=self.inlined)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        row, (element, width, form) = self.row, self.overload
        arguments = row.operands(self.overload)[0]
        spans = row.spans or [inputs.USUAL_SPAN] * len(arguments)
        domains = tuple(
            Domain(each.type.dtype, span, tuple(row.edges)) for each, span in zip(arguments, spans, strict=False)
        )
        shared_by = (row.scalar_differs and width == 1) if row.by_lane(self.overload) else (width, form)
        for drawn in (False, True):
            key = row, element, shared_by, drawn, setting.claims, setting.seed, setting.few
            if key not in _recent:
                count = BLOCK if setting.few else _DRAWN if drawn else _EDGES
                columns = (
                    inputs.drawn_values(domains, count, setting.seed) if drawn else inputs.edge_values(domains, count)
                )
                _recent[key] = self._worked_out(columns, setting.claims)
                if len(_recent) > _RECENT_KEPT:
                    _recent.popitem(last=False)
            if worked := _recent[key]:
                yield self._case(*worked, drawn)
        if setting.dense and width in _SWEPT_WIDTHS and not form:
            for columns in inputs.sweeps(domains):
                if worked := self._worked_out(list(map(inputs.quiet, columns)), setting.claims):
                    yield self._case(*worked)

    def _worked_out(self, columns: Sequence[Array], claims: Claims) -> _Worked | None:
        """None if no result is defined, as in a sweep of all bit patterns through mul24."""
        arguments, results = self.row.operands(self.overload)
        if self.row.by_lane(self.overload):
            operands = [column[:, None] for column in columns]
        else:
            widest = max(each.type.lanes for each in (*arguments, *results))
            operands = [
                column.reshape(-1, widest)[:, : each.type.lanes]
                for column, each in zip(columns, arguments, strict=True)
            ]
        if self.row.defined:
            call = Call(claims, results[0].type.dtype, self.overload.width)
            with np.errstate(all="ignore"):
                defined = np.asarray(self.row.defined(call, *np.broadcast_arrays(*operands)).all(axis=1))
            if not defined.any():
                return None
            if not defined.all():  # the places of the others go to those that are
                order = np.arange(len(defined))
                order[~defined] = np.resize(order[defined][::-1], np.count_nonzero(~defined))
                operands = [each[order] for each in operands]
        operands = [np.ascontiguousarray(each) for each in operands]
        return operands, self.row.answers(self.overload, operands, claims)

    def _case(self, operands: Sequence[Array], answers: Sequence[Answer], drawn: bool = False) -> ProbeCase:
        arguments, results = self.row.operands(self.overload)
        buffers = [
            ProbeBuffer.of(name, values, type.lanes) for (name, type), values in zip(arguments, operands, strict=True)
        ]
        buffers += [
            ProbeBuffer.result(name, answer, type.dtype, type.lanes)
            for (name, type), answer in zip(results, answers, strict=True)
        ]
        items, room = len(buffers[0].values), Local(GROUP_SIZE * buffers[-1].values[0].nbytes)
        with_room = [*range(len(buffers)), room] if self.form == "local" else None
        return ProbeCase(buffers, items, with_room, min(GROUP_SIZE, items), drawn=drawn)

    def case_of(self, operands: Sequence[Array], claims: Claims) -> ProbeCase:
        """The operands have a row for each work item."""
        return self._case(operands, self.row.answers(self.overload, operands, claims))

    def without_neighbours(self, case: ProbeCase, wrong: Place, setting: Setting) -> ProbeCase | None:
        if self.row.across_lanes or self.overload.width == 1:
            return None
        rows = [each.values[wrong.row, : each.lanes] for each in case.buffers if each.answer is None]
        return self.case_of(
            [np.repeat(each[None, [wrong.lane % len(each)]], len(each), 1) for each in rows], setting.claims
        )


def _probes(row: Function) -> Iterator[FunctionProbe]:
    overloads = list(row.overloads())
    quick = {
        (*each, form)
        for form in {each.form for each in overloads}
        for each in quick_types(
            f"{row.name} {form}", [each[:2] for each in overloads if each.form == form], thorough=not form
        )
    }
    return (FunctionProbe(row, each, each in quick) for each in overloads)


PROBES = [ProbeSet(row, partial(_probes, row)) for row in FUNCTIONS.values()]
