"""Probes of get_image_width and its like."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from clconform.harness.devices.discovery import Found
from clconform.harness.probes.probe import GROUP_SIZE, ProbeBuffer, ProbeCase, ProbeKernel, ProbeSet, Setting
from clconform.kernels.probes.image_probe import ImageProbe, codes_of
from clconform.reference.builtins.answers import exactly
from clconform.reference.builtins.c_types import CType
from clconform.reference.builtins.image_formats import FORMATS, Format
from clconform.reference.builtins.image_sampling import Size
from clconform.reference.builtins.images import QUERIES, ImageQuery
from clconform.reports.formats.image_codes import CONSTANT_NAMES, Access

_SIZES = (Size(5, 3), Size(1, 1), Size(2048, 2), Size(1, 2047))
_USUAL = Format("RGBA", "UNORM_INT8")
_OF_SIZES = (_USUAL, Format("RGBA", "FLOAT"), Format("R", "UNORM_INT16"), Format("DEPTH", "FLOAT"))


class QueryProbe(ImageProbe):
    def __init__(self, row: ImageQuery, format: Format, access: Access, in_quick: bool) -> None:
        super().__init__(row, format, access, "" if access == "read_only" else access, in_quick)
        self.row = row

    def kernel(self) -> ProbeKernel:
        parameters = (self.parameter, f"global {CType('int', self.row.lanes)} *r")
        return ProbeKernel(parameters, (f"r[i] = {self.row.name}(image);",), self.extensions, shares_entry=False)

    def cases(self, setting: Setting) -> Iterator[ProbeCase]:
        for size in _SIZES[:1] if self.row.of_format else _SIZES:
            pixels = np.zeros((size.pixels, self.format.strides[0]), self.format.dtype)
            right = np.tile(np.array(self.row.model(size, *codes_of(self.format)), np.int32), (GROUP_SIZE, 1))
            result = ProbeBuffer.result("r", exactly(right), right.dtype, self.row.lanes)
            buffers = [ProbeBuffer("image", pixels, per_item=False), result]
            yield ProbeCase(buffers, GROUP_SIZE, [self.image(size), 1], about=self.about(size))


class OtherFormats(QueryProbe):
    """Stands for the formats that we do not know, so that a report names those that a device lists. It never runs."""

    def __init__(self, row: ImageQuery) -> None:
        super().__init__(row, _USUAL, "read_only", in_quick=True)
        self.type, self.id = "other_formats", f"{row.op}-other_formats"

    def lacking(self, found: Found) -> str:
        others = {each for listed in found.image_formats.values() for each in listed} - set(map(codes_of, FORMATS))
        names = [" with ".join(CONSTANT_NAMES.get(code, hex(code)) for code in each) for each in sorted(others)]
        if not names:
            return "the device lists no image format that has no probe"
        return f"the device lists image formats that have no probe: {', '.join(names)}"


def _probes(row: ImageQuery) -> Iterator[QueryProbe]:
    formats = list(_OF_SIZES)
    if row.of_format:  # each order once, and each channel type
        of_order = {each.order: each for each in reversed(FORMATS)}
        of_type = {each.channel_type: each for each in reversed(FORMATS)}
        formats = [each for each in FORMATS if each in (of_order[each.order], of_type[each.channel_type])]
    for format in formats:
        yield QueryProbe(row, format, "read_only", in_quick=format in _OF_SIZES[:2] or format.order == "BGRA")
    yield QueryProbe(row, _USUAL, "write_only", in_quick=False)
    if row.name == "get_image_channel_order":
        yield OtherFormats(row)


PROBES = [ProbeSet(row, partial(_probes, row)) for row in QUERIES]
