"""The baseline: the harness that a competent user would write.

One program for each variant, a fixed work-group size, Hypothesis for geometry, NumPy for pixels and cv2 as the
reference. It borrows clconform's kernel bodies and argument lists, so that both harnesses run the same code.

    python -m benchmarks.speed.plain_harness WORKERS CASES OP...
"""

import multiprocessing
import sys
from functools import cache

import cv2
import numpy as np
import pyopencl as cl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.speed.selection import TYPES
from clconform.harness.api import SLOT, Buffer, Case, Image, Table
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import plan

WORK_GROUP = (16, 4)
MARGINS = st.tuples(st.integers(0, 3), st.integers(0, 8), st.integers(0, 8))


@cache
def planned(ops):
    chosen = Settings(ops=list(ops), types=TYPES, profile="standard", drawn_only=True)
    return plan(load_target(chosen), chosen)


@cache
def open_queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def make_case(variant, rows, cols, margins, rng):
    buffers, images = [], []
    for (operand, pixel), (top, left, right) in zip(variant.operands, margins, strict=True):
        parent = rng.uniform(1, 100, (top + rows, left + cols + right, pixel.channels)).astype(pixel.dtype)
        step = parent.strides[0]
        images.append(
            Image(operand.name, Buffer(len(buffers)), top * step + left * pixel.size, step, rows, cols, pixel)
        )
        buffers.append(parent)
    params = {
        param.name: (3.0,) * variant.src.channels if param.kind == "scalar" else 0.5
        for param in variant.operation.params
    }
    return Case(variant, buffers, images, params)


def run_kernel(queue, kernel, launch, case):
    def upload(contents):
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=contents)

    buffers, arguments = [upload(buffer) for buffer in case.buffers], []
    for argument in launch.arguments:
        if isinstance(argument, Image):
            arguments += [buffers[argument.buffer.number], np.int32(argument.step), np.int32(argument.offset)]
        else:
            is_table = isinstance(argument, Table)
            arguments.append(upload(argument.contents) if is_table else np.int32(0 if argument is SLOT else argument))
    size = [-(-extent // group) * group for extent, group in zip(launch.global_size, WORK_GROUP, strict=True)]
    kernel(queue, size, WORK_GROUP, *arguments)
    after = [*case.buffers[:-1], np.empty_like(case.buffers[-1])]
    cl.enqueue_copy(queue, after[-1], buffers[-1])
    return case.dst.pixels(after)


def check_variant(job):
    ops, index, cases = job
    test, queue = planned(ops)[index], open_queue()
    variant = test.variant
    kernel = cl.Program(queue.context, test.subject.program(variant).source).build("-DDOUBLE_SUPPORT").image_op
    reference = compile(variant.operation.opencv_call.expression, "reference", "eval")

    @settings(max_examples=cases, database=None, deadline=None, derandomize=True, phases=[Phase.generate])
    @given(st.integers(1, 20), st.integers(5, 70), st.tuples(*[MARGINS] * len(variant.operands)), st.integers(0, 2**32))
    def agrees(rows, cols, margins, seed):
        case = make_case(variant, rows, cols, margins, np.random.default_rng(seed))
        actual = run_kernel(queue, kernel, test.subject.launch(case), case)
        names = {image.name: image.pixels(case.buffers) for image in case.images}
        names |= {name: (*value, 0, 0, 0)[:4] if name == "scalar" else value for name, value in case.params.items()}
        expected = eval(reference, {"cv2": cv2, **names}).reshape(actual.shape)
        assert np.array_equal(actual, expected, equal_nan=True) or np.allclose(actual, expected, 1e-5, 1)

    agrees()


if __name__ == "__main__":
    workers, cases, ops = int(sys.argv[1]), int(sys.argv[2]), tuple(sys.argv[3:])
    jobs = [(ops, index, cases) for index in range(len(planned(ops)))]
    if workers == 1:
        for job in jobs:
            check_variant(job)
    else:
        with multiprocessing.Pool(workers) as pool:
            pool.map(check_variant, jobs, chunksize=8)
    print(f"{len(jobs)} variants pass")
