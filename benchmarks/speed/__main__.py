"""Measures the figures in docs/speed.md: `python -m benchmarks.speed [SECTION...]`. Run nothing beside it."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import piglit
from benchmarks.speed.selection import CASES, OPS, SELECTION
from benchmarks.speed.timing import ROOT, Sandbox

MIB = 2**20
LARGE = (
    ("add", "8UC3"),
    ("multiply_scaled", "32FC1"),
    ("bgr2hsv", "8UC3"),
    ("border_reflect", "8UC4"),
    ("gaussian", "8UC1"),
    ("median", "8UC1"),
    ("resize_linear", "8UC1"),
    ("warp_affine_linear", "8UC1"),
    ("sum", "32FC1"),
    ("histogram", "8UC1"),
    ("integral", "8UC1"),
)


def plain(box):
    """Against the plain harness, with the same kernel bodies, cases for each variant and workers."""
    for workers in (1, 2):
        theirs = [box.module("plain_harness", workers, CASES, *OPS, cold=cold).seconds for cold in (True, False)]
        ours = [box.module("drawn_only", workers, CASES, "builtin", *OPS, cold=cold).seconds for cold in (True, False)]
        variants = len(box.results())
        for caches, baseline, seconds in zip(("cold", "warm"), theirs, ours, strict=True):
            times = f"{baseline:.1f} s to {seconds:.2f} s, {baseline / seconds:.1f}x"
            yield f"{variants} variants, {caches}, -n {workers}: {times}"
        seconds = box.clconform("run", *SELECTION, "-n", workers, cold=True).seconds
        cases = sum(result["cases"] for result in box.results())
        yield f"  with fixed cases and sweeps too ({cases:,} cases), cold: {seconds:.2f} s, {theirs[0] / seconds:.1f}x"
        if workers == 1:
            alone = box.module("drawn_only", 1, CASES, Path(__file__).with_name("built_alone.py"), "add", cold=True)
            each = alone.seconds / len(box.results())
            yield f"  built alone, cold: {1000 * each:.0f} ms a variant, {theirs[0] / variants / each:.2f}x"


def probes(box):
    """Against piglit, cold and with one worker, on every third of the built-ins that it tests."""
    chosen = dict(list(piglit.tests_by_builtin().items())[::3])
    theirs = piglit.run(box, [path for paths in chosen.values() for path in paths])
    timing = box.clconform("run", "--op", ",".join(f"cl_{name}" for name in chosen), "-n", 1, cold=True, status=None)
    ran = [result for result in box.results() if result["cases"]]
    ours = piglit.Totals(timing.seconds, len(ran), sum(result["elements"] for result in ran))
    for name, (seconds, count, values) in (("piglit", theirs), ("clconform", ours)):
        yield f"{name}: {count:,} combinations in {seconds:.1f} s, with {values / count:,.0f} results each"
    ratio = ours.combinations / ours.seconds / (theirs.combinations / theirs.seconds)
    yield f"{len(chosen)} built-ins: {ratio:.1f}x the combinations a second"


def workers(box):
    """The quick profile with cold caches."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # or one worker would build ahead on another core
    one_core = box.clconform("run", "-n", 1, cold=True, status=None).seconds
    os.sched_setaffinity(0, cores)
    one, two = (box.clconform("run", "-n", count, cold=True, status=None).seconds for count in (1, 2))
    yield f"one worker {one:.1f} s, or on one core {one_core:.1f} s"
    yield f"two workers {two:.1f} s: {one / two:.2f}x and {one_core / two:.2f}x"


def check(box):
    """One type on one device, against a bare launch: the median of five."""
    kernel = ROOT / "examples" / "add.cl"
    command = ["check", kernel, "--op", "add", "--type", "8UC3", "--device", "pocl"]
    for cold in (True, False):
        bare = statistics.median(box.module("bare_launch", kernel, cold=cold).seconds for _ in range(5))
        ours = statistics.median(box.clconform(*command, cold=cold).seconds for _ in range(5))
        yield f"{'cold' if cold else 'warm'}: {bare:.2f} s and {ours:.2f} s, {ours / bare:.1f}x"
    for words in (["--help"], ["list"], ["list", "--profile", "standard"], ["devices"]):
        yield f"{' '.join(words)}: {statistics.median(box.clconform(*words).seconds for _ in range(5)):.2f} s"


