"""Faults of the run itself: crashes, hangs, flakes, signals and bad folders."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest
from support import ADD, COMMAND, DEVICE, add_with, check, clconform, gone, wait_until

WILD = "*(volatile global int *)8 = 1;"
HANG = "while (*(volatile global T1 *)p || rows) {}"
BINDINGS = f"""
import itertools
from clconform.harness.api import Binding, Launch, Program, standard_arguments

def source(statement="", function="add_sat"):
    return {ADD!r}.replace("// more", statement).replace("add_sat", function)

def bind(op, text, launch=None, **options):
    program = lambda v: Program(text, [f"-DT1={{v.src.c_channel}}", f"-Dcn={{v.src.channels}}"])
    return Binding(op, program, launch or plain, **options)

def plain(case, **options):
    return Launch(standard_arguments(case), (case.dst.cols, case.dst.rows), **options)
"""


def run_bindings(folder, code, *options):
    (folder / "target.py").write_text(BINDINGS + code)
    usual = "--device", DEVICE, "-n", 1, "--memory-limit", 64
    return clconform("run", "--target", "target.py", *usual, *options, cwd=folder)


def test_a_crash_is_blamed_on_its_case_and_the_rest_still_runs(tmp_path):
    finished = check(add_with(f"if (cn == 1 && cols > 2) {WILD}"), "--type", "8UC2", "--examples", 0, cwd=tmp_path)
    results = finished.results()
    assert (finished.status, results["add-8UC1"]["status"], results["add-8UC2"]["status"]) == (1, "crash", "pass")
    assert "dst   8UC1, 1 x 3," in finished.text
    [case] = tmp_path.glob("*/*/cases/*.json")
    assert "FAIL: crash" in clconform("replay", case, "--device", DEVICE, cwd=tmp_path).text


def test_a_hang_is_a_timeout_and_the_rest_still_runs(tmp_path):
    finished = check(add_with(f"if (cn == 1) {HANG}"), "--type", "8UC2", "--timeout", "1", cwd=tmp_path)
    results = finished.results()
    assert (finished.status, results["add-8UC1"]["status"], results["add-8UC2"]["status"]) == (1, "timeout", "pass")
    assert results["add-8UC1"]["failure"]["case"]["buffers"]


def test_a_compiler_that_crashes_or_refuses_one_variant_costs_only_that_variant(tmp_path):
    code = """
from dataclasses import replace
from clconform.kernels.builtin import BINDINGS as built_in
add = next(each for each in built_in if each.operation.name == "add")
def batch(variants, real=add.batch):
    ids, program = [v.id for v in variants], real(variants)
    spoiler = "#error no" if "add-8UC2" in ids else "#pragma clang __debug crash" if "add-8UC3" in ids else ""
    return replace(program, source=f"{spoiler}\\n{program.source}")
binding = replace(add, types=["8UC1", "8UC2", "8UC3", "8UC4", "8SC1", "8SC2"], paths=None, long_steps=False,
                  batch=batch, program=lambda v: batch([v]))
del add, built_in
"""
    results = run_bindings(tmp_path, code, "--examples", "0").results()
    assert {name: r["status"] for name, r in results.items() if r["status"] != "pass"} == {
        "add-8UC2": "build-error",
        "add-8UC3": "crash",
    }
    assert results["add-8SC1"]["build"].startswith("batch of 3, split")


@pytest.mark.parametrize("statement", ["out[0] ^= 1;", WILD], ids=["wrong once", "dies once"])
def test_a_fault_that_comes_and_goes_is_flaky(tmp_path, statement):
    code = f"""
turn = itertools.count()
text = source() + source({statement!r}).replace("void add", "void bad")
launch = lambda case: plain(case, entry="bad" if next(turn) == 5 else "add")
binding = Binding("add", lambda v: Program(text, ["-DT1=uchar", "-Dcn=1"], "add"), launch, types=["8UC1"])
"""
    finished = run_bindings(tmp_path, code)
    assert (finished.status, finished.results()["add-8UC1"]["status"]) == (1, "flaky")


def test_a_device_that_keeps_dying_ends_its_run_early(tmp_path):
    code = f"bindings = [bind(op, source({WILD!r}), types=['8UC1', '8UC2']) for op in ('add', 'min', 'max', 'absdiff')]"
    finished = run_bindings(tmp_path, code)
    [report] = finished.reports()
    assert (finished.status, report["complete"], len(report["results"])) == (2, False, 6)
    assert "keeps dying" in finished.text


def test_a_crash_in_cpu_opencv_is_a_conflict_and_not_the_devices_fault(tmp_path):
    code = """
