"""This version beside another, in turns: `python -m benchmarks.speed.against_release PYTHON [PROFILE...]`.

PYTHON is the interpreter of an environment into which the other version's checkout was installed with `pip install -e`.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.selection import CASES, OPS, SELECTION
from benchmarks.speed.timing import ROOT, Sandbox

KERNEL = ROOT / "examples" / "add.cl"


def checkout_of(python):
    asked = [python, "-P", "-c", "import clconform.harness as each; print(each.__file__)"]
    return Path(subprocess.check_output(asked, text=True).strip()).parents[1]


def compare(boxes, title, command, times, per_case=False):
    """Prints the medians of the wall and processor times, and how many times as fast this version is."""
    rounds = [[command(box) for box in boxes] for _ in range(times)]
    medians = [
        [statistics.median(each.seconds for each in timings), statistics.median(each.cpu for each in timings)]
        for timings in zip(*rounds, strict=True)
    ]
    counts = [sum(result["cases"] for result in box.results()) if per_case else 1 for box in boxes]
    texts = [
        f"{wall:.2f} s" + (f" for {count:,} cases, {1e6 * wall / count:.0f} us each" if per_case else "")
        for (wall, _), count in zip(medians, counts, strict=True)
    ]
    wall, cpu = (theirs / counts[0] / (ours / counts[1]) for theirs, ours in zip(*medians, strict=True))
    print(f"{title}: {texts[0]}; now {texts[1]}; {wall:.2f}x, and {cpu:.2f}x by processor time", flush=True)


def main(python, profiles, scratch):
    for name in ("theirs", "ours"):
        Path(scratch, name).mkdir()
    boxes = [Sandbox(Path(scratch, "theirs"), python, checkout_of(python)), Sandbox(Path(scratch, "ours"))]
    for box in boxes:
        box.clconform("list")  # so that Python has compiled its modules
    compare(boxes, "list", lambda box: box.clconform("list"), 5)

    def cold_and_warm(title, command, times, per_case=False):
        compare(boxes, f"{title}, cold", lambda box: command(box, cold=True), times[0], per_case)
        compare(boxes, f"{title}, warm", lambda box: command(box, cold=False), times[1], per_case)
        theirs, ours = ({result["id"] for result in box.results()} for box in boxes)
        print(f"  {len(theirs)} tests and {len(ours)}, of which {len(theirs & ours)} are the same")

    check = ["check", KERNEL, "--op", "add", "--type", "8UC3", "--device", "pocl"]
    cold_and_warm("check", lambda box, cold: box.clconform(*check, cold=cold), (3, 3))
    drawn = ["drawn_only", 1, CASES, "builtin", *OPS]
    cold_and_warm("drawn cases", lambda box, cold: box.module(*drawn, cold=cold), (1, 3), per_case=True)
    default = ["run", *SELECTION, "-n", 1]
    cold_and_warm("default cases", lambda box, cold: box.clconform(*default, cold=cold), (1, 2), per_case=True)
    for profile in profiles:
        command = ["run", "--profile", profile]
        compare(boxes, f"{profile}, cold", lambda box, words=command: box.clconform(*words, cold=True, status=None), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), sys.argv[2:], folder)
