"""Puts the generated cases to the installed CPU OpenCV, and lists where it departs from the model.

It needs no OpenCL device. The exit status is 1 if there is a conflict that no allowance declares.

    python benchmarks/opencv_agreement.py --profile standard --seed 0 --seed 1
    python benchmarks/opencv_agreement.py --op pow --thorough
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain

from clconform.harness.cases.coverage import Coverage, drawn_cases, fixed_cases
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.making_checkers import opencv_checker
from clconform.harness.checking.run_cases import Room, run_cases
from clconform.harness.checking.supervisor import Supervisor
from clconform.harness.explain.finding import describe_conflict
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.plan.selection import require_known_names
from clconform.harness.plan.settings import DEFAULT_MEMORY_LIMIT, Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import Test, plan
from clconform.reference.accuracy.traits import IEEE
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun

_ANY_LAYOUT = Limits("channel", "also")
# These vary sizes and work-groups, which bring OpenCV no new values.
_HUGE = Coverage.WORK_GROUPS | Coverage.LARGE | Coverage.EXTREME
_ROOM = Room(DEFAULT_MEMORY_LIMIT * 2**20, 2**31)


@dataclass
class Agreement:
    """The totals over some tests."""

    tests: int = 0
    elements: int = 0
    excused: Counter[str] = field(default_factory=Counter)  # elements, by allowance or gap
    conflicts: dict[str, str] = field(default_factory=dict)  # the first of each test

    def add(
        self, process: OpenCVProcess, tests: Iterable[Test], seed: int, extra: Coverage = Coverage.DRAWN_ONLY
    ) -> None:
        for test in tests:
            variant, coverage = test.variant, (test.coverage | extra) & ~_HUGE
            opencv = Supervisor(opencv_checker(process, variant, _ANY_LAYOUT, Maths.of(variant.signature, IEEE)))
            fixed, drawn = (
                fixed_cases(variant, _ANY_LAYOUT, coverage),
                drawn_cases(variant, _ANY_LAYOUT, seed, test.examples),
            )
            run_cases(chain(fixed, drawn), opencv, None, _ROOM)
            score = opencv.score
            self.tests += 1
            self.elements += score.total.elements
            self.excused.update(score.excused)
            if score.kinds or score.unexplained:
                self.conflicts[f"{variant.id}, seed {seed}"] = describe_conflict(opencv, process.version, Counter())


def planned(settings: Settings) -> list[Test]:
    """The built-in plan, with one test for each operation and type: code paths mean nothing to OpenCV."""
    require_known_names(settings, {})
    found: dict[Variant, Test] = {}
    for test in plan(load_target(settings), settings):
        variant = replace(test.variant, path="")
        found.setdefault(variant, test).coverage |= test.coverage
    return list(found.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--profile", choices=("quick", "standard", "qualify"), default="quick")
    parser.add_argument("--op", action="append", default=[])
    parser.add_argument("--type", action="append", default=[])
    parser.add_argument("--seed", action="append", type=int, help="repeatable; default 0")
    parser.add_argument("--thorough", action="store_true", help="add every small size and more values")
    options = parser.parse_args()

    agreement = Agreement()
    try:
        tests = planned(Settings(profile=options.profile, ops=options.op, types=options.type))
        with closing(OpenCVProcess()) as process:
            print(f"CPU OpenCV {process.version}")
            for seed in options.seed or [0]:
                agreement.add(process, tests, seed, Coverage.THOROUGH if options.thorough else Coverage(0))
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    for name, conflict in agreement.conflicts.items():
        print(f"\n{name}\n{conflict}")
    print(f"\n{'elements':>14}  allowance or gap")
    for name, count in agreement.excused.most_common():
        print(f"{count:>14,}  {name}")
    print(f"\n{agreement.tests:,} tests, {agreement.elements:,} elements, {len(agreement.conflicts)} conflicts")
    return 1 if agreement.conflicts else 0


if __name__ == "__main__":
    sys.exit(main())
