"""Proposes wider ranges for the floats that the user gave none. Each is used only if the kernel copes with it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from clconform.harness.signatures import names
from clconform.harness.signatures.meanings import Meaning
from clconform.harness.signatures.reading import Reading

# Pixels above 1 are ordinary in an image of floats. Sums of much larger ones would not keep to the default tolerance.
_BRIGHTEST = "4"


def wider_ranges(
    reading: Reading, meanings: dict[str, Meaning], floats: Collection[str]
) -> Iterator[dict[str, Meaning]]:
    """First for the pixels, and then for the parameters that `floats` names."""
    results = [each.type for each in meanings.values() if each.role in ("destination", "in-out")]
    # A kernel that turns floats into integers nearly always takes 1 for white.
    if not (reading.variant or reading.checked.spec.values) and all(each and each.is_float for each in results):
        yield {
            name: replace(each, range=(each.range[0], _BRIGHTEST))
            for name, each in meanings.items()
            if each.role in ("source", "in-out") and each.range and _is_a_picture_with_no_range(reading, name)
        }
    # Near zero, a divisor magnifies rounding errors. A lower limit is seldom one.
    kinds = ("low",) if reading.code.divides_by_a_variable else ("low", "")
    yield {
        name: replace(meanings[name], range=("0", meanings[name].range[1]))
        for name in floats
        if names.like_a_limit(name) in kinds
    }


def _is_a_picture_with_no_range(reading: Reading, name: str) -> bool:
    return not (reading.stated[name].range or names.like_a_mask(name) or names.like_a_table(name))
