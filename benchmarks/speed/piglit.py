"""Runs piglit's generated tests of OpenCL C's built-ins, from Debian's `piglit` package."""

import re
from pathlib import Path
from typing import NamedTuple


class Totals(NamedTuple):
    seconds: float
    combinations: int  # of built-in, type, form and width
    values: int  # results that were checked


def _folder():
    return next(Path("/usr/lib").glob("*/piglit"))


def tests_by_builtin():
    """Its files are named builtin-TYPE-NAME-VERSION, but for the shuffles, which are builtin-NAME-TYPE-TYPE."""
    found = {}
    for path in sorted(_folder().glob("generated_tests/cl/builtin/*/*.cl")):
        found.setdefault(path.name.split("-")[1 if "shuffle" in path.name else 2], []).append(path)
    return dict(sorted(found.items()))


def run(box, paths):
    """One process for each file, as piglit's own runner starts them. Files that it skips count for nothing."""
    box.clear_cache()
    seconds = combinations = values = 0
    for path in paths:
        timing = box.time(_folder() / "bin" / "cl-program-tester", path, status=None)
        if '"result": "skip"' not in timing.output:
            text = path.read_text()
            seconds += timing.seconds
            combinations += len(set(re.findall(r"^kernel_name: (\w+)", text, re.MULTILINE)))
            values += sum(map(int, re.findall(r"^arg_out: 0 buffer \w+\[(\d+)\]", text, re.MULTILINE)))
    return Totals(seconds, combinations, values)
