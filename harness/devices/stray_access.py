"""Tells which buffer an access to an unreadable page missed, and by how much."""

from collections.abc import Sequence

from clconform.harness.devices.output import Diagnostic, Output
from clconform.harness.devices.protocol import Region, StrayAccess


def _distance(access: StrayAccess, region: Region) -> int:
    """1 for the byte on either side of the region."""
    start, size = region
    return max(start - access.offset, access.offset - (start + size - 1))


def report_stray_access(access: StrayAccess, layout: Sequence[list[Region]], outputs: Sequence[Output]) -> None:
    """Blame the nearest buffer. `layout` has each case's buffers and then its tables, which its output lacks."""
    distance, case, number = min(
        (_distance(access, region), case, number)
        for case, regions in enumerate(layout)
        for number, region in enumerate(regions)
    )
    output, (start, size) = outputs[case], layout[case][number]
    buffer = number if number < len(output.buffers) else None
    text = (
        f"{'write' if access.write else 'read'} {distance:,} {'byte' if distance == 1 else 'bytes'} "
        f"{'before the start' if access.offset < start else 'past the end'} of "
        f"{'a table' if buffer is None else f'buffer {buffer}'}, which has {size:,} bytes"
    )
    output.diagnostics.append(Diagnostic("invalid access", text, buffer, access.offset - start))
