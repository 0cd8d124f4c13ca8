"""A driver with broken built-ins, from the command line to the reproducers."""

import os
import subprocess

import pytest
from mock_driver import mock_driver, redefined
from support import ADD, DEVICE, check, clconform, run

from benchmarks.broken_driver.faults import FAULTS, replaced, wrong

BROKEN = [
    *(fault.prelude for fault in FAULTS if fault.name in ("sub_sat", "abs", "hadd")),
    wrong("rhadd", "", "get_local_id(0) == 17 ? r ^ 1 : r", "short").prelude,
    wrong("clz", "", "*(volatile global char *)8", "short", [4]).prelude,
    "#undef upsample\n#define upsample(x, y) no_such_function\n",
]
OPS = "cl_hadd,cl_rhadd,cl_clz,cl_upsample,cl_rotate,cl_abs,abs,subtract,absdiff"
SELECTION = ["--op", OPS, "--type", "short,short4,16SC1,8SC1", "-n", 1]


@pytest.fixture(scope="module")
def driver():
    return mock_driver("".join(BROKEN))


@pytest.fixture(scope="module")
def finished(driver, tmp_path_factory):
    return on_mock(driver, "run", *SELECTION, cwd=tmp_path_factory.mktemp("probes"))


def on_mock(driver, *arguments, cwd):
    return clconform(*arguments, "--driver", driver.path, "--device", "mock", cwd=cwd, env=driver.env)


def causes(finished):
    return {name: each["failure"]["cause"] for name, each in finished.results().items() if "failure" in each}


def test_each_fault_is_one_finding_that_names_its_built_in(finished):
    assert finished.status == 1
    assert sorted(title.partition(":")[0] for title in set(causes(finished).values())) == [
        "abs on short and short4",
        "clz on short4",
        "hadd on short and short4",
        "rhadd on short and short4",
        "sub_sat on char and char16",
        "upsample on short and short4",
    ]
    assert causes(finished)["cl_hadd-short"].endswith("where 16384 is right (it is (x + y) >> 1 without overflow)")


def test_a_probe_that_crashes_or_does_not_build_costs_no_other_its_result(finished):
    statuses = {name: each["status"] for name, each in finished.results().items()}
    assert (statuses["cl_clz-short4"], statuses["cl_upsample-short"]) == ("crash", "build-error")
    assert (statuses["cl_clz-short"], statuses["cl_rotate-short4"]) == ("pass", "pass")


def test_image_tests_are_listed_under_the_built_in_even_if_its_probe_was_not_selected(finished):
    found = causes(finished)
    assert found["subtract-8SC1"].startswith("sub_sat on char")
    assert not [name for name in found if name.startswith(("cl_sub_sat", "absdiff"))]


@pytest.mark.parametrize(
    "name", ["cl_hadd-short4", "cl_rhadd-short", "cl_clz-short4", "cl_upsample-short", "subtract-8SC1"]
)
def test_a_reproducer_is_short_and_fails_only_on_the_broken_driver(finished, driver, name, tmp_path):
    [source] = finished.cwd.glob(f"clconform-report/*/cases/{name}.c")
    lines = source.read_text().splitlines()
    assert len(lines) <= 120
    assert lines[1].startswith(" * rule: ")
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", source, "-o", tmp_path / "a", "-lOpenCL"], check=True)
    (tmp_path / "mock.icd").write_text(str(driver.path))
    for prelude, status in ((driver.env, 1), (mock_driver().env, 0)):
        done = run(tmp_path / "a", "", cwd=tmp_path, env=prelude | {"OCL_ICD_VENDORS": f"{tmp_path}{os.sep}"})
        assert done.status == status, done.text


def test_a_fault_that_needs_many_work_items_keeps_them(finished):
    assert "it does not show with one work item" in finished.results()["cl_rhadd-short"]["failure"]["message"]


