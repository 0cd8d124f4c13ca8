"""Turns a `Launch` into what the driver is given, and refuses the mistakes that would look like findings."""

import operator
import re
import struct
from collections.abc import Sequence
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from clconform.harness.bindings.image_objects import image_object
from clconform.harness.bindings.launch import SLOT, Argument, Launch
from clconform.harness.cases.case import Buffer, Case, Image
from clconform.harness.devices.protocol import (
    Enqueue,
    ImageObject,
    Kernel,
    KernelParameter,
    Local,
    PackedArgument,
    Sampler,
    Table,
)
from clconform.reference.depths import C_TYPES, DType
from clconform.reports.errors import CannotRun

_INT = struct.Struct("i").pack
# For an exact grid that the case's own shape does not divide. They are few, since PoCL compiles again for each.
_PLAIN_WORK_GROUPS = ((16, 1), (1, 1))


class ValueType(NamedTuple):
    """The type of a parameter that is passed by value."""

    dtype: DType
    lanes: int

    @property
    def size(self) -> int:
        return self.dtype.itemsize * (4 if self.lanes == 3 else self.lanes)


@cache
def named_type(name: str) -> ValueType | None:
    """None unless the name is one of OpenCL C's own scalars or vectors."""
    match = re.fullmatch(r"([a-z]+)(\d*)", re.sub(r"^unsigned ", "u", name))
    return ValueType(C_TYPES[match[1]], int(match[2] or 1)) if match and match[1] in C_TYPES else None


def _parts(argument: Argument) -> Sequence[Argument]:
    if not isinstance(argument, Image):
        return (argument,)
    if argument.storage == "image":
        return (image_object(argument),)
    count = {"roi": 3, "pitched": 2}.get(argument.storage, 1)
    return (argument.buffer, argument.step, argument.offset)[:count]


def packed(arguments: Sequence[Argument], slot: int) -> list[PackedArgument]:
    result: list[PackedArgument] = []
    for argument in arguments:
        if isinstance(argument, Image) and argument.storage == "roi":  # by far the most common, so it comes first
            result += argument.buffer.number, _INT(argument.step), _INT(argument.offset)
        elif isinstance(argument, int):
            if not -(2**31) <= argument < 2**31:
                raise CannotRun(f"{argument} does not fit an int: give it a size, as in numpy.int64(x)")
            result.append(_INT(argument))
        elif isinstance(argument, Image):
            result += packed(_parts(argument), slot)
        elif isinstance(argument, Buffer):
            result.append(argument.number)
        elif argument is SLOT:
            result.append(_INT(slot))
        elif isinstance(argument, np.generic | np.ndarray):
            result.append(argument.tobytes())
        elif argument is None or isinstance(argument, Table | Local | ImageObject | Sampler):
            result.append(argument)
        else:
            raise CannotRun(f"cannot pass {argument!r} to a kernel: give it a size, as in numpy.float32(x)")
    return result


def check_arguments(entry: str, kernel: Kernel, launch: Launch, case: Case) -> None:
    """Drivers tend to crash on these mistakes, or to compute nonsense."""
    parameters, arguments = kernel.parameters or [], [part for each in launch.arguments for part in _parts(each)]
    signature = f"{entry}({', '.join(f'{each.type_name} {each.name}' for each in parameters)})"
    if len(arguments) != kernel.arity:
        raise CannotRun(f"the binding passes {len(arguments)} arguments, but {signature} takes {kernel.arity}")
    for parameter, argument in zip(parameters, arguments, strict=False):
        if given := _misfit(parameter, argument, case):
            raise CannotRun(f"the binding passes {given} for `{parameter.name}` of {signature}")


def require_one_format(launches: Sequence[Enqueue], case: Case) -> None:
    """Each format would be a copy of its own, and one launch would not see what another wrote."""
    objects = {each for launch in launches for each in launch.arguments if isinstance(each, ImageObject)}
    for image in case.images:
        if sum(each.buffer == image.buffer.number for each in objects) > 1:
            raise CannotRun(f"the binding passes {image.name} as image objects of different formats")


