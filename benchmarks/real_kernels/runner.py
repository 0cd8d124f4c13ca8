"""Runs the command line on one kernel, and remembers what it said."""

import hashlib
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.real_kernels.entries import ENTRIES
from benchmarks.real_kernels.hosts import HOSTS
from clconform.reports.formats.records import FAILING
from clconform.reports.formats.storage import load_report

_TARGET = "from benchmarks.real_kernels.hosts import HOSTS\n\nbinding = HOSTS[{1!r}].bind({0!r}, {1!r}, {2!r}, {3!r})\n"


class Outcome(NamedTuple):
    verdict: str  # pass, finding, or none
    kinds: list[str]  # of a finding
    seconds: float
    cpu_seconds: float
    text: str


class Runner:
    def __init__(self, folder, fresh, timeout, cold=False):
        """With `cold`, PoCL's cache is empty at the start of each run."""
        self._timeout, self._cold = timeout, cold
        self.packages, self._results, self._fresh = folder / "packages", folder / "results", fresh

    def source(self, kernel):
        return (self.packages / kernel.file).read_text(errors="replace")

    def path(self, kernel, seeded=None):
        """A `seeded` source is written beside the original, where its headers are."""
        path = self.packages / kernel.file
        if seeded:
            path = path.with_name(f"{path.stem}.seeded.cl")
            path.write_text(seeded)
        return path

    def run(self, kernel, devices, keep=True, seeded=None, compare=False):
        """With `keep`, its host's precondition is stated. `seeded` is a faulty source to run in its place."""
        original, entry = self.packages / kernel.file, ENTRIES[kernel.entry]
        options = None if kernel.entry in HOSTS else f"{entry.options} {entry.keeping if keep else ''}".strip()
        described = (_described(HOSTS[kernel.entry]), keep) if options is None else options
        inputs = [kernel.name, described, devices, seeded, compare]
        work = self._results / f"{kernel.entry}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]}"
        if (work / "outcome.json").is_file() and not self._fresh:
            return Outcome(**json.loads((work / "outcome.json").read_text()))
        work.mkdir(parents=True, exist_ok=True)
        path = self.path(kernel, seeded)
        if options is None:
            target = _TARGET.format(str(path), kernel.entry, str(original) if compare else None, keep)
            (work / "target.py").write_text(target)
            command = ["run", "--target", "target.py"]
        else:
            against = ["--against", f"{original}:{kernel.entry}"] if compare else []
            command = ["check", str(path), "--entry", kernel.entry, *words(options), *against]
        if seeded:  # the largest images take most of the time, and a seeded fault should not need them
            command += ["--memory-limit", "64"]
        outcome = _outcome(
            [*command, "-n", "1", f"--timeout={self._timeout}", *(f"--device={each}" for each in devices)],
            work,
            self._cold,
        )
        (work / "outcome.json").write_text(json.dumps(outcome._asdict()))
        return outcome


def _described(host):
    """Text that changes when the binding does, and not with where its functions lie in memory."""
    return re.sub(r" at 0x\w+", "", repr(host)) + inspect.getsource(host.launch)


def words(options):
    """gputools builds with pyopencl, which adds its own folder of headers."""
    headers = Path(find_spec("pyopencl").origin).with_name("cl")
    return [word.format(pyopencl=headers) for word in shlex.split(options)]


def _clocks():
    spent = os.times()
    return np.array([time.monotonic(), spent.children_user + spent.children_system])


def _outcome(arguments, work, cold):
    command = [Path(sys.executable).with_name("clconform"), *arguments]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        environment |= {"POCL_CACHE_DIR": empty} if cold else {}
        started = _clocks()
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, check=False)
        times, text = (_clocks() - started).tolist(), done.stdout + done.stderr
    if done.returncode not in (0, 1):
        return Outcome("none", [], *times, text)
    results = [result for path in work.glob("clconform-report/*/report.json") for result in load_report(path).results]
    # A program that does not build has had no verdict on its pixels.
    failures = [each.failure for each in results if each.status in FAILING and each.status != "build-error"]
    kinds = sorted({kind for failure in failures for kind in failure.kinds})
    verdict = "finding" if kinds else "pass" if any(each.status == "pass" for each in results) else "none"
    return Outcome(verdict, kinds, *times, text)
