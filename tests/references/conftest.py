from contextlib import closing

import pytest
from support import DEVICE

from clconform.harness.cases.coverage import Coverage
from clconform.harness.checking.assignment import Origin
from clconform.harness.devices import discovery
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.tests import Test
from clconform.harness.run.worker import Worker


@pytest.fixture(scope="package")
def result_of():
    """Runs a subject's first test on few cases, in processes that stay open. A command would take ten times as long."""
    with closing(Worker(Settings(timeout=2))) as worker:
        device = discovery.select([DEVICE])[0]

        def run(subject, coverage=Coverage.EDGES, examples=30, file="", others=(), entry=None):
            worker.seen.clear()
            test = Test(subject, subject.variants()[0], coverage, examples)
            return worker.run(test, device, Origin(str(file)), entry, [*others, device])

        yield run
