"""Builds many variants as one program. A batch that does not build is halved, so one bad variant costs no other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.devices.quirks import largest_batch
from clconform.reports.formats.records import Device


class BatchSlot[Built](NamedTuple):
    program: Built
    slot: int
    build: str  # in words


class BatchBuilder[Member, Built]:
    """It remembers the last batch, since the tests of one run one after another."""

    def __init__(self, session: DeviceSession) -> None:
        self._session = session
        self._batch: Sequence[Member] = ()
        self._parts: list[list[Member]] = []
        self._halved = False
        self._built: tuple[list[Member], Built] | None = None

    def slot_of(
        self,
        member: Member,
        batch: Sequence[Member],
        runs_on: Callable[[Device, Member], bool],
        build: Callable[[DeviceSession, Sequence[Member]], Built],
    ) -> BatchSlot[Built] | None:
        """None if the member is left to be built alone."""
        if batch is not self._batch:
            members = [each for each in batch if runs_on(self._session.device, each)]
            size = largest_batch(self._session.device) or len(members)
            self._batch, self._halved = batch, False
            self._parts = [members[start : start + size] for start in range(0, len(members), size)]
        while len(part := next(part for part in self._parts if member in part)) > 1:
            try:
                if self._built is None or self._built[0] is not part:
                    self._built = part, build(self._session, part)
            except (BuildFailed, Died):
                self._session.require_usable()
                self._halved = True
                self._parts.remove(part)
                self._parts += [part[: len(part) // 2], part[len(part) // 2 :]]
            else:
                split = ", split from one that did not build" if self._halved else ""
                return BatchSlot(self._built[1], part.index(member), f"batch of {len(part)}{split}")
        return None
