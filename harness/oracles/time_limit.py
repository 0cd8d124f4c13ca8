"""Ends a call of a user's function that does not end by itself."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class OutOfTime(BaseException):
    """It is no Exception, so that the function's own handlers let it pass. Its text says where the function was."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise OutOfTime("".join(traceback.format_stack(frame, limit=1)).rstrip())


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Python runs the handler between its own instructions, so one call of compiled code is not cut short."""
    if threading.current_thread() is not threading.main_thread():  # only that one can have a handler
        yield
        return
    # A pytest plugin may have an alarm of its own, which goes on afterwards.
    handler = signal.signal(signal.SIGALRM, _interrupt)
    alarm = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *alarm)
        signal.signal(signal.SIGALRM, handler)
