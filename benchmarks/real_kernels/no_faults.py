"""Tells which edits are no faults, from the compiler and from the kernel's text. `check` has no say in it."""

import re

from benchmarks.real_kernels.entries import ENTRIES
from benchmarks.real_kernels.hosts import HOSTS
from benchmarks.real_kernels.runner import words
from clconform.harness.api import Program
from clconform.harness.bindings.kernel_runner import BuiltProgram
from clconform.harness.devices.process import BuildFailed

_MISSING_LANE = "it changes a lane that the host's image of one channel lacks"
_OVERWRITTEN = "it reaches only `res`, and the pixel that is made from that is overwritten at once"

# By kernel, line and column: why an edit there cannot change the result. These are model-written.
EQUIVALENT = {
    ("nlm2dProject", 82, 27): _OVERWRITTEN,
    ("nlm2dProject", 81, 25): _OVERWRITTEN,
    **{("hazeremoval_transision_map", 126, column): _MISSING_LANE for column in (64, 69, 74)},
    **{
        ("guided_filter_split_rgb_image", line, column): _MISSING_LANE
        for line in (30, 31, 32)
        for column in (70, 76, 82)
    },
}


def _builds(process, path, entry):
    if entry in HOSTS:
        program = HOSTS[entry].program(path, entry)
    else:
        given = " ".join(words(ENTRIES[entry].options))
        program = Program.from_file(path, [f"-{flag}{value}" for flag, value in re.findall(r"-([DI]) (\S+)", given)])
    try:
        return entry in BuiltProgram(process, program).kernels
    except BuildFailed:
        return False


def why_no_fault(process, runner, kernel, edit):
    """Empty if it is one."""
    if reason := EQUIVALENT.get((kernel.entry, edit.line, edit.column)):
        return reason
    if _builds(process, runner.path(kernel, edit.source), kernel.entry):
        return ""
    assert _builds(process, runner.path(kernel), kernel.entry), f"{kernel.name} itself does not build in this way"
    return "it does not compile"