def test_a_saved_probe_replays(finished, driver):
    [case] = finished.cwd.glob("clconform-report/*/cases/cl_hadd-short.json")
    assert on_mock(driver, "replay", case, cwd=finished.cwd).status == 1
    assert clconform("replay", case, "--device", DEVICE, cwd=finished.cwd).status == 0


def test_the_gate_knows_a_probes_failure_and_sees_it_get_worse(finished, driver, tmp_path):
    clconform("baseline", finished.cwd / "clconform-report", "-o", "known.txt", cwd=tmp_path)
    gate = "run", "--op", "cl_hadd", "--type", "short,short4", "--baseline", "known.txt"
    assert on_mock(driver, *gate, cwd=tmp_path).status == 0
    worse = on_mock(mock_driver(redefined("hadd(x, y)", "x")), *gate, cwd=tmp_path)
    assert (worse.status, "got worse" in worse.text) == (1, True)


def test_where_no_probe_fails_the_title_is_the_smallest_expression_that_does(tmp_path):
    # The mock sees the text of a conversion's operand, as an optimiser sees where it comes from.
    fault = replaced("", "", "convert_short_sat(x)", "(sizeof(#x) > 6 && REAL(x) == 300 ? (short)0 : REAL(x))")
    finished = on_mock(mock_driver(fault.prelude), "run", "--op", "absdiff", "--type", "16SC1", cwd=tmp_path)
    assert "FINDING: convert_short_sat(abs_diff(x, y)) on short: 0 for" in finished.text


def test_a_kernel_that_passes_without_a_broken_load_is_listed_under_it(tmp_path):
    fault = replaced("", "", "vload3(i, p)", "(sizeof *(p) == 2 ? REAL(i, p).xyy : REAL(i, p))")
    finished = on_mock(mock_driver(fault.prelude), "run", "--op", "bitwise_not", "--type", "16UC3", cwd=tmp_path)
    assert causes(finished)["bitwise_not-16UC3"].startswith("vload on ushort3 (global): ")


def test_a_built_in_that_is_right_by_itself_is_not_blamed_for_its_batch(tmp_path):
    # Only the kernel that a batch shares has a switch.
    driver = mock_driver("#define switch(slot) switch (slot == 1 ? -1 : slot)")
    finished = on_mock(driver, "run", "--op", "cl_clz", "--type", "int2,int4,int8", cwd=tmp_path)
    assert causes(finished) == {
        "cl_clz-int4": "a kernel that picks one of many functions is miscompiled, in probes of clz that pass alone"
    }
    assert finished.results()["cl_clz-int8"]["build"] == "alone"


def test_a_bound_that_the_specification_does_not_set_is_only_measured(tmp_path):
    driver = mock_driver(redefined("native_sqrt(x)", "1.5f * sqrt(x)"))
    finished = on_mock(driver, "run", "--op", "cl_native_sqrt", "--type", "float", cwd=tmp_path)
    [result] = finished.results().values()
    assert (finished.status, result["no_bound"], result["worst_error"] > 10**6) == (0, True, True)


def test_a_diagnosis_that_the_values_do_not_bear_out_is_not_offered(tmp_path):
    for body, offered in (("p[c] + q[c]", True), ("add_sat(p[c], q[c]) == 255 ? 7 : add_sat(p[c], q[c])", False)):
        finished = check(ADD.replace("add_sat(p[c], q[c])", body), cwd=tmp_path)
        assert (finished.status, "overflow before saturation" in finished.text) == (1, offered)


def test_a_probe_that_hangs_costs_no_other_its_result(tmp_path):
    fault = wrong("clz", "", "({ volatile int more = 1; while (more); r; })", "short", [4])
    selection = "--op", "cl_clz,cl_rotate", "--type", "short4,int4", "--timeout", 1
    results = on_mock(mock_driver(fault.prelude), "run", *selection, cwd=tmp_path).results()
    assert results.pop("cl_clz-short4")["failure"]["cause"] == "clz on short4: it does not finish"
    assert [each["status"] for each in results.values()] == ["pass"] * 3
