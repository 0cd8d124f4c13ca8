"""What all probes of images share: the format, and whether the device lists it."""

from clconform.harness.devices.discovery import Found
from clconform.harness.devices.protocol import ImageObject
from clconform.harness.probes.probe import Probe
from clconform.reference.builtins.image_formats import Format
from clconform.reference.builtins.image_sampling import Size
from clconform.reference.builtins.rows import Builtin
from clconform.reports.formats.image_codes import CHANNEL_TYPE_CODES, ORDER_CODES, Access


def codes_of(format: Format) -> tuple[int, int]:
    return ORDER_CODES[format.order], CHANNEL_TYPE_CODES[format.channel_type]


class ImageProbe(Probe):
    """The image is its kernel's first argument, and its case's first buffer."""

    shares_entry = False

    def __init__(self, builtin: Builtin, format: Format, access: Access, form: str, in_quick: bool) -> None:
        super().__init__(builtin, str(format), form, in_quick)
        self.format, self.access = format, access
        is_depth = format.order == "DEPTH"
        self.parameter = f"{access} {'image2d_depth_t' if is_depth else 'image2d_t'} image"
        self.extensions = ("cl_khr_depth_images",) if is_depth else ()

    def image(self, size: Size) -> ImageObject:
        return ImageObject(0, size.rows, size.cols, *codes_of(self.format), self.access)

    def about(self, size: Size) -> str:
        return f"the image is {size.cols} x {size.rows}, CL_{self.format.order}, CL_{self.format.channel_type}"

    def lacking(self, found: Found) -> str:
        if not found.image_formats:
            return "the device has no image objects"
        if not found.lists_format_of(self.image(Size(1, 1))):
            return f"the device does not list the format for {self.access} images"
        return ""
