"""Lists the mappings that a kernel's declaration allows, the likeliest first. It asks where it cannot guess."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from msgspec import structs

from clconform.harness.signatures import memory_guesses, names
from clconform.harness.signatures.declarations import VOLUMES, Declared
from clconform.harness.signatures.launch_guesses import launches, units
from clconform.harness.signatures.launching import image_positions
from clconform.harness.signatures.meanings import IMAGE_ROLES, SAMPLER_FLAGS, Grid, Meaning, parse_meaning, value_of
from clconform.harness.signatures.reading import Reading, ask
from clconform.harness.signatures.value_guesses import assumed_values, operation_arguments
from clconform.reference.pixels import PixelType
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import KernelMapping

Meanings = dict[str, Meaning]

# Many kernels divide by a parameter, mix two images by it, or clamp between two. See also wider_ranges.py.
_ORDINARY_FLOATS = {"": "0.125..1", "low": "0.125..0.375", "high": "0.625..1"}


@dataclass
class Guesses:
    reading: Reading
    settled: Meanings = field(default_factory=dict)
    images: dict[str, list[Meanings]] = field(default_factory=dict)  # for each: itself, its step and its offset
    launches: list[tuple[Meanings, Grid]] = field(default_factory=list)  # the sizes, and the grid
    floats: list[str] = field(default_factory=list)  # the arguments whose range is a guess
    step: str = ""  # an argument that seems to be a step, but names no image

    def mapping(self, launch: int = 0, picks: Mapping[str, int] = {}) -> KernelMapping:
        sizes, grid = self.launches[launch]
        meanings = self.settled | sizes
        for name, choices in self.images.items():
            meanings |= choices[picks.get(name, 0)]
        arguments = [each.meaning(meanings[each.name]) for each in self.reading.declared]
        mapping = structs.replace(self.reading.blank, arguments=arguments, grid=str(grid))
        if self.reading.blank.op:
            # Which image a bare width measures is still open, so any of them counts as told.
            sides = [name for each, _ in self.launches for meaning in each.values() for name in meaning.names]
            mapping.assumed = assumed_values(self.reading, arguments, sides)
        return mapping


def guess(reading: Reading, written: Collection[str] | None = None) -> Guesses:
    """`written` names the arguments that a run changed. Until there is one, a doubtful buffer counts as in-out."""
    ask([text for each in reading.declared if (text := _misfit(each, reading.stated[each.name]))])
    roles = memory_guesses.operation_roles(reading) if reading.variant else memory_guesses.own_roles(reading, written)
    roles = {name: role or "in-out" for name, role in roles.items()}
    images = [each for each in reading.declared if roles.get(each.name) in IMAGE_ROLES]
    if not any(role in ("destination", "in-out") for role in roles.values()):
        raise CannotRun("it has no destination. Name one with --arg NAME=destination.")
    taken = operation_arguments(reading)
    free = [each for each in reading.declared if each.name not in taken]
    measures = {name: each for name, each in names.measures(free, images).items() if not str(reading.stated[name])}
    if any(each.what == "depth" for each in measures.values()) or (
        reading.code.uses_dimension(2) and not reading.grid.extents
    ):
        raise CannotRun(f"it works in three dimensions. {VOLUMES}. If the third is a channel, give --grid and --arg.")
    types: dict[str, PixelType] = {}
    if reading.variant:
        positions = image_positions([each.meaning(roles[each.name]) for each in images], reading.variant)
        types = memory_guesses.operand_types(reading, positions)
    guesses, questions = Guesses(reading, taken), []
    guesses.step = next((name for name, each in measures.items() if each == names.Measure("step")), "")
    for each in free:
        try:
            if each in images:
                meanings = memory_guesses.image_meanings(reading, each, roles[each.name], types.get(each.name))
                layouts = partial(_layouts, each, measures, types.get(each.name))
                guesses.images[each.name] = [layout for meaning in meanings for layout in layouts(meaning)]
            elif each.name not in measures:
                guesses.settled[each.name] = _other(guesses, each, roles.get(each.name, ""))
        except CannotRun as question:
            questions.append(str(question))
    ask([*questions, *_open_questions(reading, measures, roles)])
    _require_given_type(guesses)
    first = images[0].name
    pixel = types.get(first) or guesses.images[first][0][first].type
    assert pixel
    guesses.launches = list(launches(reading, measures, roles, pixel))
    return guesses


def _require_given_type(guesses: Guesses) -> None:
    """The tests are named after --type, so it must not be passed over."""
    given = guesses.reading.given
    types = {choices[0][name].type for name, choices in guesses.images.items()}
    is_open = not (guesses.reading.variant or any(each.type for each in guesses.reading.stated.values()))
    if given and is_open and types.isdisjoint({given.first, *given.destinations}):
        raise CannotRun(
            f"it has no image of the type {given.first}: leave out --type, or say --arg NAME={given.first}."
        )


def _misfit(argument: Declared, stated: Meaning) -> str:
    """Why what the user said cannot be true of this argument."""
    allowed = {
        "pointer": (*IMAGE_ROLES, "table", "null"),
        "image": tuple(IMAGE_ROLES),
        "local": ("local",),
    }.get(argument.kind, ())
    option, lanes = f"--arg {argument.name}={stated}", argument.type.lanes if argument.type else len(stated.values)
    if stated.role and stated.role not in allowed:
        return f"{option}: this argument takes {'one of ' + ', '.join(allowed) if allowed else 'no role'}."
    if stated.role in ("destination", "in-out") and argument.read_only:
        return f"{option}: the kernel declares it read-only."
    if argument.is_memory and stated.names and not (stated.role == "table" or len(stated.values) > 1):
        return f"{option}: that is none of the roles {', '.join(allowed)}."
    if argument.kind == "value" and (stated.size or stated.margin or len(stated.values) not in (0, 1, lanes)):
        return f"{option}: this argument takes a range, or {'one value' if lanes == 1 else f'{lanes} values'}."
    return ""


def _other(guesses: Guesses, argument: Declared, role: str) -> Meaning:
    """The meaning of an argument that is no image, size or parameter of an operation."""
    reading, name = guesses.reading, argument.name
    stated = reading.stated[name]
    if role:
        return memory_guesses.table_meaning(reading, argument) if role == "table" else stated
    if argument.kind == "local":
        if not stated.size:
            raise CannotRun(f"`{name}` is local memory: give its length, as in --arg '{name}=local[18*18]'.")
        return replace(stated, role="local")
    if argument.kind == "sampler":
        if not stated.flags or not set(stated.flags) <= set(SAMPLER_FLAGS):
            raise CannotRun(f"`{name}` is a sampler: describe it, as in --arg {name}=nearest:clamp_to_edge.")
        return stated
    if argument.type is None and not (stated.type and stated.values):
        raise CannotRun(f"`{name}` is a structure: give its numbers, as in --arg {name}=32FC1:0.5,2.")
    if stated.values or (stated.range and (reading.blank.op or not reading.variant)):
        return stated
    if reading.variant:
        params = [param.name for param in reading.variant.operation.params]
        example = f", or one that is worked out, as in --arg {name}={params[0]}" if params else ""
        whose = "the kernel under test" if reading.is_reference else reading.variant.operation.name
        raise CannotRun(f"`{name}` is no parameter of {whose}: give it a value{example}.")
    if argument.is_integer:
        raise CannotRun(f"`{name}` is an integer of unknown range: add --arg {name}=VALUE or --arg {name}=LOW..HIGH.")
    guesses.floats.append(name)
    return parse_meaning(_ORDINARY_FLOATS[names.like_a_limit(name)])


def _open_questions(reading: Reading, measures: Mapping[str, names.Measure], roles: Mapping[str, str]) -> Iterator[str]:
    if reading.code.uses_work_groups and not reading.blank.local_size:
        yield "it works in work-groups, and may be right for one shape alone: add --local-size X,Y."
    widths = [name for name, each in measures.items() if each.what == "cols"]
    if (
        len(widths) > 1
        and not reading.variant
        and not any(each.size or each.margin for each in reading.stated.values())
    ):
        name = next(name for name, role in roles.items() if role in ("destination", "in-out"))
        yield (
            f"it takes several widths, {' and '.join(widths)}: say how the sizes relate, as in "
            f"--arg '{name}=[cols//2,rows//2]', or --arg '{name}=[cols,rows]' if they are equal."
        )


def _layouts(
    image: Declared, measures: Mapping[str, names.Measure], pixel: PixelType | None, meaning: Meaning
) -> Iterator[Meanings]:
    """The image with its own step and offset, in each unit that they may have."""
    pixel = pixel or meaning.type
    assert pixel
    own = {name: m.what for name, m in measures.items() if m.owner == image.name and m.what in ("step", "offset")}
    if own and "planar" in meaning.flags and "offset" in own.values():
        return
    words = [f"//{image.type.size}"] if image.type and image.type.size > pixel.size else []  # of several pixels each
    for endings in product([*units(pixel).values(), *words], repeat=len(own)):
        if len(set(endings)) <= 1 or not image.points_to_bytes:
            values = {name: f"{image.name}.{own[name]}{ending}" for name, ending in zip(own, endings, strict=True)}
            yield {image.name: meaning} | {name: value_of(text) for name, text in values.items()}
