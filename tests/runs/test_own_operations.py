"""Operations of a user's own that use what the core offers beyond equal images and plain numbers."""

import shutil
import subprocess
import time
from contextlib import suppress

import psutil
from support import COMMAND, DEVICE, ROOT, clconform

SHIFTED = '''
import numpy as np
from clconform.harness.api import *

SOURCE = """kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step,
                         int dst_offset, int rows, int cols, int column, int negate, global const float *gains) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int value = a[y * a_step + a_offset + column] * SIGN * (gains[1] > gains[0] ? 2 : 1);
    ((global DT *)(dst + y * dst_step + dst_offset))[x] = negate ? FAULT - value : value;
}"""

def model(maths, a, sign, column, mode, gains):
    factor = sign * (2 if gains[1] > gains[0] else 1) * (-1 if mode == "negate" else 1)
    return np.broadcast_to(a[:, column : column + 1].astype(int) * factor, a.shape)

eight = PixelType("8U", 1)
OP = Operation(
    name="column", model=model,
    signatures=[Signature((eight,), (PixelType(depth, 1),)) for depth in ("16S", "32F")],
    params=[Choice("sign", (1, -1), compile_time=True), Int("column", (0, 5), within=lambda c: (0, c.cols - 1)),
            Choice("mode", ("keep", "negate")), NumberArray("gains", shape=(2,))],
)

def program(variant):
    fault = "(column>2)" if variant.id == "column-8UC1-to-16S-sign_-1" else 0
    return Program(SOURCE, [f"-DDT={variant.dst.c_channel}", f"-DSIGN={variant.choices['sign']}", f"-DFAULT={fault}"])

def launch(case):
    p = case.params
    images = [x for each in case.images for x in (each.buffer, np.int32(each.step), np.int32(each.offset))]
    numbers = map(np.int32, (case.dst.rows, case.dst.cols, p["column"], p["mode"] == "negate"))
    return Launch([*images, *numbers, Table(p["gains"].astype("f4").tobytes())], (case.dst.cols, case.dst.rows))

binding = Binding(OP, program, launch)
'''


def test_two_destinations_types_choices_arrays_and_limits_that_follow_the_image(tmp_path):
    (tmp_path / "target.py").write_text(SHIFTED)
    finished = clconform("run", "--target", "target.py", "--device", DEVICE, cwd=tmp_path)
    assert {name: result["status"] for name, result in finished.results().items()} == {
        "column-8UC1-to-16S-sign_1": "pass",
        "column-8UC1-to-16S-sign_-1": "fail",
        "column-8UC1-to-32F-sign_1": "pass",
        "column-8UC1-to-32F-sign_-1": "pass",
    }, finished.text
    assert all(line in finished.text for line in ("16SC1, 1 x 4,", "column = 3\n", "mode = negate\n"))
    [case] = tmp_path.glob("*/*/cases/*.json")
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 1


def test_a_model_that_needs_whole_images_keeps_to_the_memory_limit(tmp_path):
    shutil.copytree(ROOT / "examples" / "box_filter", tmp_path, dirs_exist_ok=True)
    options = ["--type", "32FC3", "--device", DEVICE, "--memory-limit", "64", "-n", "1"]
    sizes = []
    with subprocess.Popen([COMMAND, "run", "--target", "box3.py", *options], cwd=tmp_path) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes.append(psutil.Process(process.pid).memory_info().rss >> 20)
            time.sleep(0.01)
    assert process.returncode == 0
    assert max(sizes) < 100 + 64  # Python and the libraries take the first part


WRAPPING = '''
from clconform.harness.api import *

SOURCE = """kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step,
                         int dst_offset, int rows, int cols) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    ((global uint *)(dst + y * dst_step + dst_offset))[x] = ((global const uint *)(a + y * a_step + a_offset))[x] * 2;
}"""

OP = Operation(name="twice", model=lambda maths, a: a.astype(int) * 2, signatures=signatures(["32S"], [1]))

def launch(case):
    return Launch(standard_arguments(case), (case.dst.cols, case.dst.rows), (16, 4))

BINDINGS = [
    Binding(OP, lambda variant: Program(SOURCE), launch, name=name, allow=allow)
    for name, allow in (("allowed", ["32s-overflow"]), ("strict", []))
]
'''


def test_an_operation_of_ones_own_can_be_allowed_to_overflow(tmp_path):
    (tmp_path / "twice.py").write_text(WRAPPING)
    results = clconform("run", "--target", "twice.py", "--device", DEVICE, "--memory-limit", 64, cwd=tmp_path).results()
    assert (results["twice-32SC1-allowed"]["status"], results["twice-32SC1-strict"]["status"]) == ("pass", "fail")
    assert list(results["twice-32SC1-allowed"]["allowances"]) == ["32s-overflow"]
