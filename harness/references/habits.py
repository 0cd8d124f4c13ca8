"""What a program's text shows that it does, as far as that bears on which of its results may differ."""

import re
from dataclasses import dataclass

from clconform.harness.devices.invocation import Invocation
from clconform.harness.sources.code import Code
from clconform.harness.sources.directives import without_comments

_FLOATS = r"\b(float|double|half)\d*\b|_(float|double|half)|image[fh]\b|\d\.|\.\d"
_ATOMICS = r"atom(ic)?_\w+"
# OpenCL leaves the accuracy of these to the driver, or asks for ten bits or so.
_ROUGH_CALLS = r"(native|half|fast)_\w+"
_ROUGH_SETTINGS = r"CLK_FILTER_LINEAR|\bsampler_t\s+\w+\s*[,)]|-cl-(fast|unsafe)-"
# The grid is rounded up to whole work-groups, so its size depends on their shape too.
_GROUPS = r"get_(local|group|num|enqueued)_\w+|get_global_(size|linear_id)|\w*(work|sub)_group_\w+|barrier|(__)?local"


@dataclass(frozen=True)
class Habits:
    """The defaults are for code whose text is not known."""

    floats: bool = True
    atomics: bool = True
    rough: bool = False
    groups: bool = True

    @classmethod
    def of(cls, invocation: Invocation | None) -> "Habits":
        if invocation is None or not invocation.launches:
            return cls()
        source = invocation.source
        options = " ".join(each for each in source.options if each.startswith(("-D", "-cl-")))
        kernels = [Code(source.text, launch.entry) for launch in invocation.launches]
        # Types and samplers can be declared anywhere. Line markers and pragmas hold names and numbers that are no code.
        whole = re.sub(r"(?m)^\s*#\s*(line|pragma)\b.*", "", without_comments(source.text)) + options

        def calls(pattern: str) -> bool:
            return any(each.mentions(pattern) for each in kernels) or bool(re.search(rf"\b({pattern})\b", options))

        rough = calls(_ROUGH_CALLS) or bool(re.search(_ROUGH_SETTINGS, whole))
        return cls(bool(re.search(_FLOATS, whole)), calls(_ATOMICS), rough, calls(_GROUPS))
