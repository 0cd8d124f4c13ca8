"""A built-in's fault as a short C file, which opens with the rule and the values."""

import re
import textwrap
from functools import cache

import jinja2
import numpy as np

from clconform.reports.formats import layout
from clconform.reports.formats.image_codes import CONSTANT_NAMES
from clconform.reports.formats.probe_layout import check_probe, elements_of
from clconform.reports.formats.records import Device
from clconform.reports.formats.saved_case import ProbeData, SavedProbe
from clconform.reports.writers import templating
from clconform.reports.writers.c_text import c_lines, c_string

_TEXT_LINES = 14
_DATA_LINES = 20  # for all buffers together; their lines grow longer instead
_ON_A_LINE = 8
_RACE_ROUNDS = 200


def render(saved: SavedProbe, file: str, device: Device, flaky: bool) -> str:
    check_probe(saved)
    facts = [f"Seen on {device.title}.", *(f"With {name}={value}." for name, value in device.environment.items())]
    lines = [line for each in saved.text for line in each.splitlines()][:_TEXT_LINES]
    most = max(_DATA_LINES // max(len(saved.buffers), 1), 1)
    return _template().render(
        comments=list(map(_in_comment, [*lines, " ".join(facts)])),
        file=_in_comment(file),
        device=device,
        saved=saved,
        source=layout.unpack(saved.kernel.source).tobytes(),
        buffers=[(each, 8 * elements_of(each).itemsize, _initialiser(each, most)) for each in saved.buffers],
        rounds=_RACE_ROUNDS if flaky else 1,
    )


def _in_comment(text: str) -> str:
    """Nothing is left that could end the comment, start another or join two lines."""
    plain = re.sub(r"[^ -~]|\\", "?", textwrap.shorten(text, 400))
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)


def _initialiser(buffer: ProbeData, most_lines: int) -> list[str]:
    """The shortest run of elements that fills the buffer when it is repeated."""
    values = elements_of(buffer)
    periods = (period for period in range(1, len(values) + 1) if len(values) % period == 0)
    period = next(period for period in periods if np.array_equal(values[period:], values[:-period]))
    words, each = [f"{value:#x}," for value in values[:period].tolist()], max(_ON_A_LINE, -(-period // most_lines))
    return [" ".join(words[start : start + each]) for start in range(0, period, each)]


@cache
def _template() -> jinja2.Template:
    filters = {"c_string": c_string, "c_lines": c_lines, "hex": hex, "opencl_name": CONSTANT_NAMES.__getitem__}
    return templating.environment(filters).get_template("probe.c.jinja")  # type: ignore[arg-type]
