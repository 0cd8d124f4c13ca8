"""What the process of a host function and its parent say to each other."""

from typing import NamedTuple

from clconform.harness.devices.oclgrind import Findings


class Identity(NamedTuple):
    """A function cannot be sent to another process, so that one loads the user's file and finds it there."""

    file: str
    python_path: tuple[str, ...]
    name: str  # the subject's
    variant: str  # its id


class PackedImage(NamedTuple):
    start: int  # in shared memory
    shape: tuple[int, int, int]
    dtype: str  # as NumPy writes it


class HostCall(NamedTuple):
    """One case."""

    sources: list[PackedImage]
    mask: PackedImage | None
    destinations: list[PackedImage]
    params: dict[str, object]


class HostOutcome(NamedTuple):
    kernels: list[str]  # those that were launched on the device under test
    findings: Findings
    error: str = ""  # the function's own; no later call is made
