"""Probes of the loads and stores. Each work item has a row of memory, and works at another place in it."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import Local
from clconform.harness.probes.probe import GROUP_SIZE, Probe, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes import inputs, stand_ins
from clconform.kernels.probes.inputs import BLOCK, Domain
from clconform.kernels.probes.random_bits import RandomBits
from clconform.kernels.probes.spaces import lacking_local_memory, quick_overloads
from clconform.reference.builtins.answers import Answer, anything_where
from clconform.reference.builtins.c_types import CType, extensions_for
from clconform.reference.builtins.transfers import ROWS, Transfer
from clconform.reference.depths import C_TYPES, Array, DType

_OFFSETS = 3
_ITEMS = 2 * GROUP_SIZE  # so many rows are a multiple of 512 bytes, and so end at a guard page
_CONSTANT_BYTES = 48 * 1024  # of the 64 KiB that the full profile promises
_FINITE_HALVES = 0x7C00  # of each sign


@lru_cache(4)
def _around_halves(dtype: DType, every: int) -> Array:
    """Halves of both signs, the ties between them and the next, and the numbers just beside each of those."""
    patterns = np.arange(_FINITE_HALVES - 1, -1, -every, dtype=np.uint16)
    low, high = (each.view(np.float16).astype(dtype) for each in (patterns, patterns + 1))
    points = np.concatenate([low, (low + np.minimum(high, 2**16)) / 2])
    values = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])
    values = np.concatenate([values, -values])
    return np.resize(values[RandomBits("halves").order(len(values))], -(-len(values) // BLOCK) * BLOCK)


def _copied(source: str, destination: str, count: int) -> str:
    """With no loop, since a fault in how a driver compiles loops would then be blamed on the load or the store."""
    return " ".join(f"{destination}[{k}] = {source}[{k}];" for k in range(count))


class TransferProbe(Probe):
    def __init__(self, row: Transfer, vector: CType, space: str, in_quick: bool) -> None:
        super().__init__(row, str(vector), space, in_quick)
        self.row, self.vector = row, vector
        self.in_memory = "half" if row.halves else vector.element
        self.length = _OFFSETS * max(vector.room, 4)  # of a row, in elements
        self.row_bytes = self.length * C_TYPES[self.in_memory].itemsize

    def lacking(self, found: Found) -> str:
        return lacking_local_memory(found, GROUP_SIZE * self.row_bytes) if self.form == "local" else ""

    def _kernel(self, x: str, r: str, memory: str, statements: list[str]) -> ProbeKernel:
        """`memory` names the buffer that has the rows, and {} in a statement stands for the offset and address."""
        parameters = [x, "global const uchar *start", "global const uchar *offset", r]
        own_row, space = f"{memory} + i * {self.length}", self.form
        if space in ("global", "constant"):
            lines = [each.format(f"offset[i], {own_row} + start[i]") for each in statements]
        else:
            # Without cl_khr_fp16 no half can be declared or copied, so its bytes are, aligned as a half16 is.
            unit = CType("uchar" if self.row.halves else self.in_memory, self.length // _OFFSETS)
            count = self.row_bytes // (unit.lanes * unit.dtype.itemsize)
            parameters += [f"local {'uint8' if self.row.halves else unit} *room"] if space == "local" else []
            lines = [
                f"local {unit} *copy = (local {unit} *)room + i % {GROUP_SIZE} * {count};"
                if space == "local"
                else f"{unit} copy[{count}]{' __attribute__((aligned(32)))' if self.row.halves else ''};",
                f"global {unit} *row = (global {unit} *)({own_row});",
                _copied("row", "copy", count),
                *(each.format(f"offset[i], ({space} {self.in_memory} *)copy + start[i]") for each in statements),
                *([_copied("copy", "row", count)] if self.row.stores else []),
            ]
        return ProbeKernel(tuple(parameters), tuple(lines), extensions_for([self.vector.element]))

    @cached_property
    def _all_places(self) -> Array:
        """Every start and offset that is allowed within a row. The last reaches the row's end."""
        step = self.row.step(self.vector)
        starts = range(0, self.length, step if self.row.aligned else 1)
        pairs = [(start, offset) for offset in range(_OFFSETS) for start in starts]
        return np.array([(start, offset) for start, offset in pairs if start + (offset + 1) * step <= self.length])

    def _places(self, items: int, first_place: int) -> tuple[list[ProbeBuffer], Array]:
        """The buffers that tell each work item where to work, and the columns of its lanes in its row."""
        places = np.resize(np.roll(self._all_places, -first_place, axis=0), (items, 2))
        places[-1] = self._all_places[-1]
        start, offset = places.T
        columns = (start + offset * self.row.step(self.vector))[:, None] + np.arange(self.vector.lanes)
        buffers = [ProbeBuffer.of("start", start.astype(np.uint8)), ProbeBuffer.of("offset", offset.astype(np.uint8))]
        return buffers, columns

    def _background(self, dtype: DType) -> Array:
        """What a row holds beside the vector. Every type has these numbers exactly."""
        return np.arange(65, 65 + self.length).astype(dtype)

    def _launch(self, buffers: list[ProbeBuffer]) -> ProbeCase:
        room = [*range(len(buffers)), Local(GROUP_SIZE * self.row_bytes)] if self.form == "local" else None
        return ProbeCase(buffers, len(buffers[0].values), room)

    @abstractmethod
    def _case(self, values: Array, setting: Setting, first_place: int = 0) -> ProbeCase: ...

    @abstractmethod
    def _half_values(self, setting: Setting) -> Iterator[Array]:
        """The fixed inputs that try the conversion between halves and the type."""

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        dtype = self.vector.dtype if self.row.stores else C_TYPES[self.in_memory]
        count = (GROUP_SIZE if setting.few else _ITEMS) * self.vector.lanes
        edges = inputs.edge_values((Domain(dtype),), BLOCK)[0][:count]
        # A crash is tried again with the first work item alone, so that one gets the least aligned place.
        yield self._case(edges, setting, first_place=1)
        if setting.few:
            return
        if self.form in ("global", "constant"):
            yield _after_a_guard_page(self._case(edges, setting), "r" if self.row.stores else "x")
        if self.row.halves:
            yield from (self._case(values, setting) for values in self._half_values(setting))
        if self.row.halves and self.row.stores:
            drawn = inputs.drawn_values((Domain(dtype),), BLOCK, setting.seed)[0]
        else:
            drawn = inputs.quiet(RandomBits("transfers", setting.seed).patterns(count, dtype))
        yield replace(self._case(drawn, setting), drawn=True)


