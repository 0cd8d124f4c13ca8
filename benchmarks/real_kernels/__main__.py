"""python -m benchmarks.real_kernels [--folder DIR] [--device NAME] [--simulate ENTRY,...] [--fresh] [ENTRY...]
       python -m benchmarks.real_kernels [--folder DIR] --time COUNT

Prints the tables of docs/real-kernels.md. Results are kept in the folder, and reused until a kernel's options or
binding change: give --fresh after a change to clconform itself.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.real_kernels import sample
from benchmarks.real_kernels.entries import ENTRIES
from benchmarks.real_kernels.measuring import check_all, seed_faults
from benchmarks.real_kernels.packages import unpack_all
from benchmarks.real_kernels.runner import Runner
from benchmarks.real_kernels.tables import kernel_tables, seeded_tables, timing_table
from clconform.harness.plan.settings import DEFAULT_TIMEOUT

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--folder", type=Path, default=Path("build/real-kernels"))
parser.add_argument("--device", default="pocl")
parser.add_argument("--simulate", default="", help="kernels to run on Oclgrind as well")
parser.add_argument("--fresh", action="store_true")
parser.add_argument("--timeout", type=float, default=DEFAULT_TIMEOUT, help="raise it on a busy machine")
parser.add_argument("--time", type=int, help="time `check`, cold, on the first kernels that need no binding")
parser.add_argument("entries", nargs="*")
given = parser.parse_args()

runner = Runner(given.folder.absolute(), given.fresh or bool(given.time), given.timeout, cold=bool(given.time))
unpack_all(runner.packages)
every = sample.two_dimensional(runner.packages)
if given.time:
    timed = [each for each in sample.draw(every) if not ENTRIES[each.entry].obstacle][: given.time]
    print(timing_table(timed, [runner.run(each, [given.device]) for each in timed]))
    raise SystemExit
print(
    f"Two-dimensional kernels: {dict(Counter(each.package for each in every))}; {len(sample.held_out(every))} held out"
)
checked = check_all(
    runner,
    [each for each in sample.draw(every) if each.entry in given.entries or not given.entries],
    given.device,
    given.simulate.split(","),
)
print(kernel_tables(checked), flush=True)
if not given.entries:
    print(seeded_tables(seed_faults(runner, checked, given.device)))
raise SystemExit(any(each.surprise for each in checked))
