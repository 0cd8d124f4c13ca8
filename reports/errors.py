"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class CannotRun(Exception):
    """Bad input or lack of resources: there is no verdict, and the exit status is 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> CannotRun:
    """The error for a name that is not among those known, with the nearest that are."""
    by_lower = {each.lower(): each for each in known}
    text = name.lower()
    containing = sorted((each for each in by_lower if text and text in each), key=len)[:3]
    nearest = dict.fromkeys(containing + difflib.get_close_matches(text, by_lower, 4, 0.5)) or list(by_lower)[:8]
    return CannotRun(f"unknown {what}: {name!r}. The nearest are: {', '.join(by_lower[each] for each in nearest)}")