def _after_a_guard_page(case: ProbeCase, name: str) -> ProbeCase:
    """With one more element, the buffer of that name begins at a guard page and no longer ends at one."""

    def longer(array: Array) -> Array:
        return np.append(array, array.flat[-1]).reshape(1, -1)

    def changed(buffer: ProbeBuffer) -> ProbeBuffer:
        answer, values = buffer.answer and buffer.answer.changed(longer), longer(buffer.values)
        if answer:
            values[0, -1:] = answer.accepted.best[0, -1:].view(values.dtype)
        return ProbeBuffer(name, values, answer, per_item=False)

    return replace(case, buffers=[changed(e) if e.name == name else e for e in case.buffers], independent=False)


class LoadProbe(TransferProbe):
    def stand_in(self, found: Found) -> str:
        is_tried = self.form == "global" and self.vector.lanes > 1 and self.vector.element != "half"
        return stand_ins.lane_by_lane(self.row, self.vector, found.record.doubles) if is_tried else ""

    def kernel(self) -> ProbeKernel:
        x = f"{'constant' if self.form == 'constant' else 'global const'} {self.in_memory} *x"
        call = f"{self.row.name_at(self.vector.lanes)}({{}})"
        # A branch that is always taken makes a compiler load halves apart from widening them. Only such a load may
        # show that the driver takes the address to be aligned.
        apart = [f"{self.vector} value = {call};", "r[i] = 77;", f"if (offset[i] < {_OFFSETS}) r[i] = value;"]
        return self._kernel(x, f"global {self.vector} *r", "x", apart if self.row.halves else [f"r[i] = {call};"])

    def _half_values(self, setting: Setting) -> Iterator[Array]:
        [[every]] = inputs.sweeps((Domain(C_TYPES["half"]),))
        most = _CONSTANT_BYTES // self.row_bytes * self.vector.lanes if self.form == "constant" else len(every)
        return (every[start : start + most] for start in range(0, len(every), most))

    def _case(self, values: Array, setting: Setting, first_place: int = 0) -> ProbeCase:
        lanes = self.vector.lanes
        places, columns = self._places(len(values) // lanes, first_place)
        rows = np.tile(self._background(values.dtype), (len(columns), 1))
        np.put_along_axis(rows, columns, values.reshape(-1, lanes), axis=1)
        result = ProbeBuffer.result("r", self.row.answer(values, setting.claims), self.vector.dtype, lanes)
        return self._launch([ProbeBuffer("x", rows), *places, result])


class StoreProbe(TransferProbe):
    def kernel(self) -> ProbeKernel:
        statement = f"{self.row.name_at(self.vector.lanes)}(x[i], {{}});"
        return self._kernel(f"global const {self.vector} *x", f"global {self.in_memory} *r", "r", [statement])

    def _half_values(self, setting: Setting) -> Iterator[Array]:
        yield inputs.edge_values((Domain(self.vector.dtype),), BLOCK)[0]
        yield _around_halves(self.vector.dtype, 1 if setting.dense and self.form == "global" else 63)

    def _case(self, values: Array, setting: Setting, first_place: int = 0) -> ProbeCase:
        lanes, dtype = self.vector.lanes, C_TYPES[self.in_memory]
        places, columns = self._places(len(values) // lanes, first_place)
        # Storing the background would change nothing, so its answer says what the rest of each row must hold.
        stored = self.row.answer(np.concatenate([values, self._background(values.dtype)]), setting.claims)
        sources = np.tile(len(values) + np.arange(self.length), (len(columns), 1))
        np.put_along_axis(sources, columns, np.arange(len(values)).reshape(-1, lanes), axis=1)
        before = np.concatenate([stored.rejected.view(dtype)[: len(values), 0], self._background(dtype)])[sources]
        answer = self._with_any_padding(stored.changed(lambda array: array[sources, 0]), columns)
        return self._launch([ProbeBuffer.of("x", values, lanes), *places, ProbeBuffer("r", before, answer)])

    def _with_any_padding(self, answer: Answer, columns: Array) -> Answer:
        """An aligned half3 takes the room of four halves, and the specification does not say what the last holds."""
        if self.row.step(self.vector) == self.vector.lanes:
            return answer
        return anything_where(np.arange(self.length) == columns[:, -1:] + 1, answer)


def _probes(row: Transfer) -> Iterator[TransferProbe]:
    types = [(element, width) for element in row.elements for width in row.widths]
    quick, kind = quick_overloads(row.name, types, row.spaces), StoreProbe if row.stores else LoadProbe
    return (kind(row, CType(*type), space, (*type, space) in quick) for space in row.spaces for type in types)


PROBES = [ProbeSet(row, partial(_probes, row)) for row in ROWS]
