"""Guesses the role and pixel type of each pointer and image object."""

from collections.abc import Collection
from dataclasses import replace

from clconform.harness.signatures import names
from clconform.harness.signatures.declarations import Declared
from clconform.harness.signatures.meanings import IMAGE_ROLES, Meaning, parse_meaning
from clconform.harness.signatures.reading import Reading
from clconform.reference.operands import Role
from clconform.reference.params import NumberArray
from clconform.reference.pixels import CHANNELS, PixelType
from clconform.reports.errors import CannotRun

ORDINARY_PIXELS = "0..1"
_ROLE_WORDS = {role: word for word, role in IMAGE_ROLES.items()}
_WRITTEN = ("destination", "in-out", "scratch")


def _plain_role(reading: Reading, argument: Declared) -> str:
    """What the user, the qualifiers or the name say. Empty if only running the kernel can tell."""
    name, stated = argument.name, reading.stated[argument.name]
    if stated.role:
        return stated.role
    is_image = names.like_an_output(name) or names.like_an_input(name)
    is_table = len(stated.values) > 1 or ((argument.like_a_table or names.like_a_table(name)) and not is_image)
    if argument.kind == "pointer" and is_table:
        return "table"
    if argument.read_only or names.like_an_input(name):
        return "source"
    return "destination" if argument.write_only or names.like_an_output(name) else ""


def own_roles(reading: Reading, written: Collection[str] | None) -> dict[str, str]:
    """`written` names the arguments that a run changed. Until there is one, doubtful roles are empty."""
    memory = [each for each in reading.declared if each.is_memory]
    roles = {each.name: _plain_role(reading, each) for each in memory}
    if written is not None:
        roles = {name: role or ("destination" if name in written else "source") for name, role in roles.items()}
    if not any(role in ("destination", "in-out", "") for role in roles.values()):
        free = [each.name for each in memory if not (each.read_only or reading.stated[each.name].role)]
        roles |= dict.fromkeys([name for name in free if roles[name] == "source"][-1:], "destination")
    return roles


def operation_roles(reading: Reading) -> dict[str, str]:
    """Shares an operation's images out among the arguments."""
    assert reading.variant
    operation, memory = reading.variant.operation, [each for each in reading.declared if each.is_memory]
    wanted = {operand.name: _ROLE_WORDS[operand.role] for operand, _ in reading.variant.operands}
    tables = [param.name for param in operation.params if isinstance(param, NumberArray)]
    roles = {each.name: reading.stated[each.name].role for each in memory}
    for each in memory:
        has_table = tables or operation.model is None or len(memory) > len(wanted)
        is_table = each.name in tables or (has_table and _plain_role(reading, each) == "table")
        same_name = wanted.get(each.name, "") if set(wanted) <= set(roles) else ""
        roles[each.name] = roles[each.name] or same_name or ("table" if is_table else "")

    def give(word: str, likely: list[Declared]) -> None:
        for each in likely:
            if not roles[each.name] and list(roles.values()).count(word) < list(wanted.values()).count(word):
                roles[each.name] = word

    writable = [each for each in reversed(memory) if not each.read_only]
    for word in ("destination", "in-out"):
        give(
            word,
            [each for role in ("destination", "", "source") for each in writable if _plain_role(reading, each) == role]
            + writable,
        )
    give("mask", [each for each in memory if names.like_a_mask(each.name)] + memory[::-1])
    return {name: role or "source" for name, role in roles.items()}


def table_meaning(reading: Reading, argument: Declared) -> Meaning:
    name, stated = argument.name, replace(reading.stated[argument.name], role="table")
    arrays = [p.name for p in reading.variant.operation.params if isinstance(p, NumberArray)] if reading.variant else []
    if name in arrays or (len(arrays) == 1 and not stated.values and reading.blank.op):
        return Meaning("table", type=stated.type, values=(name if name in arrays else arrays[0],))
    if argument.type is None and stated.type is None:
        raise CannotRun(_unknown_type(name))
    is_whole = (stated.type or argument.type).dtype.kind != "f"  # type: ignore[union-attr]
    if len(stated.values) > 1 or stated.names or (stated.values and not stated.size):
        return stated
    if not stated.size or (is_whole and not (stated.range or stated.values)):
        raise CannotRun(
            f"`{name}` looks like a table. Give its length and range, as in --arg '{name}=table[9]:0..1', or its "
            f"entries, as in --arg {name}=1,2,1. If it is an image, say --arg {name}=source."
        )
    return stated if stated.range or stated.values else replace(stated, range=parse_meaning(ORDINARY_PIXELS).range)


def _unknown_type(name: str) -> str:
    return (
        f"`{name}` does not point to pixels. Give a type, as in --arg {name}=32FC4, or a structure's numbers, as in "
        f"--arg {name}=32SC1:0,0,cols,rows, or --arg {name}=null."
    )


