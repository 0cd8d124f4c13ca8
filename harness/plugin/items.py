"""The pytest nodes of conformance tests, and what their names say."""

import re
import traceback
from collections.abc import Callable, Iterable
from typing import Any, Literal

import pytest

from clconform.reports.errors import CannotRun

Key = tuple[str, str]  # a device's folder, and a test's id
Outcome = Literal["passed", "failed", "skipped", "known"]
_NODE_ID = re.compile(r"::(?P<id>[^:\[\]]+)\[(?P<own>own )?(?P<folder>[a-z0-9-]+)\]$")


def item_name(key: Key, own: bool) -> str:
    return f"{key[1]}[{'own ' if own else ''}{key[0]}]"


def parse_node_ids(node_ids: Iterable[str], folders: Iterable[str]) -> tuple[list[Key], bool]:
    """The key of each conformance item, and whether any is from a user's own suite."""
    known = set(folders)
    matches = [match for name in node_ids if (match := _NODE_ID.search(name)) and match["folder"] in known]
    return [(match["folder"], match["id"]) for match in matches], any(match["own"] for match in matches)


def problem_text(error: Exception) -> str:
    """A fault in clconform is no verdict on the kernel either."""
    return str(error) if isinstance(error, CannotRun) else f"internal error\n{traceback.format_exc()}"


class Item(pytest.Item):
    """It never raises: `Collection` sets its outcome, and sends `message` to the controller."""

    def __init__(
        self, *, work: Callable[["Item"], None], key: Key = ("", ""), unit: str = "", slow: bool = False, **node: Any
    ) -> None:
        super().__init__(**node)
        self._work, self.key, self.unit, self.slow = work, key, unit, slow
        self.message: dict[str, str] = {}
        self.outcome: Outcome = "passed"
        self.text = ""

    def runtest(self) -> None:
        try:
            self._work(self)
        except Exception as error:
            problem = problem_text(error)
            self.message = {"folder": self.key[0], "error": problem}
            self.outcome, self.text = "failed", f"clconform could not run this: {problem}"

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class Suite(pytest.Collector):
    def __init__(self, *, make_items: Callable[["Suite"], list[Item]], **node: Any) -> None:
        super().__init__(**node)
        self._make_items = make_items

    def collect(self) -> list[Item]:
        return self._make_items(self)
