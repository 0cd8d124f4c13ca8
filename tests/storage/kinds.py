"""A binding for each kernel in kinds.cl. The variable BROKEN picks their faulty forms."""

import os
import re
from pathlib import Path

import numpy as np

from clconform.harness.api import (
    ELEMENT,
    Binding,
    Int,
    Launch,
    Operand,
    Operation,
    Program,
    Role,
    Values,
    Window,
    image_object,
    sampler,
    signatures,
    with_margin,
)

HEAD, *KERNELS = re.split(r"(?=kernel void)", Path(__file__).with_suffix(".cl").read_text())
BYTES = signatures(["8U"], [1])


def bind(name, model, launch, types=BYTES, entries=(), storage="packed", size_multiple=(1, 1), **fields):
    source = HEAD + "".join(each for each in KERNELS if re.match(r"kernel void (\w+)", each)[1] in (name, *entries))
    program = Program(source, [f"-DBROKEN={os.environ.get('BROKEN', 0)}"])
    # Only the first few failures with one cause are shrunk, so each kernel is a family of its own.
    operation = Operation(name=name, family=name, model=model, signatures=types, **fields)
    return Binding(operation, lambda variant: program, launch, storage=storage, size_multiple=size_multiple)


def invert(maths, a):
    return ~a


def each_pixel(case, *arguments):
    return Launch(arguments, (case.dst.cols, case.dst.rows))


def with_size(case):
    return each_pixel(case, case.src, case.dst, case.dst.cols, case.dst.rows)


def sampled(case):
    a, dst = (image_object(image, normalized=True) for image in case.images)
    return each_pixel(case, a, sampler("clamp"), dst)


def pitched(case):
    a, dst = case.images
    return each_pixel(case, a.buffer, a.step // 2, dst.buffer, dst.step // 2, dst.cols, dst.rows)


def largest_nearby(maths, a, radius):
    side = 2 * radius + 1
    rows, cols = len(a) - 2 * radius, a.shape[1] - 2 * radius
    return np.max([a[y : y + rows, x : x + cols] for y, x in np.ndindex(side, side)], axis=0)


def two_passes(case):
    a, total, sums = case.images
    yield Launch([a, sums, a.cols, a.rows], (a.rows,), entry="sum_rows")
    yield Launch([sums, total, a.rows], (1,), "exact", entry="add_sums")


BINDINGS = [
    bind("integer_image", invert, with_size, signatures(["16S"], [4]), storage="image", footprint=ELEMENT),
    bind(
        "sampled_image",
        lambda maths, a: np.concatenate([a[:, 1:], np.zeros_like(a[:, :1])], axis=1),
        sampled,
        signatures(["8U"], [4]),
        storage="image",
        footprint=Window(1),
    ),
    bind(
        "exact_grid",
        invert,
        lambda case: Launch(case.images, (case.dst.rows * case.dst.cols,), "exact"),
        footprint=ELEMENT,
    ),
    bind("pitched", invert, pitched, signatures(["16U"], [1]), storage="pitched", footprint=ELEMENT),
    bind("planar", invert, with_size, signatures(["8U"], [3]), storage="planar", footprint=ELEMENT),
    bind(
        "halves",
        lambda maths, a: (a.astype(np.float32) * 3).astype(np.float16),
        lambda case: Launch([*case.images, count := case.dst.rows * case.dst.cols], (count,)),
        signatures(["16F"], [1]),
        footprint=ELEMENT,
    ),
    bind(
        "half_size",
        lambda maths, a: a[::2, ::2],
        lambda case: each_pixel(case, *case.images, case.src.cols, case.dst.cols, case.dst.rows),
        operands=[Operand("dst", Role.OUT, lambda rows, cols, params: ((rows + 1) // 2, (cols + 1) // 2))],
    ),
    bind(
        "margin",
        largest_nearby,
        lambda case: each_pixel(case, *case.images, case.dst.cols, case.dst.rows, case.params["radius"]),
        operands=[Operand("a", size=with_margin("radius"))],
        params=[Int("radius", edges=(0, 1, 2))],
        footprint=Window(lambda params: params["radius"]),
    ),
    bind(
        "accumulate",
        lambda maths, a, total: total + a.sum(dtype=np.uint32),
        two_passes,
        signatures(["8U"], [1], to_depth="32U"),
        entries=["sum_rows", "add_sums"],
        operands=[
            Operand("total", Role.IN_OUT, lambda rows, cols, params: (1, 1), Values(0, 1000)),
            Operand("sums", Role.SCRATCH, lambda rows, cols, params: (rows, 1), type="32UC1"),
        ],
    ),
    bind("four_at_a_time", invert, with_size, size_multiple=(1, 4), footprint=ELEMENT),
]
