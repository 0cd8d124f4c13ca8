"""What the tests share: the command line, the test device, and a small kernel to break."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from forked_command import run_forked

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("clconform"))
# The tests crash and hang kernels on purpose, so they keep off GPUs. `pocl` is the system's PoCL if there is
# one, and otherwise pyopencl's.
DEVICE = os.environ.get("CLCONFORM_TEST_DEVICE", "pocl")
_SYSTEM_POCL = Path("/etc/OpenCL/vendors/pocl.icd")
ALL_CASES = ("--memory-limit", 1024)
_TIMEOUT = 900  # seconds

ADD = """\
kernel void add(global const uchar *a, int a_step, int a_offset, global const uchar *b, int b_step, int b_offset,
                global uchar *dst, int dst_step, int dst_offset, int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    global const T1 *p = (global const T1 *)(a + y * a_step + a_offset) + x * cn;
    global const T1 *q = (global const T1 *)(b + y * b_step + b_offset) + x * cn;
    global T1 *out = (global T1 *)(dst + y * dst_step + dst_offset) + x * cn;
    for (int c = 0; c < cn; c++) out[c] = add_sat(p[c], q[c]);
    // more
}
"""


def add_with(statement):
    """The add kernel, with a statement at its end."""
    return ADD.replace("// more", statement)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@dataclass
class Finished:
    status: int
    text: str  # standard output, then standard error
    cwd: Path

    def reports(self, out="clconform-report"):
        return [json.loads(path.read_text()) for path in sorted((self.cwd / out).glob("*/report.json"))]

    def results(self, out="clconform-report"):
        [report] = self.reports(out)
        return {result["id"]: result for result in report["results"]}


def _environment(command, env):
    """Each registered driver is loaded to see what it offers, which takes a good part of a small run."""
    env = {**os.environ, **(env or {})}
    only_pocl = "pocl" in command and "RUSTICL_ENABLE" not in env and _SYSTEM_POCL.exists()
    return ({"OCL_ICD_VENDORS": str(_SYSTEM_POCL)} if only_pocl else {}) | env


def _finished(done, cwd):
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Finished(done.returncode, done.stdout + done.stderr, Path(cwd))


def run(*command, cwd, env=None):
    words, env = [*map(str, command)], _environment(command, env)
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, timeout=_TIMEOUT, check=False)
    return _finished(done, cwd)


def clconform(*arguments, cwd, env=None):
    if any(name == "CI" or name.startswith("PYTHON") for name in env or ()):  # these are read only at the start
        return run(COMMAND, *arguments, cwd=cwd, env=env)
    return _finished(run_forked([*map(str, arguments)], cwd, _environment(arguments, env), _TIMEOUT), cwd)


def check(source, *arguments, cwd, op="add", type="8UC1", device=DEVICE, env=None):
    """Save a kernel as k.cl, and check it. The few largest cases, which take a third of the time, are left out.

    A test that needs those passes `ALL_CASES`.
    """
    Path(cwd, "k.cl").write_text(source)
    options = "--op", op, "--type", type, "--device", device, "--memory-limit", 64
    return clconform("check", "k.cl", *options, *arguments, cwd=cwd, env=env)
