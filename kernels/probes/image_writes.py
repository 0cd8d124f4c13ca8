"""Probes of write_imagef and its like, on every format."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from clconform.harness.probes.probe import GROUP_SIZE, Place, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes import image_inputs
from clconform.kernels.probes.image_probe import ImageProbe
from clconform.kernels.probes.random_bits import RandomBits
from clconform.reference.builtins.answers import Claims
from clconform.reference.builtins.c_types import CType, extensions_for
from clconform.reference.builtins.image_conversions import image_after, written_as
from clconform.reference.builtins.image_formats import Format
from clconform.reference.builtins.image_sampling import Size
from clconform.reference.builtins.images import WRITES, Colours, ImageAccess, write_aspects
from clconform.reference.builtins.rows import Aspect
from clconform.reference.depths import Array

_SIZES = (Size(13, 11), Size(1, 1))
_NOT_STORED = (7, 9, 11, 13)  # in the lanes that the format has no channel for


class WriteProbe(ImageProbe):
    def __init__(
        self, row: ImageAccess, format: Format, aspects: Mapping[Colours, Aspect], form: str, in_quick: bool
    ) -> None:
        super().__init__(row, format, "write_only", form, in_quick)
        self.row, self.aspects = row, aspects

    def kernel(self) -> ProbeKernel:
        colour = CType(self.row.element, len(self.format.lanes))
        parameters = (self.parameter, "global const int2 *at", f"global const {colour} *colour")
        srgb = ["cl_khr_srgb_image_writes"] if self.format.is_srgb else []
        extensions = (*self.extensions, *srgb, *extensions_for([self.row.element]))
        return ProbeKernel(parameters, (f"{self.row.name}(image, at[i], colour[i]);",), extensions, shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        for colours in self.aspects:
            if colours == "plain":
                yield from (self._of_places(size, None, setting.claims) for size in _SIZES)
                if not setting.few:
                    yield self._of_places(image_inputs.drawn_size(setting.seed), setting.seed, setting.claims)
            else:
                for size, channels in image_inputs.channels_to_write(self.format, self.row.dtype, colours, setting.few):
                    yield self._case(colours, size, np.arange(size.pixels), channels, setting.claims)

    def _of_places(self, size: Size, seed: int | None, claims: Claims) -> ProbeCase:
        """One work-group writes the corners and some other pixels, each once. The rest must stay as they are."""
        corners = [0, size.cols - 1, size.pixels - size.cols, size.pixels - 1]
        places = np.array(list(dict.fromkeys([*corners, *RandomBits("places", seed).order(size.pixels)]))[:GROUP_SIZE])
        channels = image_inputs.plain_channels(self.format, self.row.dtype, len(places), seed)
        return replace(self._case("plain", size, places, channels, claims), drawn=seed is not None)

    def _case(self, kind: Colours, size: Size, places: Array, channels: Array, claims: Claims) -> ProbeCase:
        format = self.format
        colours = format.colours(channels, _NOT_STORED)
        written = written_as(format, colours, claims, roughly=kind == "plain")
        # The pixels that will be written start with values that are wrong for them.
        before = np.resize(image_inputs.plain_pixels(format, _SIZES[0], None), (size.pixels, format.strides[0]))
        before[places, : written.lo.shape[1]] = written.rejected_values()
        at = np.stack(np.divmod(places, size.cols)[::-1], axis=1).astype(np.int32)
        buffers = [
            ProbeBuffer("image", before, image_after(format, before, places, written), per_item=size.pixels == 1),
            ProbeBuffer("at", at),
            ProbeBuffer("colour", colours),
        ]

        def one_pixel(wrong: Place) -> ProbeCase:
            item = int(np.argmax(places == wrong.row))  # the first, if the wrong pixel is one that none writes
            return self._case(kind, Size(1, 1), np.array([0]), channels[[item]], claims)

        return ProbeCase(
            buffers,
            len(places),
            [self.image(size), 1, 2],
            min(GROUP_SIZE, len(places)),
            independent=False,
            about=self.about(size),
            aspect=self.aspects[kind],
            reduced=one_pixel,
        )


def _probes(row: ImageAccess) -> Iterator[WriteProbe]:
    """On RGBA each kind of colour has a probe of its own, so that no fault hides another."""
    for format in row.formats:
        aspects = write_aspects(format)
        if format.order == "RGBA":
            for colours, aspect in aspects.items():
                form = "" if colours == "plain" else colours
                yield WriteProbe(row, format, {colours: aspect}, form, in_quick=True)
        else:
            yield WriteProbe(row, format, aspects, "", row.element != "half")


PROBES = [ProbeSet(row, partial(_probes, row)) for row in WRITES]