from dataclasses import replace
from clconform.reference.catalogue import CATALOGUE
aborting = replace(CATALOGUE["add"], name="my_add", opencv="__import__('os').abort()")
bindings = [bind(aborting, source(), types=["8UC1"]), bind("add", source(), types=["8UC1"])]
"""
    finished = run_bindings(tmp_path, code, "--examples", "0")
    results = finished.results()
    assert finished.status == 0
    assert "CPU OpenCV died" in results["my_add-8UC1"]["conflict"]
    assert "conflict" not in results["add-8UC1"]
    assert "REFERENCE CONFLICT" in finished.text


@pytest.mark.parametrize(
    ("sign", "workers"),
    [(signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 1), (signal.SIGKILL, 2)],
)
def test_a_stopped_run_leaves_no_process_and_resumes(tmp_path, sign, workers):
    # The second test hangs for as long as the file `stall` exists.
    code = f"""
import os
text = source() + source({HANG!r}).replace("void add", "void hang")
launch = lambda case: plain(case, entry="hang" if case.src.type.channels == 2 and os.path.exists("stall") else "add")
program = lambda v: Program(text, ["-DT1=uchar", f"-Dcn={{v.src.channels}}"], "add")
binding = Binding("add", program, launch, types=["8UC1", "8UC2"])
"""
    (tmp_path / "target.py").write_text(BINDINGS + code)
    (tmp_path / "stall").touch()
    command = ["run", "--target", "target.py", "--device", DEVICE, "-n", str(workers), "--timeout", "300"]
    command += ["--memory-limit", "64"]
    with psutil.Popen([COMMAND, *command], cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob("*/*/journal.jsonl")))
        time.sleep(1)
        children = process.children(recursive=True)
        (os.killpg if sign == signal.SIGINT else os.kill)(process.pid, sign)
        if sign == signal.SIGTERM:
            time.sleep(0.01)
            process.send_signal(sign)  # `timeout` and CI runners signal twice
        assert process.wait(60) == (-sign if sign == signal.SIGKILL else 2)
    assert len(children) >= 2
    wait_until(lambda: all(map(gone, children)))
    [report] = tmp_path.glob("*/*/report.json")
    assert json.loads(report.read_text())["complete"] is False
    assert sign == signal.SIGKILL or "add-8UC1" in report.with_name("report.html").read_text()
    assert "incomplete" in clconform("baseline", "clconform-report", "-o", "known.txt", cwd=tmp_path).text
    (tmp_path / "stall").unlink()
    assert "the seed differs" in clconform(*command, "--resume", "--seed", "1", cwd=tmp_path).text
    finished = clconform(*command, "--resume", cwd=tmp_path)
    assert finished.status == 0
    assert "1 left, 1 done" in finished.text
    assert sorted(finished.results()) == ["add-8UC1", "add-8UC2"]


def test_resume_refuses_other_code_or_another_driver(tmp_path):
    assert check(ADD, cwd=tmp_path).status == 0
    edited = check(add_with("// edited"), "--resume", cwd=tmp_path)
    steered = check(ADD, "--resume", cwd=tmp_path, env={"POCL_EXTRA_BUILD_FLAGS": "-w"})
    assert (edited.status, steered.status) == (2, 2)
    assert "the code differs" in edited.text
    assert "the driver" in steered.text
    assert check(ADD, "--resume", cwd=tmp_path).status == 0


def test_an_older_report_is_never_left_looking_new_and_other_files_are_never_touched(tmp_path):
    out = tmp_path / "clconform-report"
    check(add_with("out[0] ^= 1;"), cwd=tmp_path)
    [cases] = out.glob("*/cases")
    (cases / "notes.txt").write_text("mine")
    assert check(ADD, cwd=tmp_path, device="no such").status == 2
    assert not [path for pattern in ("report.json", "junit.xml", "index.html") for path in out.rglob(pattern)]
    assert list(out.rglob("report.json.previous"))
    assert check(ADD, cwd=tmp_path).status == 0
    assert [path.name for path in cases.iterdir()] == ["notes.txt"]


def test_a_folder_that_cannot_be_used_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for out, problem in ((".", "clconform did not write it"), ("index.html/below", "cannot write")):
        finished = check(ADD, "--out", out, cwd=tmp_path)
        assert finished.status == 2
        assert problem in finished.text
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_full_disk_is_a_clear_error_and_the_run_can_be_resumed(tmp_path):
    out = tmp_path / "small"
    out.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20k", "tmpfs", out], check=False).returncode:
        pytest.skip("mounting a small disk takes root")
    try:
        finished = check(ADD, "--out", out, cwd=tmp_path)
        assert finished.status == 2
        assert "No space left on device" in finished.text
        subprocess.run(["mount", "-o", "remount,size=1m", out], check=True)
        resumed = check(ADD, "--out", out, "--resume", cwd=tmp_path)
        assert resumed.status == 0
        assert "0 left, 1 done" in resumed.text
    finally:
        subprocess.run(["umount", out], check=True)
