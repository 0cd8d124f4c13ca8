"""Lists the images that a step may serve, if its name does not say. Those can then be tested with padded rows."""

from collections.abc import Iterator
from dataclasses import replace

from clconform.harness.signatures.meanings import IMAGE_ROLES, SAME_STEP, Meaning, value_of
from clconform.harness.signatures.reading import Reading


def ways_to_share(reading: Reading, meanings: dict[str, Meaning], step: str) -> Iterator[dict[str, Meaning]]:
    """The likeliest first: all images, the sources, the destinations, and each alone. So far `step` is a width."""
    pointers = {each.name: meanings[each.name] for each in reading.declared if each.kind == "pointer"}
    images = [
        name
        for name, each in pointers.items()
        if each.role in IMAGE_ROLES and not (each.size or each.margin or "planar" in each.flags)
    ]
    read = [name for name in images if pointers[name].role in ("source", "mask")]
    groups = [images, read, [name for name in images if name not in read], *([name] for name in images)]
    _, _, factor = meanings[step].values[0].partition("cols")
    for group in dict.fromkeys(tuple(each) for each in groups if each):
        sharing = {name: replace(pointers[name], flags=(*pointers[name].flags, SAME_STEP)) for name in group}
        yield {step: value_of(f"{group[0]}.step_in_pixels{factor}")} | (sharing if len(group) > 1 else {})
