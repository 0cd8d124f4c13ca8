"""Pools of sizes, margins, value ranges and numbers, from which each variant's cases take their share.

Drawing costs more than running a small case, so each pool is made once and serves every variant.
"""

import math
import random
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from clconform.harness.cases.layout import Margins

POOL_SIZE = 192


class Draws(NamedTuple):
    seed: int
    sizes: list[tuple[int, int]]
    margins: list[Margins]
    ranges: list[tuple[str, str, str]]  # for the first source, for the others, and how they relate
    numbers: list[float]


@cache
def fixed_draws() -> Draws:
    """For the fixed cases. A baseline compares those from run to run, so no seed or library has a say in them."""
    uniform = random.Random("fixed cases").random

    def between(low: int, high: int) -> int:
        return low + int(uniform() * (high - low + 1))

    def up_to_one_of(*limits: int) -> int:
        return between(1, limit) if (limit := limits[between(0, len(limits) - 1)]) else 0

    margins = [
        Margins(*(up_to_one_of(*limits) for limits in ((0, 3), (0, 4, 33), (0, 4, 33), (0, 3), (0, 67))))
        for _ in range(POOL_SIZE)
    ]
    fractions = ((16, 1), (600, 2), (16, 8), (2000, 1000), (999, 999), (70000, 1))
    numbers = [between(-limit, limit) / divisor for limit, divisor in fractions for _ in range(28)]
    numbers += [math.ldexp(between(-(2**31), 2**31 - 1), between(-50, 2)) for _ in range(28)]
    return Draws(0, [], margins, [], numbers)


@cache
def hypothesis_draws(seed: int, pool: int) -> Draws:
    # Hypothesis takes long to import, and planning a run does not need it.
    from hypothesis import strategies as st

    from clconform.harness.cases.parts import MARGINS, NUMBERS, RANGES, drawn_from, sizes

    # The first pool is all that a default run uses. Later ones reach further, since small sizes are few.
    drawn_sizes = sizes(20, 70) if pool == 0 else sizes(48, 160)
    sixteen = st.lists(st.tuples(drawn_sizes, MARGINS, RANGES, NUMBERS), min_size=16, max_size=16)
    drawn = chain.from_iterable(drawn_from(sixteen, random.Random(f"{seed}/{pool}")))
    return Draws(seed, *map(list, zip(*islice(drawn, POOL_SIZE), strict=True)))
