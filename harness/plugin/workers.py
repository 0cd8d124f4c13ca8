"""What passes between the controller and pytest-xdist's workers. They need share no disk."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import msgspec
import pytest

from clconform.harness.devices.forking import die_with_parent
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.plan.settings import Settings
from clconform.harness.run.environment import Environment, find_environment
from clconform.reports.errors import CannotRun
from clconform.reports.formats.fuzz_failures import StoredFailure


class Briefing(msgspec.Struct):
    settings: Settings
    environment: Environment | None
    problem: str  # why there is no environment; it matters only if a conformance test is collected
    done: list[tuple[str, str]]
    grouped: bool
    local: bool
    fuzz_failures: list[StoredFailure]

    def require_environment(self) -> Environment:
        if self.environment is None:
            raise CannotRun(self.problem)
        return self.environment


def brief(node: Any, briefing: Briefing) -> None:
    node.workerinput["clconform"] = msgspec.json.encode(briefing)


def listen_for_news(node: Any, take: Callable[[bytes], None]) -> None:
    """A search is no pytest item, so it has a channel of its own. `take` is called in another thread."""
    channel = node.workerinput["clconform news"] = node.gateway.newchannel()
    channel.setcallback(take)


def news_channel(config: Any) -> Any:
    return config.workerinput["clconform news"]


def briefing_of(config: Any) -> Briefing:
    if "clconform" not in config.workerinput:
        raise pytest.UsageError("with -n, clconform's plugin must be enabled in the top conftest.py, or by -p")
    briefing = msgspec.json.decode(config.workerinput["clconform"], type=Briefing)
    config.option.loadgroup = briefing.grouped
    if briefing.local:
        die_with_parent()  # so that a killed run leaves no process
    return briefing


def _ask(node: Any, source: str, question: object = None) -> Any:
    channel = node.gateway.remote_exec(f"question = channel.receive()\n{source}")
    channel.send(question)
    answer = channel.receive()
    channel.waitclose()
    return answer


def process_id(node: Any) -> int:
    return int(_ask(node, "import os; channel.send(os.getpid())"))


def answer_environment(question: bytes) -> bytes | str:
    """Runs on a remote worker. A string is the reason why it cannot take part."""
    try:
        with closing(OpenCVProcess()) as opencv:
            return msgspec.json.encode(find_environment(msgspec.json.decode(question, type=Settings), opencv))
    except CannotRun as error:
        return str(error)


def remote_environment(node: Any, settings: Settings) -> Environment:
    source = f"""
try:
    from {__name__} import answer_environment
except ImportError as error:
    channel.send("clconform is not installed there: %s" % error)
else:
    channel.send(answer_environment(question))
"""
    answer = _ask(node, source, msgspec.json.encode(settings))
    if isinstance(answer, str):
        raise CannotRun(f"worker {node.gateway.spec}: {answer}")
    return msgspec.json.decode(answer, type=Environment)


def require_alike(first: Environment, other: Environment, node: Any) -> None:
    """Results from several machines can share a report only if they came from the same software."""

    def drivers(each: Environment) -> list[object]:
        return [(d.record.folder, d.record.library_sha256, d.record.environment) for d in each.devices]

    for what, same in (
        ("devices or drivers", drivers(first) == drivers(other)),
        ("library versions", first.versions == other.versions),
        ("code", first.code == other.code),
    ):
        if not same:
            raise CannotRun(f"worker {node.gateway.spec} differs from the first in its {what}")
