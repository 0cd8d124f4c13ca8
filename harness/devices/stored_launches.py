"""Turns what a driver was given into its stored form, and back."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from clconform.harness.devices.invocation import Source
from clconform.harness.devices.protocol import Enqueue, ImageObject, Local, PackedArgument, Sampler, Table
from clconform.reports.formats import layout
from clconform.reports.formats.saved_case import (
    Packed,
    SavedArgument,
    SavedImageObject,
    SavedInvocation,
    SavedLaunch,
    SavedSampler,
)

_MAX_WORK_ITEMS = 2**33


def stored_invocation(source: Source, launches: Sequence[Enqueue] = ()) -> SavedInvocation:
    def stored(argument: PackedArgument) -> SavedArgument:
        return SavedArgument(
            buffer=argument if isinstance(argument, int) else None,
            value=argument if isinstance(argument, bytes) else None,
            table=argument.contents if isinstance(argument, Table) else None,
            local=argument.size if isinstance(argument, Local) else None,
            image=SavedImageObject(**argument._asdict()) if isinstance(argument, ImageObject) else None,
            sampler=SavedSampler(**argument._asdict()) if isinstance(argument, Sampler) else None,
        )

    return SavedInvocation(
        source=Packed.of(source.text.encode()),
        options=list(source.options),
        launches=[
            SavedLaunch(
                entry=launch.entry,
                arguments=[stored(argument) for argument in launch.arguments],
                global_size=list(launch.global_size),
                local_size=list(launch.local_size) if launch.local_size else None,
            )
            for launch in launches
        ],
    )


def restored_launch(launch: SavedLaunch) -> Enqueue:
    def restored(argument: SavedArgument) -> PackedArgument:
        if argument.buffer is not None:
            return argument.buffer
        if argument.image:
            return ImageObject(**structs.asdict(argument.image))
        if argument.sampler:
            return Sampler(**structs.asdict(argument.sampler))
        if argument.table is not None:
            return Table(argument.table)
        return argument.value if argument.local is None else Local(argument.local)

    size, local = tuple(launch.global_size), tuple(launch.local_size or ())
    layout.require(0 < np.prod(size, dtype=float) <= _MAX_WORK_ITEMS, "a global size is absurd")
    layout.require(all(local), "a local size is zero")
    return Enqueue(launch.entry, [restored(argument) for argument in launch.arguments], size, local or None)