def large(box):
    """One case at 4K and at ten times its pixels: the time, and the peak memory above that of a tiny case."""
    for op, label in LARGE:
        box.module("large_case", op, label, 8, 8, cold=True)
        floor = max(box.module("large_case", op, label, 8, 8, sample_every=0.02).memory)
        for rows, cols in ((2160, 3840), (6831, 12143)):
            timing = box.module("large_case", op, label, rows, cols, sample_every=0.02)
            limit, seconds = map(float, timing.output.split())
            growth = (max(timing.memory) - floor) / MIB
            yield f"{op} {label} {cols} x {rows}: {seconds:.2f} s; {growth:.0f} MiB under a limit of {limit:.0f}"


def references(box):
    """The blur example with each kind of reference, warm: the usual cases, and those with a 4K image too."""
    kernel = ROOT / "examples" / "blur" / "blur.cl"
    kinds = {
        "none": [],
        "function": ["--against", kernel.with_name("filters.py:blur")],
        "kernel": ["--against", kernel],
        "catalogue": ["--op=box", "--arg=window_rows=3", "--arg=window_cols=3", "--arg=border=replicate"],
    }
    for name, options in kinds.items():
        command = ["check", kernel, "--device", "pocl", *options]
        cold, warm = (box.clconform(*command, cold=cold).seconds for cold in (True, False))
        larger = box.clconform(*command, "--size=3840x2160").seconds
        yield f"{name}: cold {cold:.1f} s, warm {warm:.1f} s, with 4K {larger:.1f} s"


def failing(box):
    """The quick profile on a driver made to skip each row's first work item."""
    flags = "-Dfor(x)=for(x)if(get_global_id(0))"
    good = box.clconform("run", cold=True, status=None).seconds
    bad = box.clconform("run", cold=True, status=1, POCL_EXTRA_BUILD_FLAGS=flags).seconds
    failed = sum(result["status"] == "fail" for result in box.results())
    sizes = [next(box.folder.glob(f"*/*/{name}")).stat().st_size / MIB for name in ("report.json", "report.html")]
    yield f"{failed} of {len(box.results())} fail: {bad:.1f} s against {good:.1f} s, {bad / good:.2f}x"
    yield "report.json {:.1f} MiB, report.html {:.1f} MiB".format(*sizes)


def matrix(box):
    """The standard profile, its memory, and the commands that read its report."""
    timing = box.clconform("run", "--profile", "standard", "--out", "full", cold=True, status=None, sample_every=2)
    done = box.results("full")
    yield f"{len(done):,} tests, {sum(result['cases'] for result in done):,} cases, cold: {timing.seconds:.0f} s"
    fifth = len(timing.memory) // 5
    medians = [statistics.median(timing.memory[i * fifth : (i + 1) * fifth]) / MIB for i in range(5)]
    yield f"median MiB of all processes, by fifth of the run: {[round(each) for each in medians]}"
    for family in sorted({result["family"] for result in done}):
        seconds = [result.get("seconds", 0) for result in done if result["family"] == family]
        yield f"  {family}: {1000 * statistics.mean(seconds):.0f} ms a test"
    for words in (["baseline", "full", "-o", "known.txt"], ["diff", "full", "full"], ["merge", "full"]):
        yield f"{words[0]}: {box.clconform(*words, status=None).seconds:.2f} s"


def interfaces(box):
    """The same selection through each way in, with warm caches and one worker."""
    options = [word.replace("--", "--cl-") for word in SELECTION]
    box.clconform("run", *SELECTION)
    yield f"clconform run: {box.clconform('run', *SELECTION, '-n', 1).seconds:.1f} s"
    yield f"pytest suites: {box.time(sys.executable, '-m', 'pytest', '-q', ROOT / 'suites', *options).seconds:.1f} s"
    seconds = box.clconform("run", "--target", "opencv", "--op", "add", "-n", 1, cold=True, status=None).seconds
    yield f"--target opencv --op add, cold: {1000 * seconds / len(box.results()):.0f} ms a test"


SECTIONS = {
    each.__name__: each for each in (plain, probes, workers, check, references, large, failing, matrix, interfaces)
}

for name in sys.argv[1:] or SECTIONS:
    print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for line in SECTIONS[name](Sandbox(scratch)):
            print(f"  {line}", flush=True)
