"""Reads what Oclgrind writes to standard error."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clconform.harness.devices.output import Diagnostic

# A report is a heading, then indented lines. Only those can quote the kernel's source.
_REPORT = re.compile(r"^(?P<heading>\S.*)\n(?:\t.*\n?)+", re.MULTILINE)
_FATAL = re.compile(r"^OCLGRIND FATAL ERROR.*\n(?P<reason>.*)", re.MULTILINE)
_PLACE = re.compile(r"^\tAt line .*", re.MULTILINE)
_MISSED = re.compile(r"Invalid \w+ of size \d+ at global memory address (0x[0-9a-f]+)")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_NEAR = 2**46  # buffers lie 2**48 bytes apart


class Findings(NamedTuple):
    diagnostics: list[Diagnostic]
    unsupported: str  # why Oclgrind gave up, if it did


def read_findings(text: str, addresses: Sequence[int] = ()) -> Findings:
    """Gives the first report of each fault at each place in the source. `addresses` are those of the buffers."""
    if fatal := _FATAL.search(text):
        return Findings(read_findings(text[: fatal.start()], addresses).diagnostics, fatal["reason"].strip())
    distinct: dict[object, Diagnostic] = {}
    for match in _REPORT.finditer(text):
        report, heading = match[0], match["heading"]
        if "\n\tKernel:" in report:
            buffer = _missed_buffer(heading, addresses)
            key = (_NUMBER.sub("", heading), buffer, *_PLACE.findall(report))
            distinct.setdefault(
                key, Diagnostic("data race" if "data race" in heading else "invalid access", report, buffer)
            )
    return Findings(list(distinct.values()), "")


def _missed_buffer(heading: str, addresses: Sequence[int]) -> int | None:
    missed = _MISSED.match(heading)
    if not missed:
        return None
    return next((number for number, start in enumerate(addresses) if abs(int(missed[1], 16) - start) < _NEAR), None)
