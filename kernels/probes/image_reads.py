"""Probes of read_imagef and its like: every format, with no sampler and with each that is defined."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import PackedArgument, Sampler
from clconform.harness.probes.probe import Place, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes import image_inputs
from clconform.kernels.probes.image_probe import ImageProbe
from clconform.reference.builtins.answers import Answer, Claims
from clconform.reference.builtins.c_types import CType, extensions_for
from clconform.reference.builtins.image_conversions import read_as
from clconform.reference.builtins.image_formats import Format
from clconform.reference.builtins.image_sampling import NO_SAMPLER, SAMPLINGS, Sampling, Size, sampled
from clconform.reference.builtins.images import (
    READS,
    ImageAccess,
    conversion_aspect,
    extremes_aspect,
    missing_lanes,
    sampling_aspect,
)
from clconform.reference.builtins.rows import Aspect
from clconform.reference.depths import Array
from clconform.reports.formats.image_codes import ADDRESSING_MODES, FILTER_MODES

_SIZES = (Size(5, 3), Size(1, 1), Size(4, 8))
# This mode is tried inside the image first. A fault that shows there too is not one of any addressing mode.
_USUAL_ADDRESSING = "clamp_to_edge"
_PLAIN = (Sampling("int", _USUAL_ADDRESSING), Sampling("float", _USUAL_ADDRESSING))
_QUICK_DECLARED = (_PLAIN[0], Sampling("float", "clamp"), Sampling("normalised", "mirrored_repeat", "linear"))


class ReadProbe(ImageProbe):
    by_lane = True

    def __init__(
        self, row: ImageAccess, format: Format, samplings: Sequence[Sampling], form: str, in_quick: bool
    ) -> None:
        """The samplings all need the same kernel."""
        super().__init__(row, format, "read_only", form, in_quick)
        self.row, self.samplings = row, samplings

    def kernel(self) -> ProbeKernel:
        coordinates, addressing, filter, declared = self.samplings[0]
        parameters = [
            self.parameter,
            f"global const {'int2' if coordinates == 'int' else 'float2'} *at",
            f"global {CType(self.row.element, len(self.format.lanes))} *r",
        ]
        lines = [f"r[i] = {self.row.name}(image, {'sampler, ' if addressing else ''}at[i]);"]
        if declared:
            flags = f"NORMALIZED_COORDS_{coordinates == 'normalised'}", f"ADDRESS_{addressing}", f"FILTER_{filter}"
            lines.insert(0, f"const sampler_t sampler = {' | '.join(f'CLK_{each.upper()}' for each in flags)};")
        elif addressing:
            parameters.append("sampler_t sampler")
        extensions = (*self.extensions, *extensions_for([self.row.element]))
        return ProbeKernel(tuple(parameters), tuple(lines), extensions, shares_entry=False)

    def _defined(self, embedded: bool) -> list[Sampling]:
        no_linear = embedded and self.format.dtype.kind == "f"
        return [each for each in self.samplings if not (no_linear and each.filter == "linear")]

    def lacking(self, found: Found) -> str:
        if not self._defined(found.record.embedded):
            return "the embedded profile need not filter images of floats or halves"
        return super().lacking(found)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        samplings = self._defined(setting.claims.embedded)
        for sampling in samplings:
            if sampling.addressing == _USUAL_ADDRESSING:
                yield from self._of_places(sampling, setting, inside=True)
        for sampling in samplings:
            yield from self._of_places(sampling, setting)
        for sampling in samplings:
            if sampling == NO_SAMPLER or sampling in _PLAIN:
                # A driver may convert with other code behind a sampler, so some values are read that way too.
                for size, pixels in image_inputs.every_pixel(self.format, setting.few or sampling != NO_SAMPLER):
                    yield self._of_values(sampling, size, pixels, setting.claims)
            if sampling.coordinates == "int" and sampling.addressing.startswith("clamp"):
                at = image_inputs.extreme_coordinates()
                yield self._sampled(sampling, _SIZES[0], None, at, extremes_aspect(self.format, sampling))

    def _of_places(self, sampling: Sampling, setting: Setting, inside: bool = False) -> Iterator[ProbeCase]:
        images: list[tuple[Size, int | None]] = [(size, None) for size in _SIZES]
        images = images[:2] if setting.few else [*images, (image_inputs.drawn_size(setting.seed), setting.seed)]
        reach = sampling._replace(addressing="none") if inside else sampling
        for size, seed in images:
            # To stay inside, the linear filter needs a second pixel along each side.
            if size.pixels > 1 or (reach.addressing, reach.filter) != ("none", "linear"):
                at = image_inputs.coordinates(reach, size, seed, setting.few)
                yield self._sampled(sampling, size, seed, at, sampling_aspect(self.format, sampling, inside))

    def _sampled(self, sampling: Sampling, size: Size, seed: int | None, at: Array, aspect: Aspect) -> ProbeCase:
        pixels = image_inputs.plain_pixels(self.format, size, seed)
        case = self._case(sampling, size, pixels, at, sampled(self.format, pixels, size, sampling, at, self.row.dtype))
        return replace(case, drawn=seed is not None, aspect=aspect, lane_aspects=missing_lanes(self.format, aspect))

    def _of_values(self, sampling: Sampling, size: Size, pixels: Array, claims: Claims) -> ProbeCase:
        """Work item i reads pixel i."""
        format = self.format
        answers = [
            read_as(format, format.unpacked(pixels, size.pixels, stride), self.row.dtype, claims)
            for stride in format.strides
        ]
        answer = Answer(reduce(or_, (each.accepted for each in answers))) if len(answers) > 1 else answers[0]
        at = np.stack(np.divmod(np.arange(size.pixels), size.cols)[::-1], axis=1)
        case = self._case(sampling, size, pixels, at.astype("i4" if sampling.coordinates == "int" else "f4"), answer)

        def one_pixel(wrong: Place) -> ProbeCase:
            pixel = np.resize(pixels.reshape(-1)[wrong.row * format.strides[-1] :], (1, format.strides[0]))
            alone = self._of_values(sampling, Size(1, 1), pixel, claims)
            return replace(alone, about=f"{alone.about}, and holds {', '.join(map(str, pixel[0]))}")

        return replace(case, aspect=conversion_aspect(format, sampling), reduced=one_pixel)

    def _case(self, sampling: Sampling, size: Size, pixels: Array, at: Array, answer: Answer) -> ProbeCase:
        buffers = [
            ProbeBuffer("image", pixels, per_item=False),
            ProbeBuffer("at", at),
            ProbeBuffer.result("r", answer, self.row.dtype, len(self.format.lanes)),
        ]
        arguments: list[PackedArgument] = [self.image(size), 1, 2]
        coordinates, addressing, filter, declared = sampling
        if addressing and not declared:
            arguments.append(Sampler(coordinates == "normalised", ADDRESSING_MODES[addressing], FILTER_MODES[filter]))
        sampler = f"; the sampler has {coordinates} coordinates, addressing {addressing} and the {filter} filter"
        case = ProbeCase(buffers, len(at), arguments, about=self.about(size) + (sampler if addressing else ""))
        return replace(case, group_size=min(case.group_size, case.items))


def _name(sampling: Sampling) -> str:
    return "_".join([*sampling[:3], *(["declared"] if sampling.declared else [])])


def _probes(row: ImageAccess) -> Iterator[ReadProbe]:
    """On RGBA each sampler has a probe of its own, so that no fault hides another. The other orders have a probe for
    integer coordinates, and one for each addressing mode with float coordinates."""
    samplings = [each for each in SAMPLINGS if each.filter == "nearest" or row.dtype.kind == "f"]
    together: dict[str, list[Sampling]] = {}
    for each in samplings:
        together.setdefault("int" if each.coordinates == "int" else each.addressing, []).append(each)
    first_of_order = {each.order: each for each in reversed(row.formats)}
    for format in row.formats:
        yield ReadProbe(row, format, [NO_SAMPLER], "", row.element != "half" or format.order == "RGBA")
        if format.order == "RGBA":
            for each in samplings:
                is_plain = each._replace(filter="nearest") in _PLAIN and row.element == "float"
                yield ReadProbe(row, format, [each], _name(each), format == row.usual or is_plain)
        else:
            shows_border = format == first_of_order[format.order] and row.element != "half"
            for form, some in together.items():
                yield ReadProbe(row, format, some, form, form == "int" and shows_border)
    for each in samplings:
        declared = each._replace(declared=True)
        in_quick = each in (_QUICK_DECLARED if row.element == "float" else _QUICK_DECLARED[:1])
        yield ReadProbe(row, row.usual, [declared], _name(declared), in_quick)


PROBES = [ProbeSet(row, partial(_probes, row)) for row in READS]
