"""A failure as one file that needs no clconform: C for a kernel, or a cv2 script for OpenCV's own."""

import math
import re
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import jinja2
import numpy as np

from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout, names
from clconform.reports.formats.image_codes import CONSTANT_NAMES
from clconform.reports.formats.layout import SavedImage
from clconform.reports.formats.records import Device, Result
from clconform.reports.formats.saved_case import Packed, SavedCase
from clconform.reports.writers import opencv_call, probe_reproducer, templating
from clconform.reports.writers.c_text import c_lines, c_string
from clconform.reports.writers.listing import listing
from clconform.reports.writers.text import clip, printable

MAX_MESSAGE = 2000
FLAKY_ROUNDS = 200


def render(result: Result, device: Device) -> str:
    failure = result.failure
    if not failure or not failure.case:
        raise CannotRun(f"{result.id} has no saved case to reproduce")
    case, file = failure.case, PurePosixPath(names.reproducer_file(result)).name
    if case.probe:
        return probe_reproducer.render(case.probe, file, device, flaky=result.status == "flaky")
    layout.check(case)
    # The environment is shown and not set: a report is data, and such variables can load libraries.
    reported = [
        f"{result.id}: {result.status} on {device.title}",
        f"driver: {device.library}, SHA-256 {device.library_sha256}",
        *(f"environment: {name}={value}" for name, value in device.environment.items()),
        clip(failure.message, MAX_MESSAGE),
    ]
    shared = {
        "file": file,
        "reported": printable("".join(f"{line}\n" for line in reported)),
        "device": device,
        "case": case,
        "destinations": [SavedImage(view) for view in case.destinations],
        "scratch": [SavedImage(view) for view in case.scratch],
        "rounds": FLAKY_ROUNDS if result.status == "flaky" else 2,
    }
    if case.opencv_call:
        return _templates().get_template("reproducer.py.jinja").render(shared | _script_values(case))
    if case.kernel:
        source = layout.unpack(case.kernel.source).tobytes()
        return _templates().get_template("reproducer.c.jinja").render(shared, source=source)
    raise CannotRun(f"the saved case of {result.id} holds neither a kernel nor an OpenCV call")


def _script_values(case: SavedCase) -> dict[str, Any]:
    if not (case.sources and case.destinations and case.opencv_call):
        raise CannotRun(f"the saved case of {case.id} has no images to call OpenCV on")
    images = {view.name: SavedImage(view) for view in layout.all_views(case)}
    for image in images.values():
        if not image.is_matrix_region(case.buffers[image.view.buffer].size):
            raise CannotRun(f"the saved case of {case.id} has a layout that no cv2.UMat can have")
    # A choice such as a border's name is no number, and is already written into the call.
    used = set(re.findall(r"\w+", case.opencv_call))
    values = {name: _parameter(case, name) for name in case.params if name in used}
    values["dtype"] = f"cv2.CV_{SavedImage(case.destinations[0]).depth}"
    values["dsize"] = f"({case.destinations[0].cols:d}, {case.destinations[0].rows:d})"
    if len(images | values) != len(layout.all_views(case)) + len(values):
        raise CannotRun(f"the saved case of {case.id} uses one name twice")
    call = opencv_call.vetted(case.opencv_call, [*images, *values])
    return {"images": images, "values": values, "call": call}


def _parameter(case: SavedCase, name: str) -> str:
    """As Python source. The text is parsed and written anew, never copied."""
    texts, shape = case.params[name], case.param_shapes.get(name)
    try:
        if isinstance(shape, list):
            numbers = np.reshape([_python_float(float(text)) for text in texts], shape)
            return f"np.array([{', '.join(numbers.flat)}]).reshape{numbers.shape}"
        if "scalar" in (shape, name):  # OpenCV's own word for one value in each channel
            return f"({', '.join(_python_float(float(text)) for text in [*texts, '0', '0', '0', '0'][:4])})"
        (text,) = texts
        return str(int(text)) if re.fullmatch(r"[-+]?\d+", text) else _python_float(float(text))
    except ValueError as error:
        raise CannotRun(f"the saved case is damaged: parameter {name!r} is not a number") from error


def _python_float(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def _listing(data: Packed | bytes) -> list[str]:
    return listing(layout.unpack(data) if isinstance(data, Packed) else np.frombuffer(data, np.uint8))


@cache
def _templates() -> jinja2.Environment:
    return templating.environment(
        {
            "c_string": c_string,
            "c_lines": c_lines,
            "listing": _listing,
            "opencl_name": CONSTANT_NAMES.__getitem__,
            "python": ascii,
            "dtype": np.dtype,
        }
    )
