"""Times whole processes on PoCL, with a compiler cache of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from clconform.harness.devices import drivers

ROOT = Path(__file__).parents[2]


class Timing(NamedTuple):
    seconds: float
    cpu: float  # seconds of processor time, with all its children
    output: str
    memory: list[int]  # of the process and all its children, sampled if asked for


class Sandbox:
    """A scratch folder in which the system's PoCL is the only driver."""

    def __init__(self, folder, python=sys.executable, checkout=ROOT):
        self.folder, self.python, self.checkout = Path(folder), Path(python), checkout
        pocl = next(driver for driver in drivers.registered() if "pocl" in driver.library)
        (self.folder / "pocl.icd").write_text(pocl.library)
        self.clear_cache()

    def clear_cache(self):
        self.cache = tempfile.mkdtemp(dir=self.folder)

    def time(self, *command, cold=False, status=0, sample_every=None, **variables):
        if cold:
            self.clear_cache()
        env = {"OCL_ICD_VENDORS": str(self.folder), "POCL_CACHE_DIR": self.cache}
        env = {**os.environ, **env, "PYTHONPATH": str(self.checkout), "PYTHONDONTWRITEBYTECODE": "", **variables}
        env.pop("OCL_ICD_FILENAMES", None)
        log, memory = self.folder / "log", []
        with log.open("w") as file:
            started, cpu_before = time.perf_counter(), _childrens_time()
            process = psutil.Popen(
                list(map(str, command)), cwd=self.folder, env=env, stdout=file, stderr=subprocess.STDOUT
            )
            while sample_every and process.poll() is None:
                with suppress(psutil.Error):
                    memory.append(sum(each.memory_full_info().pss for each in [process, *process.children(True)]))
                time.sleep(sample_every)
            process.communicate()
            seconds = time.perf_counter() - started
        assert status is None or process.returncode == status, log.read_text()
        return Timing(seconds, _childrens_time() - cpu_before, log.read_text(), memory)

    def module(self, name, *arguments, **options):
        return self.time(self.python, "-m", f"benchmarks.speed.{name}", *arguments, **options)

    def clconform(self, *arguments, **options):
        return self.time(self.python.with_name("clconform"), *arguments, **options)

    def results(self, out="clconform-report"):
        [path] = (self.folder / out).glob("*/report.json")
        return json.loads(path.read_text())["results"]


def _childrens_time():
    times = os.times()
    return times.children_user + times.children_system
