"""Tables travel as further buffers of their case. A transfer of their own would cost a shared GPU a whole turn."""

from clconform.harness.devices.invocation import Invocation
from clconform.harness.devices.output import Diagnostic, Output
from clconform.harness.devices.protocol import Enqueue, Table

Contents = list[bytes | memoryview]


def with_tables_as_buffers(invocation: Invocation) -> tuple[Contents, list[Enqueue]]:
    """The case's buffers and then its tables, and launches that refer to both by number."""
    contents: Contents = [buffer.data for buffer in invocation.buffers]
    launches = []
    for launch in invocation.launches:
        arguments = launch.arguments.copy()
        for index, argument in enumerate(arguments):
            if type(argument) is Table:
                arguments[index] = len(contents)
                contents.append(argument.contents)
        launches.append(Enqueue(launch.entry, arguments, launch.global_size, launch.local_size))
    return contents, launches


def check_tables(output: Output, contents: Contents, first_table: int) -> None:
    """Take the tables out of `output`, and report writes into and beside them."""
    for before, after in zip(contents[first_table:], output.buffers[first_table:], strict=True):
        if after.tobytes() != before:
            offset = next(i for i, (old, new) in enumerate(zip(before, after.data, strict=True)) if old != new)
            text = f"write to byte {offset} of a table of {len(before)} bytes"
            output.diagnostics.append(Diagnostic("changed a source", text))
    del output.buffers[first_table:]
    if output.overrun and output.overrun[0] >= first_table:
        number, offset = output.overrun
        text = f"write to byte {offset} of a table of {len(contents[number])} bytes"
        output.diagnostics.append(Diagnostic("invalid access", text))
        output.overrun = None
