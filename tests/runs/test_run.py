"""`clconform run` and `pytest suites/` on the built-in kernels."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from mock_driver import mock_driver, redefined
from support import COMMAND, DEVICE, ROOT, clconform, run

SELECTION = ["--op", "flip_both", "--op", "add_scalar_masked", "--op", "exp", "--type", "32FC3", "--type", "8UC1"]
# PoCL has had real faults in these; docs/drivers.md has a minimal case for each.
MAY_FAIL_ON_POCL = ("abs-32S", "polar_to_cart_radians-32F", "polar_to_cart_degrees-32F", "pow-")
_BROKEN_IN_POCL = (
    "atanpi barrier cos cospi fract get_global_size get_local_size get_num_groups ldexp lgamma_r normalize pow "
    "read_imagef read_imagei read_imageui sin sincos sinpi tan tanh tanpi tgamma vload_half write_imagef"
)
MAY_FAIL_ON_POCL += tuple(f"cl_{name}-" for name in _BROKEN_IN_POCL.split())


def essence(finished, out="clconform-report"):
    return {name: (r["status"], r["cases"], r["digest"]) for name, r in finished.results(out).items()}


@pytest.fixture(scope="module")
def one_worker(tmp_path_factory):
    # Libraries change their defaults on a CI machine. That must change no result, and leave no file behind.
    options, env = ["--device", DEVICE, "-n", "1"], {"CI": "true", "POCL_WORK_GROUP_SPECIALIZATION": "1"}
    return clconform("run", *SELECTION, *options, cwd=tmp_path_factory.mktemp("one"), env=env)


def test_a_run_writes_its_reports(one_worker):
    assert one_worker.status == 0
    [report] = one_worker.reports()
    assert report["complete"]
    assert (report["run"]["seed"], report["run"]["profile"], report["run"]["types"]) == (0, "quick", ["32FC3", "8UC1"])
    assert {"opencv", "numpy", "pyopencl"} <= report["run"]["versions"].keys()
    results = one_worker.results()
    assert list(results) == sorted(clconform("list", *SELECTION, cwd=one_worker.cwd).text.split())
    assert 0 < results["exp-32FC3"]["worst_error"] <= results["exp-32FC3"]["allowed_error"]
    folder = one_worker.cwd / "clconform-report" / report["device"]["folder"]
    assert len(ElementTree.parse(folder / "junit.xml").findall(".//testcase")) == len(results)
    assert sorted(path.name for path in one_worker.cwd.iterdir()) == ["clconform-report"]


def test_workers_and_plain_pytest_give_the_same_results(one_worker, tmp_path):
    assert essence(clconform("run", *SELECTION, "--device", DEVICE, "-n", "2", cwd=tmp_path)) == essence(one_worker)
    options = [word.replace("--", "--cl-") for word in [*SELECTION, "--device", DEVICE]]
    for workers in ("0", "2"):
        command = ["-m", "pytest", ROOT / "suites", "-p", "no:cacheprovider", "-n", workers, *options]
        finished = run(sys.executable, *command, f"--cl-out=out{workers}", cwd=tmp_path)
        assert finished.status == 0, finished.text
        assert essence(finished, f"out{workers}") == essence(one_worker)


def test_the_users_own_files_and_pytest_settings_change_nothing(one_worker, tmp_path):
    (tmp_path / "kernels").mkdir()
    for name in ("kernels/__init__.py", "conftest.py", "numpy.py"):
        (tmp_path / name).write_text("raise SystemExit('not for clconform')")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    env = {"PYTEST_ADDOPTS": "-k nothing"}
    finished = run(COMMAND, "run", *SELECTION, "--device", DEVICE, "-n", "2", cwd=tmp_path, env=env)
    assert essence(finished) == essence(one_worker)


def test_quick_finds_nothing_but_pocls_known_faults(tmp_path):
    finished = clconform("run", "--device", DEVICE, cwd=tmp_path, env={"POCL_WORK_GROUP_SPECIALIZATION": "1"})
    results = finished.results()
    assert not [name for name, result in results.items() if "conflict" in result]
    left_out = {gap for result in results.values() for gap in result.get("untested", ()) if "did not run" in gap}
    assert all("the device's image objects have at most" in gap for gap in left_out)
    failing = [name for name, result in results.items() if "failure" in result]
    assert [name for name in failing if not name.startswith(MAY_FAIL_ON_POCL)] == []
    assert all(result["op"].startswith("cl_") for result in results.values() if result["status"] == "unsupported")
    assert finished.status == bool(failing)


def test_a_broken_built_in_fails_the_tests_that_call_it_and_no_other(tmp_path):
    driver = mock_driver(redefined("abs_diff(a, b)", "((a) > (b) ? (a) - (b) : (a) - (a))"))
    selection = ["--op", "abs*,add", "--type", "16UC1", "--driver", driver.path]
    finished = clconform("run", *selection, cwd=tmp_path, env=driver.env)
    assert {result["op"] for result in finished.results().values() if result["status"] != "pass"} == {"absdiff"}
    assert (finished.status, finished.text.count("FINDING")) == (1, 1)


def test_a_driver_that_flushes_denormals_is_one_finding(tmp_path):
    selection = ["--op", "add,multiply,compare_eq,sqrt", "--type", "32FC1"]
    env = {"POCL_EXTRA_BUILD_FLAGS": "-cl-denorms-are-zero"}
    assert clconform("run", *selection, "--device", DEVICE, cwd=tmp_path).status == 0  # which fills the caches
    finished = clconform("run", *selection, "--device", DEVICE, cwd=tmp_path, env=env)
    assert finished.status == 1
    assert finished.text.count("FINDING") == 1
    assert "FINDING: denormals are flushed" in finished.text
    assert finished.reports()[0]["device"]["environment"].items() >= env.items()
    assert any(r.get("failure", {}).get("survived_alone") for r in finished.results().values())


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (["--op", "substract"], "subtract"),
        (["--op", ""], "unknown operation"),
        (["--type", "8UC5"], "8UC4"),
        (["--op", "exp", "--type", "8UC1"], "32FC1"),
        (["--device", "pcol"], "no device matches"),
        (["--allow", "32s"], "32s-overflow"),
        (["--profile", "fast"], "unknown profile"),
        (["--shard", "3/2"], "I/N"),
        (["--seed", "x"], "random"),
        (["--target", "gone.py"], "no such target"),
        (["--driver", "libgone.so"], "libgone.so: cannot open"),
    ],
)
def test_a_mistake_exits_2_with_a_hint(tmp_path, options, hint):
    finished = clconform("run", *options, cwd=tmp_path)
    assert finished.status == 2
    assert hint in finished.text
    assert not finished.reports()


def test_with_no_registered_driver_the_bundled_pocl_serves(tmp_path):
    env = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    if "bundled" not in clconform("devices", cwd=tmp_path, env=env).text:
        pytest.skip("pyopencl has no PoCL for this platform")
    finished = clconform("run", "--op", "add", "--type", "8UC1", cwd=tmp_path, env=env)
    assert finished.status == 0
    assert "the PoCL that comes with pyopencl" in finished.text


def test_a_registered_driver_that_cannot_load_stops_the_run_and_is_explained(tmp_path):
    (tmp_path / "gpu.icd").write_text("libgone.so\r\n")
    env = {"OCL_ICD_VENDORS": str(tmp_path)}
    for command in ("run", "devices"):
        finished = clconform(command, cwd=tmp_path, env=env)
        assert finished.status == 2
        assert "correct gpu.icd" in finished.text
    assert clconform("run", "--device", "cpu", cwd=tmp_path, env=env).status == 2, "the fallback must not stand in"


def test_twin_devices_get_a_report_each_and_a_driver_can_be_named(one_worker, tmp_path):
    library = one_worker.reports()[0]["device"]["library"]
    if Path(library).parent.name == ".libs":
        pytest.skip("needs a system PoCL")
    env = {
        "POCL_DEVICES": "pthread pthread" if "3." in one_worker.reports()[0]["device"]["driver_version"] else "cpu cpu"
    }
    finished = clconform("run", "--op", "add", "--type", "8UC1", "--driver", library, cwd=tmp_path, env=env)
    first, second = (report["device"] for report in finished.reports())
    assert first["name"] == second["name"]
    assert finished.status == 0


def test_a_device_without_doubles_gets_unsupported(tmp_path):
    env = {"RUSTICL_ENABLE": "llvmpipe"}
    if "llvmpipe (" not in clconform("devices", cwd=tmp_path, env=env).text:
        pytest.skip("Mesa's rusticl is not installed")
    command = ["run", "--device", "llvmpipe", "--op", "divide", "--type", "32SC1", "--type", "64FC1"]
    assert clconform(*command, cwd=tmp_path, env=env).status == 2, "nothing ran, so it cannot be green"
    finished = clconform(*command, "--type", "32FC1", cwd=tmp_path, env=env)
    statuses = {(result["type"], result["status"]) for result in finished.results().values()}
    assert statuses == {("32FC1", "pass"), ("32SC1", "unsupported"), ("64FC1", "unsupported")}


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_the_built_in_kernels_draw_no_diagnostic_from_oclgrind(tmp_path):
    selection = ["--op", "flip_both,border_wrap_parent,add_scalar_masked,nv12_to_bgr", "--type", "8UC1,16SC3,32FC1"]
    finished = clconform("run", *selection, "--device", "oclgrind", cwd=tmp_path)
    assert finished.status == 0, finished.text
