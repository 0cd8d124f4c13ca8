"""Runs a saved probe again, just as its C reproducer does."""

import re

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.devices.child import Died
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.process import BuildFailed
from clconform.harness.devices.protocol import ImageObject, Refusal
from clconform.harness.devices.stored_launches import restored_launch
from clconform.reports.errors import CannotRun
from clconform.reports.formats.layout import unpack
from clconform.reports.formats.probe_layout import check_probe, elements_of
from clconform.reports.formats.saved_case import SavedProbe

_REPEATS = 3  # a race does not show every time


def replay_probe(saved: SavedProbe, session: DeviceSession, timeout: float) -> tuple[int, str]:
    """An exit status, and what happened."""
    check_probe(saved)
    text = unpack(saved.kernel.source).tobytes().decode(errors="replace")
    source = Source(text, tuple(saved.kernel.options), as_is=True)
    launches = [restored_launch(each) for each in saved.kernel.launches]
    for name in re.findall(r"^#pragma OPENCL EXTENSION (\w+)", source.text, re.MULTILINE):
        if name not in session.found.extensions:
            return 2, f"did not run: the device has no {name}"
    images = [each for launch in launches for each in launch.arguments if isinstance(each, ImageObject)]
    if not all(map(session.found.lists_format_of, images)):
        return 2, "did not run: the device does not list the image's format"
    invocation = Invocation(source, [unpack(each.contents) for each in saved.buffers], launches)
    try:
        session.opencl.build(source)
        fault = next(filter(None, (_fault(saved, session, invocation, timeout) for _ in range(_REPEATS))), "")
    except (BuildFailed, Died) as error:
        session.require_usable()
        fault = f"{error.status if isinstance(error, Died) else 'the program does not build'}: {error}"
    except Refusal as refusal:
        raise CannotRun(f"the driver refused the saved launch: {refusal.text}") from None
    return (1, "\n".join([f"FAIL: {fault}", "it was saved as:", *saved.text])) if fault else (0, "pass")


def _fault(saved: SavedProbe, session: DeviceSession, invocation: Invocation, timeout: float) -> str:
    if not invocation.launches:
        return ""
    [output] = session.opencl.run([invocation], timeout)
    if output.diagnostics or output.overrun:
        return output.diagnostics[0].text if output.diagnostics else "a write outside a buffer"
    if check := saved.check:
        buffer = saved.buffers[check.buffer]
        got = int(output.buffers[check.buffer].view(elements_of(buffer).dtype)[check.index])
        if not any(low <= got <= high for low, high in check.ranges):
            return f"element {check.index} of {buffer.name} has the bits {got:#x}"
    return ""