def _pixel_types(reading: Reading, argument: Declared, role: str) -> list[PixelType]:
    """The likeliest first."""
    name, own, given = argument.name, argument.pixel, reading.given
    wanted = given and (given.destinations[0] if role in _WRITTEN else given.first)
    if stated := reading.stated[name].type:
        return [stated]
    if role == "mask":
        return [PixelType("8U", 1)]
    if argument.kind == "image" or (argument.points_to_bytes and reading.code.casts_pointers):
        if not wanted:
            what = "an image object" if argument.kind == "image" else "bytes that the kernel casts"
            raise CannotRun(f"`{name}` is {what}: give its type, as in --type 32FC4 or --arg {name}=8UC1.")
        others = CHANNELS if argument.kind == "pointer" and role == "destination" else ()
        return [PixelType(wanted.depth, channels) for channels in dict.fromkeys((wanted.channels, *others))]
    if own is None:
        raise CannotRun(_unknown_type(name))
    if own.channels > 1:
        return [own]
    depth = wanted.depth if wanted and argument.points_to_bytes and wanted.dtype.itemsize == 1 else own.depth
    has_objects = any(each.kind == "image" for each in reading.declared)
    first = wanted.channels if wanted and not has_objects else 1
    return [PixelType(depth, channels) for channels in dict.fromkeys((first, *CHANNELS))]


def _fitted_to_object(reading: Reading, name: str, meaning: Meaning, pixel: PixelType) -> Meaning:
    """OpenCL leaves it undefined to read an image object with the function for another kind of value."""
    if pixel.channels == 3 or pixel.dtype.itemsize == 8:
        raise CannotRun(f"`{name}` is an image object, and OpenCL has no image format for {pixel}.")
    kinds = reading.code.image_kinds(name)
    only_floats = kinds == {"f"} or not (kinds or reading.code.mentions("(read|write)_imageu?i"))
    if only_floats and not pixel.is_float and pixel.dtype.itemsize <= 2:
        return replace(meaning, flags=tuple({*meaning.flags, "normalized"}))
    if kinds and pixel.dtype.kind not in kinds:
        example = {"f": "32F", "u": "16U", "i": "16S"}[min(kinds)]
        raise CannotRun(f"the kernel does not use `{name}` as {pixel}: give a type such as --arg {name}={example}C1.")
    return meaning


def image_meanings(reading: Reading, argument: Declared, role: str, pixel: PixelType | None = None) -> list[Meaning]:
    """What an image may be, the likeliest first. `pixel` is its type if an operation says."""
    name, stated, spec = argument.name, reading.stated[argument.name], reading.checked.spec
    if argument.kind == "image" and names.like_a_table(name) and not (pixel or stated.role or stated.size):
        raise CannotRun(f"`{name}` looks like a table: give its size, as in --arg '{name}=source[256,256]'.")
    roles = [role]
    if not (pixel or stated.role):
        memory = [each for each in reading.declared if each.is_memory and not each.like_a_table]
        is_mask = names.like_a_mask(name) and argument.points_to_bytes
        if role == "source" and is_mask and sum(names.like_a_mask(each.name) for each in memory) == 1:
            roles = ["mask", "source"]
        elif role == "destination" and not any(_is_image(reading, each) for each in memory if each is not argument):
            roles = ["destination", "in-out"] if not argument.write_only else roles
    meanings = []
    for word in roles:
        for each in [pixel] if pixel else _pixel_types(reading, argument, word):
            meaning = replace(stated, role=word, type=None if pixel else each)
            if word in ("source", "in-out") and not (stated.range or stated.values or "any" in stated.flags):
                usual = ORDINARY_PIXELS if each.is_float and not pixel else "any"
                meaning = replace(meaning, range=parse_meaning(spec.values or usual).range)
            meanings.append(_fitted_to_object(reading, name, meaning, each) if argument.kind == "image" else meaning)
            if may_be_planar(argument, each) and "planar" not in stated.flags:
                meanings.append(replace(meaning, flags=(*meaning.flags, "planar")))
    return meanings


def _is_image(reading: Reading, argument: Declared) -> bool:
    return _plain_role(reading, argument) not in ("table", "null")


def may_be_planar(argument: Declared, pixel: PixelType) -> bool:
    own = argument.pixel
    return own is not None and own.channels == 1 < pixel.channels and own.size == pixel.dtype.itemsize


def operand_types(reading: Reading, positions: dict[str, int]) -> dict[str, PixelType]:
    """The type of the operation's image for each argument. Refuses one that the kernel's pointer cannot be."""
    assert reading.variant
    types = {name: reading.variant.operands[position][1] for name, position in positions.items()}
    for each in reading.declared:
        pixel, own = types.get(each.name), each.pixel
        if pixel and each.kind == "pointer" and not reading.stated[each.name].type:
            takes_any = each.points_to_bytes and (reading.code.casts_pointers or pixel.dtype.itemsize == 1)
            is_mask = reading.variant.operands[positions[each.name]][0].role is Role.MASK and each.points_to_bytes
            if not (takes_any or is_mask or own in (pixel, PixelType(pixel.depth, 1))):
                what = f"{reading.variant.id} has {pixel} there"
                raise CannotRun(f"`{each.name}` does not point to such pixels: {what}. Choose another --type.")
    return types
