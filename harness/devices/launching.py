"""Runs in a child: gives kernels their arguments, and launches them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyopencl as cl

from clconform.harness.devices import quirks
from clconform.harness.devices.protocol import Enqueue, ImageObject, Local, Sampler
from clconform.reports.formats.image_codes import ACCESS_FLAGS

_enqueue_copy: Any = cl.enqueue_copy  # its annotations lack the `offset` that images need


class Launcher:
    """Launches one program's kernels. Keep it until they end, since it keeps their arguments alive."""

    def __init__(self, context: cl.Context, queue: cl.CommandQueue, kernels: Mapping[str, cl.Kernel]) -> None:
        self._context, self._queue, self._kernels = context, queue, kernels
        self._alive: list[object] = []  # PoCL lets go of a sampler that a queued launch still needs

    def enqueue(self, buffers: Sequence[cl.Buffer], launches: Sequence[Enqueue]) -> cl.Event | None:
        """Queue one case. Returns the event that ends it."""
        images: dict[ImageObject, cl.Image] = {}
        end = None
        for entry, arguments, global_size, local_size in launches:
            kernel: Any = self._kernels[entry]
            for index, argument in enumerate(arguments):
                if isinstance(argument, bytes):
                    quirks.set_value_argument(kernel, index, argument)
                elif isinstance(argument, int):
                    kernel.set_arg(index, buffers[argument])
                elif isinstance(argument, ImageObject):
                    if argument not in images:
                        images[argument] = self._image(argument, buffers[argument.buffer])
                    kernel.set_arg(index, images[argument])
                elif isinstance(argument, Sampler):
                    self._alive.append(sampler := cl.Sampler(self._context, *argument))
                    kernel.set_arg(index, sampler)
                else:
                    kernel.set_arg(index, cl.LocalMemory(argument.size) if isinstance(argument, Local) else None)
            end = cl.enqueue_nd_range_kernel(self._queue, kernel, global_size, local_size)
        for each, image in images.items():
            region = (each.cols, each.rows)
            end = _enqueue_copy(self._queue, buffers[each.buffer], image, offset=0, origin=(0, 0), region=region)
        return end

    def _image(self, wanted: ImageObject, pixels: cl.Buffer) -> cl.Image:
        shape, format = (wanted.cols, wanted.rows), cl.ImageFormat(wanted.order, wanted.channel_type)
        image = cl.create_image(self._context, ACCESS_FLAGS[wanted.access], format, shape)
        _enqueue_copy(self._queue, image, pixels, offset=0, origin=(0, 0), region=shape)
        self._alive.append(image)
        return image
