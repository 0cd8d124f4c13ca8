"""Calls a user's function so that a mistake in it is shown as theirs, and is no verdict on a kernel."""

import traceback
from collections.abc import Callable

from clconform.reports.errors import CannotRun


def users_code[T](
    what: str, function: Callable[..., T], *arguments: object, passes: tuple[type[BaseException], ...] = ()
) -> T:
    """`passes` are exceptions of ours that the function may let through, and that are no mistake."""
    try:
        return function(*arguments)
    except (CannotRun, MemoryError, KeyboardInterrupt):
        raise
    except passes:
        raise
    except BaseException as error:  # sys.exit and pytest.skip raise no Exception, and must not end in a pass
        details = "".join(traceback.format_exception(error)[2:])
        raise CannotRun(f"{what} raised {type(error).__name__}:\n{details}".strip()) from None
