"""Chooses few variants that between them have every type, and every pair of features."""

from collections.abc import Sequence
from itertools import combinations

from clconform.harness.cases.variant import Variant


def covering_pairs(variants: Sequence[Variant]) -> list[Variant]:
    """The features are the depths, the channel count, the code path and each compile-time choice."""
    # Each pair is one bit of a number, since this runs at the start of every command and sets would be slow.
    bits: dict[object, int] = {}
    covers = []
    for variant in variants:
        features = [variant.src.depth, variant.dst.depth, variant.src.channels, variant.path, *variant.fixed]
        pairs = [variant.signature.label, *combinations(enumerate(features), 2)]
        covers.append(sum(bits.setdefault(pair, 1 << len(bits)) for pair in pairs))
    uncovered, chosen, start = 2 ** len(bits) - 1, set(), 0
    while uncovered:
        gains = [(cover & uncovered).bit_count() for cover in covers]
        # The search starts somewhere else each time, or the first path and choices would win every tie.
        start = (start + 7919) % len(gains)
        best = (start + (gains[start:] + gains[:start]).index(max(gains))) % len(gains)
        uncovered &= ~covers[best]
        chosen.add(best)
    return [variants[index] for index in sorted(chosen)]
