"""Shows a mapping in the words of the options that would correct it."""

import textwrap
from collections.abc import Iterator, Sequence

from clconform.reports.formats.saved_case import KernelMapping

_WIDTH = 100


def mapping_lines(mapping: KernelMapping) -> list[str]:
    """A line for the memory, one for the values, and one for the launch."""
    if mapping.arguments is None:
        groups = ["the standard convention"]
    else:
        groups = [
            "  ".join(f"{each.name}={each.meaning}" for each in mapping.arguments if (each.kind == "value") == values)
            for values in (False, True)
        ]
    groups += ["assumed: " + "  ".join(f"{name}={text}" for name, text in mapping.assumed.items())] * bool(
        mapping.assumed
    )
    launch = [f"--grid {mapping.grid}"] if mapping.grid else []
    launch += [f"--local-size {','.join(map(str, mapping.local_size))}"] if mapping.local_size else []
    wrapper = textwrap.TextWrapper(_WIDTH, "  ", "  ", break_long_words=False, break_on_hyphens=False)
    return [line for group in (*groups, "  ".join(launch)) for line in wrapper.wrap(group)]


def describe_mappings(mappings: Sequence[KernelMapping]) -> Iterator[str]:
    """Types that are mapped alike are shown once."""
    blocks: dict[str, None] = {}
    for mapping in mappings:
        block = [f"{mapping.entry}:", *mapping_lines(mapping)] if mapping.entry else []
        if other := mapping.reference:
            block += f"{other.entry}, its reference:", *mapping_lines(other)
        blocks["\n".join(block)] = None
    return filter(None, blocks)
