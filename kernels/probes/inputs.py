"""The operands that probes are given, as one flat array for each. Neighbouring elements become lanes of a vector."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clconform.kernels.probes.edges import edges
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array, DType

BLOCK = 3072  # elements; at every width this makes whole work-groups
USUAL_SPAN = (-10.0, 10.0)
_RUN = 16  # elements
_SWEEP_PART, _SWEEP_PARTS = 64 * BLOCK, 4


class Domain(NamedTuple):
    """What one operand may be."""

    dtype: DType
    span: tuple[float, float] = USUAL_SPAN
    own_edges: tuple[float, ...] = ()

    @property
    def edges(self) -> Array:
        return edges(self.dtype, self.own_edges)


def quiet(values: Array) -> Array:
    """A device need not support signalling NaNs."""
    if values.dtype.kind != "f":
        return values
    quiet_bit = 1 << (np.finfo(values.dtype).nmant - 1)
    return np.where(np.isnan(values), bits(values) | quiet_bit, bits(values)).view(values.dtype)


@lru_cache(64)
def edge_values(domains: tuple[Domain, ...], count: int) -> list[Array]:
    """Every combination of as many edges as fit, over and over, in other lanes and beside other neighbours."""
    each, random = int((count + 0.5) ** (1 / len(domains))), RandomBits("edges")
    grid = [axis.ravel() for axis in np.meshgrid(*(domain.edges[:each] for domain in domains), indexing="ij")]
    rounds = [random.order(len(grid[0])) for _ in range(count // len(grid[0]))]
    # The first round is in order, so that the first wrong result is usually that of the plainest operands.
    order = np.concatenate([np.arange(len(grid[0])), *rounds])[:count]
    return [axis[order] for axis in grid]


_Kind = Callable[[RandomBits, Domain, int], Array]


def _any_bits(random: RandomBits, domain: Domain, count: int) -> Array:
    return random.patterns(count, domain.dtype)


def _in_span(random: RandomBits, domain: Domain, count: int, part: float = 1) -> Array:
    values = random.uniform(count, *domain.span) * part
    return values if domain.dtype.kind == "f" else np.rint(values).astype(np.int64)


def _nudged(random: RandomBits, values: Array) -> Array:
    """Up to two steps from where they are."""
    moved: Array = bits(values) + random.between(len(values), -2, 2).astype(bits(values).dtype)
    return moved.view(values.dtype)


def _scaled(random: RandomBits, count: int, low: int, high: int) -> Array:
    scaled: Array = np.ldexp(random.uniform(count, 1, 2) * random.signs(count), random.between(count, low, high))
    return scaled


def _range_ends(random: RandomBits, domain: Domain, count: int) -> Array:
    info = np.finfo(domain.dtype)
    ends = (
        _scaled(random, count, info.minexp - info.nmant, info.minexp + 4),
        _scaled(random, count, info.maxexp - 4, info.maxexp - 1),
    )
    return np.concatenate([ends[0][: count // 4], ends[1][: count // 4], random.choices(count // 2, np.hstack(ends))])


def _ties(random: RandomBits, domain: Domain, count: int) -> Array:
    """Halfway between two halves or two floats, and just beside that."""
    digits = random.choices(count, np.array([11, 24]))
    odd = (random.between(count, 2**24, 2**25 - 1) >> (24 - digits) | 1) * random.signs(count)
    if domain.dtype.kind != "f":
        return _nudged(
            random, (odd << random.between(count, 0, max(8 * domain.dtype.itemsize - 25, 0))).astype(domain.dtype)
        )
    return _nudged(random, np.ldexp(odd * 1.0, random.between(count, -26, 17) - digits).astype(domain.dtype))


def _of_any_length(random: RandomBits, domain: Domain, count: int) -> Array:
    shifts = random.between(count, 0, 8 * domain.dtype.itemsize - 1).astype(domain.dtype)
    shifted: Array = random.patterns(count, domain.dtype) >> shifts
    return shifted


def _runs(random: RandomBits, domain: Domain, count: int) -> Array:
    """Vectors with one value in every lane, or in all but one."""
    chosen = np.where(random.between(count, 0, 1), *(random.choices(count, domain.edges[:n]) for n in (5, 64)))
    return np.where(random.between(count, 0, 31), np.repeat(chosen, _RUN)[:count], chosen)


def _edges_among_others(random: RandomBits, domain: Domain, count: int) -> Array:
    others = _in_span(random, domain, count).astype(domain.dtype)
    return np.where(random.between(count, 0, 1), random.choices(count, domain.edges[:256]), others)


def _near(values: Callable[[RandomBits, int], Array]) -> _Kind:
    return lambda random, domain, count: _nudged(random, values(random, count).astype(domain.dtype))


# Each makes a twelfth of the drawn values. Those of the first are then made alike, across the operands.
_FLOAT_KINDS: Sequence[_Kind] = (
    lambda random, domain, count: _scaled(random, count, -4, 4),
    _any_bits,
    _in_span,
    lambda random, domain, count: _in_span(random, domain, count, 1 / 8),
    lambda random, domain, count: _scaled(random, count, -30, 66),
    _range_ends,
    _ties,
    _runs,
    _edges_among_others,
    _near(lambda random, count: (random.between(count, -(2**20), 2**20) >> random.between(count, 0, 20)) / 2),
    _near(lambda random, count: random.signs(count) + _scaled(random, count, -54, -2)),
    _near(lambda random, count: (random.between(count, -(2**30), 2**30) >> random.between(count, 0, 30)) * (np.pi / 2)),
)
_INTEGER_KINDS: Sequence[_Kind] = (
    _any_bits,
    _any_bits,
    _in_span,
    lambda random, domain, count: _in_span(random, domain, count, 1 / 8),
    _of_any_length,
    lambda random, domain, count: _nudged(random, random.choices(count, domain.edges)),
    _ties,
    _runs,
    _edges_among_others,
    _of_any_length,
    _in_span,
    _any_bits,
)


def _alike(random: RandomBits, parts: list[Array]) -> list[Array]:
    """The second operand equal to the first, nearly equal or opposite. A third float cancels their product."""
    x, *others = parts
    if others and others[0].dtype == x.dtype:
        others[0] = np.choose(random.between(len(x), 0, 3), [x, x, _nudged(random, x), -x])
    if len(others) == 2 and others[1].dtype == x.dtype:
        others[1] = np.where(random.between(len(x), 0, 1), -x * others[0], x)
    return [x, *others]


@lru_cache(64)
def drawn_values(domains: tuple[Domain, ...], count: int, seed: int) -> list[Array]:
    """Half of each kind stays together, since a driver may take a short cut if all lanes allow. The rest is mixed."""
    random, each = RandomBits("drawn", seed), count // len(_FLOAT_KINDS)
    kinds = zip(*(_FLOAT_KINDS if domain.dtype.kind == "f" else _INTEGER_KINDS for domain in domains), strict=True)
    with np.errstate(all="ignore"):
        parts = [
            [kind(random, domain, each).astype(domain.dtype) for kind, domain in zip(row, domains, strict=True)]
            for row in kinds
        ]
        parts[0] = _alike(random, parts[0])
    places = np.arange(count).reshape(-1, 2, each // 2)
    order = np.concatenate([places[:, 0].ravel(), places[:, 1].ravel()[random.order(count // 2)]])
    return [quiet(np.concatenate(column)[order]) for column in zip(*parts, strict=True)]


def sweeps(domains: tuple[Domain, ...]) -> Iterator[list[Array]]:
    """Every combination of up to 16 bits in all. Otherwise, even steps through all bit patterns of each operand."""
    sizes, random = [8 * domain.dtype.itemsize for domain in domains], RandomBits("sweeps")
    if sum(sizes) <= 16:
        every = np.arange(22 * BLOCK, dtype=np.uint16)
        yield [
            (every >> 8 * index).astype(f"u{each.dtype.itemsize}").view(each.dtype)
            for index, each in enumerate(domains)
        ]
        return
    for part in range(_SWEEP_PARTS):
        places = np.arange(part, _SWEEP_PART * _SWEEP_PARTS, _SWEEP_PARTS, dtype=np.uint64)
        step = 2**64 // (_SWEEP_PART * _SWEEP_PARTS)
        columns = [places * step + random.words(_SWEEP_PART) % step for _ in domains]
        columns[1:] = [column[random.order(_SWEEP_PART)] for column in columns[1:]]
        yield [
            (column >> (64 - size)).astype(f"u{size // 8}").view(domain.dtype)
            for column, size, domain in zip(columns, sizes, domains, strict=True)
        ]
