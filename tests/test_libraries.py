"""A short tour that uses every library that we depend on."""

import os
import platform
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from support import ADD, COMMAND, DEVICE, check, clconform, run


def test_the_command_line_explains_itself(tmp_path):
    assert "--build-options" in clconform("check", "--help", cwd=tmp_path).text
    assert clconform("--version", cwd=tmp_path).status == 0
    assert clconform("run", "--no-such-option", cwd=tmp_path).status == 2


def test_a_fault_is_found_drawn_replayed_and_gated(tmp_path):
    wrong = ADD.replace("add_sat", "sub_sat")
    assert check(wrong, "--examples=5", cwd=tmp_path).status == 1
    [page] = tmp_path.glob("clconform-report/*/report.html")
    assert "data:image/png;base64,iVBOR" in page.read_text()
    [case] = tmp_path.glob("clconform-report/*/cases/*.json")
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 1
    assert clconform("baseline", "clconform-report", "-o", "known.txt", cwd=tmp_path).status == 0
    assert check(wrong, "--examples=5", "--baseline=known.txt", cwd=tmp_path).status == 0


def test_workers_run_with_a_progress_bar_on_a_terminal(tmp_path):
    terminal, its_other_end = pty.openpty()
    command = [COMMAND, "run", "--op=exp,add,flip_cols", "--type=32FC1", "--device", DEVICE, "-n2"]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=its_other_end, env={**os.environ, "TERM": "xterm"})
    os.close(its_other_end)
    shown = b""
    # Reading a terminal fails once its last writer has gone.
    with os.fdopen(terminal, "rb", buffering=0) as screen, suppress(OSError):
        while more := screen.read(4096):
            shown += more
    assert process.wait() == 0
    assert "━" in shown.decode()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="pyopencl bundles PoCL for x86-64 alone")
def test_opencv_runs_on_the_bundled_driver(tmp_path):
    assert clconform("run", "--target=opencv", "--op=add", "--type=8UC1", "--device=bundled", cwd=tmp_path).status == 0


def test_a_suite_runs_under_pytest(tmp_path):
    plugin = ["-p", "clconform.harness.plugin.hooks", "--cl-device", DEVICE]
    suite = ["--pyargs", "clconform.suites.test_flip", "-k", "flip_cols"]
    done = run(sys.executable, "-m", "pytest", *plugin, *suite, cwd=tmp_path)
    assert done.status == 0
    assert {result["status"] for result in done.results().values()} == {"pass"}
