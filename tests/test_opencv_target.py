"""`--target opencv`: it finds OpenCV's faults, and never passes a case that its kernel did not run."""

import cv2
import pytest
from mock_driver import mock_driver, redefined
from support import DEVICE, clconform

from clconform.harness.devices import drivers
from clconform.harness.opencv.protocol import Outcome
from clconform.harness.opencv.target import declined
from clconform.reference.catalogue import CATALOGUE

RELEASE = ".".join(cv2.__version__.split(".")[:2])


def run_opencv(*selection, cwd, device=DEVICE, env=None):
    return clconform("run", "--target", "opencv", "--device", device, "-n", 1, *selection, cwd=cwd, env=env)


@pytest.mark.skipif(RELEASE != "5.1", reason="the fault is in OpenCV 5.1")
def test_the_quick_profile_finds_the_16u_multiply_fault(tmp_path):
    quick = clconform("list", "--target", "opencv", cwd=tmp_path).text.split()
    [test_id, *_] = [each for each in quick if each.startswith("multiply-16U")]
    done = run_opencv("--op", "multiply", "--type", test_id.split("-")[1], cwd=tmp_path)
    assert done.status == 1
    assert "overflow before saturation" in done.results()[test_id]["failure"]["cause"]
    [case] = tmp_path.glob(f"clconform-report/*/cases/{test_id}.json")
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 1


def test_each_kind_of_launch_is_recognised(tmp_path):
    """The scalar form also meets the images that the Python binding would take for scalars."""
    ops = ["flip_both", "multiply_scalar", "bgr2gray", "nv12_to_bgr"]
    done = run_opencv(*(f"--op={op}" for op in ops), "--type=8UC1", "--type=8UC3", cwd=tmp_path)
    assert {result["op"] for result in done.results().values()} == set(ops)
    assert {result["status"] for result in done.results().values()} == {"pass"}


@pytest.mark.skipif(RELEASE != "5.1", reason="the warp kernel of 4.14 has fixed-point weights")
@pytest.mark.parametrize("allow", [[], ["warp-weights"]])
def test_a_release_gets_another_ones_allowance_only_when_asked(allow, tmp_path):
    # The kernel passes each coordinate to this conversion, which now rounds it to 1/32 of a pixel in passing.
    driver = mock_driver(redefined("convert_short_rtn(x)", "(short)floor((x) = rint(32 * (x)) / 32)"))
    selection = "--op=warp_affine_linear", "--type=16SC2", "--examples=0", "--driver", driver.path
    done = run_opencv(*selection, *(f"--allow={name}" for name in allow), cwd=tmp_path, device="mock", env=driver.env)
    assert list(done.results()["warp_affine_linear-16SC2-border_constant"].get("allowances", {})) == allow


@pytest.mark.skipif(RELEASE != "5.1", reason="other releases offload borders")
def test_a_fallback_is_not_a_pass(tmp_path):
    done = run_opencv("--op=border_wrap", "--op=border_wrap_parent", "--type=8UC1", cwd=tmp_path)
    assert [(each["status"], each["cases"]) for each in done.results().values()] == [("not-offloaded", 0)] * 2
    assert done.status == 2


@pytest.mark.parametrize(
    ("op", "kernels", "judged"),
    [
        ("add", ("KF OP_ADD",), True),
        ("add", (), False),
        ("add_mixed", ("convertTo",), False),
        ("compare_eq_scalar", ("set",), False),
        ("patch_nans", ("copyToMask",), False),
        ("convert", ("KF OP_XOR",), False),
        ("convert", ("KF OP_XOR", "KF OP_SUB"), True),
        ("border_wrap", ("copyMakeBorder",), True),
        ("flip_rows", ("KF OP_ADD",), False),
    ],
)
def test_a_helper_kernel_proves_nothing(op, kernels, judged):
    answer = declined(CATALOGUE[op].opencv_call, Outcome(kernels=kernels))
    assert (answer and answer.status) == (None if judged else "not-offloaded")


def test_a_failed_build_is_a_finding_with_its_log(tmp_path):
    # srcptr is the name of a parameter of OpenCV's kernel.
    spoiled = {"POCL_EXTRA_BUILD_FLAGS": "-Dsrcptr=123"}
    done = run_opencv("--op=flip_rows", "--type=8UC1", cwd=tmp_path, env=spoiled)
    assert done.status == 1
    failure = done.results()["flip_rows-8UC1"]["failure"]
    assert "OpenCV's program does not build" in failure["message"]
    assert failure["cause"] == "the program does not build"
    assert "error" in done.text


@pytest.mark.parametrize(("driver", "device"), [("rusticl", "llvmpipe"), ("oclgrind", "oclgrind")])
def test_it_runs_on_other_drivers(tmp_path, driver, device):
    if driver not in [each.name for each in (*drivers.registered(), *drivers.optional())]:
        pytest.skip(f"needs {driver}")
    selection = ["--op=flip_rows", "--type=8UC1", "--examples=1"]
    done = run_opencv(*selection, cwd=tmp_path, device=device, env={"RUSTICL_ENABLE": "llvmpipe"})
    assert (done.status, done.results()["flip_rows-8UC1"]["status"]) == (0, "pass")


def test_a_watcher_that_sees_nothing_stops_the_run(tmp_path):
    """Every Python process of the run imports this sitecustomize, which leaves the driver unwatched."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "from clconform.harness.devices import quirks\nquirks.replace_dispatch_entry = lambda *arguments: None"
    )
    done = run_opencv("--op=add", "--type=8UC1", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    assert done.status == 2
    assert "cannot watch OpenCV's launches" in done.text
    assert done.results() == {}
