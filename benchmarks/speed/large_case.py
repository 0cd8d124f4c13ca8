"""Takes one large case through both references and the device. Prints its bytes and the judge's seconds.

python -m benchmarks.speed.large_case OP TYPE ROWS COLS
"""

import sys
import time
from contextlib import closing
from dataclasses import replace

from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.devices import discovery
from clconform.harness.judge.judge import Judge
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan
from clconform.harness.run.assignment import Origin
from clconform.harness.run.run_cases import run_cases
from clconform.harness.run.supervisor import Supervisor
from clconform.harness.run.worker import Worker


class TimedJudge:
    seconds = 0.0

    def __call__(self, case, expectation, output):
        started = time.perf_counter()
        judgement = Judge()(case, expectation, output)
        self.seconds += time.perf_counter() - started
        return judgement


if __name__ == "__main__":
    op, label, rows, cols = sys.argv[1:]
    settings = Settings(ops=[op], types=[label], memory_limit=8000)
    test = plan(load_target(settings), settings)[0]
    with closing(Worker(settings)) as worker:
        assignment, judge = worker.assign(test, discovery.select([])[0], Origin("builtin")), TimedJudge()
        checker, opencv = assignment.checkers()
        factory = CaseFactory(test.variant, checker.runner.limits, fixed_draws(), "large")
        recipe = factory.recipe(factory.geometry(int(rows), int(cols), Margins(1, 1, 2, 1, 1)))
        subject, second = Supervisor(replace(checker, judge=judge)), Supervisor(opencv)
        run_cases([recipe], subject, second, assignment.room)
    assert subject.score.ran == 1 and not subject.score.kinds and not second.score.kinds
    print(recipe.size, judge.seconds)
