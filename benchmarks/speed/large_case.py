"""Takes one large case through both references and the device. Prints its memory limit and seconds.

The limit is the least that lets the case run.

python -m benchmarks.speed.large_case OP TYPE ROWS COLS
"""

import sys
import time
from contextlib import closing

from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.checking.assignment import Origin
from clconform.harness.checking.run_cases import run_cases
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.devices import discovery
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan
from clconform.harness.run.worker import Worker

if __name__ == "__main__":
    op, label, rows, cols = sys.argv[1:]
    settings = Settings(ops=[op], types=[label])
    test = plan(load_target(settings), settings)[0]
    with closing(Worker(settings)) as worker:
        assignment = worker.assign(test, discovery.select([])[0], Origin("builtin"))
        factory = CaseFactory(test.variant, test.subject.limits(test.variant), fixed_draws(), "large")
        geometry = factory.geometry(int(rows), int(cols), Margins(1, 1, 2, 1, 1))
        recipe = factory.recipe(geometry, factory.modest_params(geometry))
        settings.memory_limit = max(64, recipe.size * 100 // 27 // 2**20 + 1)
        subject, second = map(Supervisor, assignment.checkers())
        started = time.perf_counter()
        run_cases([recipe], subject, second, assignment.room)
        seconds = time.perf_counter() - started
    assert subject.score.ran == 1 and not subject.score.kinds and not second.score.kinds
    print(settings.memory_limit, seconds)
