"""A known failure is green only if it was really compared, and it hides no new fault."""

import re
import shutil
import sys

import pytest
from support import ADD, ALL_CASES, DEVICE, ROOT, add_with, check, clconform, run

RARE = add_with("if (p[0] == 7 && q[0] == 9) out[0] = 0;")
SUBTRACTS = ADD.replace("add_sat", "sub_sat")
WILD = "*(volatile global int *)(1L << 46) = 1;"
BASELINE = ("--baseline", "known.txt")


def accept(folder):
    assert clconform("baseline", "clconform-report", "-o", "known.txt", cwd=folder).status == 0


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accepted")
    assert check(RARE, cwd=folder).status == 1
    accept(folder)
    return folder


@pytest.fixture
def work(accepted, tmp_path):
    shutil.copytree(accepted, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("other_cases", [("--seed", 1), ("--examples", 101)])
def test_other_drawn_cases_neither_blunt_the_gate_nor_turn_it_red(work, other_cases):
    assert check(RARE, *BASELINE, *other_cases, "--out", "same", cwd=work).status == 0
    worse = check(SUBTRACTS, *BASELINE, *other_cases, "--out", "worse", cwd=work)
    assert (worse.status, "got worse" in worse.text) == (1, True)
    assert clconform("diff", "clconform-report", "same", cwd=work).status == 0
    assert clconform("diff", "clconform-report", "worse", cwd=work).status == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.rstrip()[:-3],
        lambda text: re.sub("kinds=.*", "kinds=wrong-value digest=5f0c11a2 wrong=2", text).replace("line 2", "line 1"),
    ],
    ids=["cut off", "version 1"],
)
def test_a_failure_that_cannot_be_compared_is_red_and_the_remedy_is_printed(work, edit):
    baseline = work / "known.txt"
    baseline.write_text(edit(baseline.read_text()))
    finished = check(RARE, *BASELINE, cwd=work)
    assert (finished.status, "not compared" in finished.text) == (1, True)
    [remedy] = re.findall(r"To accept this run: clconform (.*)", finished.text)
    assert clconform(*remedy.split(), cwd=work).status == 0
    assert check(RARE, *BASELINE, cwd=work).status == 0


@pytest.mark.parametrize(
    ("known", "new", "shown"),
    [
        ("if (x == 0 && y == 0 && dst_offset) out[-1] ^= 1;", f"if (cols > 500) {WILD}", "1 x 501,"),
        (f"if (cols == 3 || cols == 5) {WILD}", "if (cols == 41) out[0] ^= 1;", "1 x 41,"),
        ("if (cols == 3) out[0] ^= 1;", "if (cols == 41) out[0] ^= 1;", "1 x 41,"),
    ],
    ids=["a stray write and a crash", "a crash and a value", "two values"],
)
def test_the_new_fault_is_shown_and_not_the_known_one(tmp_path, known, new, shown):
    check(add_with(known), *ALL_CASES, cwd=tmp_path)
    accept(tmp_path)
    finished = check(add_with(known + new), *ALL_CASES, *BASELINE, cwd=tmp_path)
    assert finished.status == 1
    assert shown in finished.text
    result = finished.results()["add-8UC1"]
    assert result["cases"] > 450
    assert ("more did not run" in finished.text) == ("cases_not_run" in result)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Two test files, with the binding in a module at the project's root."""
    folder = tmp_path_factory.mktemp("suite")
    shutil.copytree(ROOT / "examples" / "box_filter", folder, dirs_exist_ok=True)
    (folder / "test_box3.py").unlink()
    (folder / "tests").mkdir()
    for name in ("one", "two"):
        (folder / "tests" / f"test_{name}.py").write_text(
            "from dataclasses import replace\nfrom box3 import binding\n"
            "from clconform.harness.api import conformance_tests\n"
            f"test_it = conformance_tests(replace(binding, name={name!r}, types=['8UC1']))\n"
        )
    (folder / "tests" / "test_plain.py").write_text("def test_plain():\n    assert len('a') == 1\n")
    assert run_pytest(folder).status == 0
    accept(folder)
    return folder


@pytest.fixture
def project(suite, tmp_path):
    shutil.copytree(suite, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def run_pytest(folder, *arguments):
    return run(sys.executable, "-m", "pytest", "--cl-device", DEVICE, *arguments, cwd=folder)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "",
        lambda text: f"import pytest\npytest.skip('no', allow_module_level=True)\n{text}",
        lambda text: f"{text}import pytest\npytestmark = pytest.mark.skip\n",
    ],
    ids=["deleted", "module skipped", "marked"],
)
def test_pytest_is_not_green_when_the_baselines_tests_do_not_run(project, edit):
    for name in ("one", "two"):
        file = project / "tests" / f"test_{name}.py"
        file.write_text(edit(file.read_text()))
    assert run_pytest(project, "--cl-baseline", "known.txt").status == 2


def test_running_one_file_neither_misses_nor_drops_the_others_tests(project):
    assert run_pytest(project, "tests/test_one.py", "--cl-baseline", "known.txt").status == 0
    accept(project)
    assert "box3-8UC1-two pass" in (project / "known.txt").read_text()
    (project / "tests" / "test_two.py").unlink()
    gone = run_pytest(project, "--cl-baseline", "known.txt")
    assert (gone.status, "box3-8UC1-two: missing" in gone.text) == (1, True)


def test_the_replay_line_that_pytest_prints_works(project):
    kernel = project / "box3.cl"
    right = kernel.read_text()
    kernel.write_text(right.replace("x >= cols", "x == 2 || x >= cols"))
    line = re.search(r"^clconform (replay .*)$", run_pytest(project, "tests/test_one.py").text, re.MULTILINE)[1]
    assert clconform(*line.split(), "--device", DEVICE, cwd=project).status == 1
    kernel.write_text(right)
    assert clconform(*line.split(), "--device", DEVICE, cwd=project).status == 0