def _misfit(parameter: KernelParameter, argument: Argument, case: Case) -> str:
    """What the argument is, if that does not fit the parameter."""
    if isinstance(argument, ImageObject):
        return "" if parameter.type_name.endswith("image2d_t") else "a two-dimensional image object"
    if isinstance(argument, Sampler):
        return "" if parameter.type_name == "sampler_t" else "a sampler"
    if parameter.access:
        return 'something other than an image with `storage="image"`'
    if parameter.type_name == "sampler_t":
        return "something other than a `sampler()`"
    if isinstance(argument, Local):
        return "" if parameter.space == "local" and argument.size > 0 else f"{argument.size} bytes of local memory"
    if isinstance(argument, Buffer) and not 0 <= argument.number < len(case.buffers):
        return "a buffer that the case does not have"
    if isinstance(argument, Buffer) and any(
        each.buffer == argument and each.storage == "image" for each in case.images
    ):
        return "the buffer of an image object"
    if isinstance(argument, Table) and not (isinstance(argument.contents, bytes) and argument.contents):
        return "a Table whose contents are empty or are not bytes"
    if argument is None or isinstance(argument, Buffer | Table):
        return "" if parameter.space in ("global", "constant") else "a buffer"
    if parameter.space != "private":
        return "a value"
    if (wanted := named_type(parameter.type_name)) is None:
        return ""
    if not isinstance(argument, np.generic | np.ndarray):
        return "" if wanted.size == 4 and wanted.dtype.kind != "f" else "a Python int, which is an OpenCL int,"
    # A vector may hold raw bits, but one number of the other kind is a slip.
    other_kind = isinstance(argument, np.generic) and (argument.dtype.kind == "f") != (wanted.dtype.kind == "f")
    return f"{argument.nbytes} bytes of {argument.dtype}" if argument.nbytes != wanted.size or other_kind else ""


def _extents(what: str, given: object, least: int) -> tuple[int, ...]:
    try:
        extents = tuple(map(operator.index, given))  # type: ignore[call-overload]
    except TypeError:
        extents = ()
    if not 1 <= len(extents) <= 3 or min(extents) < least:
        raise CannotRun(f"a Launch's {what} must be a tuple of 1 to 3 whole numbers, each {least} or more: {given!r}")
    return extents


def enqueue(entry: str, kernel: Kernel, launch: Launch, arguments: list[PackedArgument], case: Case) -> Enqueue:
    size = _extents("global_size", launch.global_size, 0)
    if launch.local_size is None:
        return Enqueue(entry, arguments, size, None)
    if launch.local_size == "exact":
        return Enqueue(entry, arguments, size, _dividing_work_group(entry, kernel, case.work_group, size))
    if launch.local_size == "auto":
        local = _work_group(kernel, case.work_group, len(size))
    elif len(local := _extents("local_size", launch.local_size, 1)) != len(size):
        raise CannotRun(f"a Launch's local_size {local} does not have the dimensions of its global_size {size}")
    size = tuple(-(-extent // group) * group for extent, group in zip(size, local, strict=True))
    return Enqueue(entry, arguments, size, local)


def _dividing_work_group(entry: str, kernel: Kernel, wanted: tuple[int, int], size: tuple[int, ...]) -> tuple[int, ...]:
    for shape in (wanted, *_PLAIN_WORK_GROUPS):
        local = _work_group(kernel, shape, len(size))
        if not any(extent % group for extent, group in zip(size, local, strict=True)):
            return local
    raise CannotRun(
        f"{entry} requires work-groups of {local}, which do not divide the exact grid {size}: "
        "give the binding a `size_multiple`"
    )


def _work_group(kernel: Kernel, wanted: tuple[int, int], dimensions: int) -> tuple[int, ...]:
    if kernel.required_work_group:
        return kernel.required_work_group[:dimensions]
    return _within(kernel.max_work_group, wanted, dimensions)


@cache
def _within(most_items: int, wanted: tuple[int, int], dimensions: int) -> tuple[int, ...]:
    shape = [prod(wanted)] if dimensions == 1 else [*wanted, 1][:dimensions]
    while prod(shape) > most_items:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)
