"""Runs the default profile on PoCL, on a sound mock of it, and on a mock with every fault in faults.py.

    python -m benchmarks.broken_driver [FOLDER] [OPTIONS FOR `clconform run`]

It prints a table, and exits with 1 unless each fault is one finding that names it, and nothing else is new.
A report that is already in the folder is used again.
"""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.broken_driver.faults import FAULTS
from clconform.reports.formats.storage import load_reports
from clconform.reports.gate.verdict import Finding, findings
from tests.mock_driver import mock_driver


def findings_on(folder: Path, prelude: str | None, options: list[str]) -> list[Finding]:
    """With no prelude, on PoCL itself."""
    if not folder.exists():
        driver = None if prelude is None else mock_driver(prelude)
        device = ["--driver", str(driver.path), "--device", "mock"] if driver else ["--device", "pocl"]
        command = [Path(sys.executable).with_name("clconform"), "run", *device, "--out", folder, *options]
        subprocess.run(command, env=os.environ | (driver.env if driver else {}), stdout=subprocess.DEVNULL, check=False)
    [report] = load_reports(folder)
    if not report.complete:
        sys.exit(f"the run in {folder} is incomplete: {report.stopped}")
    return findings(report)


def names(finding: Finding, name: str) -> bool:
    ops = {result.failure.culprit.op for result in finding.results if result.failure and result.failure.culprit}
    return ops == {f"cl_{name}"} and name in finding.cause


def main() -> int:
    folder, *options = sys.argv[1:] or ["build/broken-driver"]
    header = Path(folder, "faults.h").absolute()  # too long for the variable that hands the mock its prelude
    header.parent.mkdir(parents=True, exist_ok=True)
    header.write_text("".join(fault.prelude for fault in FAULTS))
    preludes = {"pocl": None, "sound": "", "broken": f'#include "{header}"'}
    real, sound, broken = (findings_on(Path(folder, name), prelude, options) for name, prelude in preludes.items())
    failing_before = {result.id for finding in sound for result in finding.results}
    added_by_mock = {each.cause for each in sound} - {each.cause for each in real}
    new = [each for each in broken if not failing_before.issuperset(result.id for result in each.results)]
    found = {fault: [each for each in new if names(each, fault.name)] for fault in FAULTS}
    others = [each for each in new if not any(each in own for own in found.values())]

    print("| Fault | Built-ins | Named | As one finding |\n|---|---|---|---|")
    for kind, count in (Counter(fault.kind for fault in FAULTS) | Counter(all=len(FAULTS))).items():
        counts = [len(own) for fault, own in found.items() if kind in (fault.kind, "all")]
        print(f"| {kind} | {count} | {sum(map(bool, counts))} | {counts.count(1)} |")
    listed = [result for own in found.values() for each in own for result in each.results]
    print(f"\nimage tests listed under a built-in: {sum(not result.op.startswith('cl_') for result in listed)}")
    print(f"findings that the sound mock adds to PoCL's {len(real)}: {len(added_by_mock)}")
    for fault, own in found.items():
        if len(own) != 1:
            print(f"{fault.name} has {len(own)} findings", *(each.cause for each in own), sep="\n  ")
    for each in others:
        print(f"names no fault: {each.cause} ({', '.join(result.id for result in each.results[:5])})")
    return int(bool(others or added_by_mock) or any(len(own) != 1 for own in found.values()))


if __name__ == "__main__":
    sys.exit(main())
