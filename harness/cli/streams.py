"""Standard output and error that go on working after `| head` has stopped reading."""

import io
from typing import Any


class _Output(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outliving_its_reader(descriptor: int) -> io.TextIOWrapper:
    """What nobody reads is dropped, so that a run still writes its reports and exits with its verdict."""
    buffer = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, errors="backslashreplace", line_buffering=True)
