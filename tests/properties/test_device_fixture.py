"""Users' own Hypothesis tests, with the `cl_device` fixture."""

import re
import shutil
import sys

import pytest
from support import DEVICE, ROOT, run


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "examples" / "flip_twice", tmp_path, dirs_exist_ok=True)
    return tmp_path


def break_kernel(project, statement):
    kernel = project / "mirror.cl"
    kernel.write_text(kernel.read_text().replace("to[i] = from[i];", f"to[i] = from[i];\n{statement}"))


def add_tests(project, text):
    with (project / "test_mirror.py").open("a") as file:
        file.write(text)


def run_pytest(project, *arguments):
    # On a CI machine Hypothesis would take a profile that has no database and no deadline.
    profile = "--hypothesis-profile=default"
    return run(sys.executable, "-m", "pytest", "--cl-device", DEVICE, profile, *arguments, cwd=project)


def test_the_example_passes_on_workers_and_writes_no_report(project):
    done = run_pytest(project, "-n", 2, "--hypothesis-seed=1")
    assert done.status == 0, done.text
    assert "2 passed" in done.text
    assert not (project / "clconform-report").exists()


def test_a_wrong_value_is_shrunk_and_kept_in_the_database(project):
    break_kernel(project, "if (cols > 2 && x == 2) to[0] ^= 1;")
    found = run_pytest(project, "-k", "conforms")
    assert found.status == 1
    assert re.search(r"flip_cols-32FC1 on .*: wrong value", found.text)
    assert "dst   32FC1, 1 x 3, offset 0, step 12" in found.text
    assert "first wrong pixel: dst row 0, column 2" in found.text
    again = run_pytest(project, "-k", "conforms", "--hypothesis-show-statistics")
    assert re.search(r"reuse phase.*\n.*\n.* 1 failing", again.text), again.text


def test_a_crash_fails_its_example_and_the_next_test_runs(project):
    break_kernel(project, "if (PIXEL_BYTES == 1 && cols == 2) *(volatile global int *)(size_t)(8 + x) = 1;")
    add_tests(
        project,
        """
import numpy as np
from hypothesis import Phase, assume, example, settings
from clconform.harness.api import case_of

@settings(phases=[Phase.explicit])
@example(case_of(MIRROR, np.zeros((1, 2), np.uint8)))
@given(cases(MIRROR))
def test_mine_crashes(cl_device, case):
    cl_device.run(MIRROR, case)

@settings(max_examples=20)
@given(cases("flip_cols", type="8UC1"))
def test_mine_goes_on(cl_device, case):
    assume(case.src.cols != 2)
    assert cl_device.run(MIRROR, case).tolist() == case.pixels("a")[:, ::-1].tolist()
""",
    )
    done = run_pytest(project, "-k", "mine", "--hypothesis-seed=1")
    assert "1 failed, 1 passed" in done.text, done.text
    assert re.search(r"flip_cols-8UC1 on .*: crash", done.text)


def test_a_stray_write_fails_even_where_no_value_is_judged(project):
    break_kernel(project, "if (x == 0 && dst_offset > 0) dst[dst_offset - 1] ^= 1;")
    done = run_pytest(project, "-k", "twice", "--hypothesis-seed=1")
    assert done.status == 1
    assert "wrote outside the ROI" in done.text
