"""Takes one large case through both references and the device. Prints its bytes and the judge's seconds.

python -m benchmarks.speed.large_case OP TYPE ROWS COLS
"""

import sys
import time
from contextlib import closing

from clconform.harness.cases.case import Margins
from clconform.harness.cases.dealer import Dealer
from clconform.harness.devices import discovery
from clconform.harness.engine.judge import Judge
from clconform.harness.engine.plan import plan
from clconform.harness.engine.reference import Reference
from clconform.harness.engine.settings import Settings
from clconform.harness.engine.station import Station
from clconform.harness.engine.trial import Trial
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.targets.target import load_target


class TimedJudge:
    seconds = 0.0

    def __call__(self, expectation, output):
        started = time.perf_counter()
        judgement = Judge()(expectation, output)
        self.seconds += time.perf_counter() - started
        return judgement


if __name__ == "__main__":
    op, label, rows, cols = sys.argv[1:]
    settings = Settings(ops=[op], types=[label])
    test = plan(load_target(settings), settings)[0]
    with closing(Station(discovery.select([])[0], seed=0)) as station, closing(OpenCVProcess()) as opencv:
        runner, limits, _ = station.runner(test)
        dealer, judge = Dealer(test.variant, limits, 0, "large"), TimedJudge()
        case = dealer.case(dealer.geometry(int(rows), int(cols), Margins(1, 1, 2, 1, 1)))
        trial = Trial(runner, Reference(opencv, test.variant), judge, station.traits, settings.timeout)
        trial.run([case])
    assert trial.ran == 1 and not trial.kinds and not trial.reference.conflict
    print(case.size, judge.seconds)
