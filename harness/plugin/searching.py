"""Runs --fuzz on a worker once its tests are done, and carries its news to the controller."""

import random
from collections.abc import Callable, Generator, Sequence

import msgspec
import pytest

from clconform.harness.fuzz import news
from clconform.harness.plan.settings import DEFAULT_SEED
from clconform.harness.plugin.collection import Collection
from clconform.harness.plugin.items import problem_text
from clconform.reports.formats.fuzz_failures import StoredFailure


class Searching:
    def __init__(
        self, collection: Collection, earlier: Callable[[], Sequence[StoredFailure]], send: Callable[[bytes], None]
    ) -> None:
        self._collection, self._earlier, self._send = collection, earlier, send

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        outcome = yield
        if not (session.config.option.collectonly or session.shouldfail or session.shouldstop):
            try:
                self._search(getattr(session.config, "workerinput", {}).get("workerid", ""))
            except Exception as error:
                self._tell(news.Stopped(problem_text(error)))
        return outcome

    def _tell(self, item: news.News) -> None:
        self._send(msgspec.json.encode(item))

    def _search(self, worker: str) -> None:
        # These import Hypothesis, which takes long.
        from clconform.harness.fuzz.schedule import Candidate
        from clconform.harness.fuzz.search import Searcher

        if candidates := [Candidate(*each) for each in self._collection.worth_searching()]:
            settings = self._collection.worker.settings
            # With the default seed, a nightly search would try the same cases every night.
            stream = random.Random(
                None if settings.seed == DEFAULT_SEED else f"{settings.seed}/{settings.shard}/{worker}"
            )
            Searcher(candidates, self._tell).run(settings.fuzz, self._earlier(), stream)
