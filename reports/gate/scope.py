"""How `--op` and `--type` select tests."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def canonical_type(text: str) -> str:
    """`cv_8uc3` becomes `8UC3`, and `8uc3-TO-32f` becomes `8UC3-to-32F`. A type of OpenCL C is in lower case."""
    if re.fullmatch(r"(u?(char|short|int|long)|half|float|double)\d*", name := text.strip().lower()):
        return name
    return text.strip().upper().replace("CV_", "").replace("-TO-", "-to-")


def matches_type(label: str, wanted: Iterable[str]) -> bool:
    """A mixed-depth label such as `8UC3-16S-to-32F` is matched by `8UC3`, by `8UC3-16S` and in full."""
    return any(f"{label}-".lower().startswith(f"{each}-".lower()) for each in wanted)


def matches_op(name: str, wanted: Iterable[str]) -> bool:
    """Each of `wanted` is a name, or a pattern in which `*` stands for any text."""
    return any(fnmatchcase(name, each) for each in wanted)
