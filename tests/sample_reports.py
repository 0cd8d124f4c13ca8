"""Records built by hand, for the tests of the report writers."""

import itertools
import struct

import numpy as np
from msgspec.structs import replace

from clconform.reports.formats.records import FAILING, REPORT_VERSION, Device, Failure, Report, Result, Run
from clconform.reports.formats.saved_case import (
    CASE_VERSION,
    ExpectedValues,
    Packed,
    Range,
    SavedArgument,
    SavedCase,
    SavedInvocation,
    SavedLaunch,
    View,
)

# Whatever could end a string, a comment, a tag or a table cell in one of the formats.
AWKWARD = (
    "</script><img src=x onerror=\"document.title='run'\"> ]]> & ``` | *x* [a](b) ''' \"\"\" */ ??/ %s \\ "
    "{{ 7 * 7 }} é\x00\x1b[31m\ufffe\ud800\nnext line"
)
DEPTHS = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8"}
NOISE = np.random.default_rng(0).integers(0, 256, 4093, np.uint8)


def device(**changes):
    capabilities = dict.fromkeys(("doubles", "int64", "denormals", "round_to_nearest", "inf_nan", "fma"), True)
    usual = Device(
        folder="acme-gpu",
        name="Acme GPU 9",
        kind="gpu",
        vendor="Acme",
        platform="Acme OpenCL",
        platform_version="OpenCL 3.0",
        driver_version="24.1",
        library="libacme.so.1",
        library_sha256="5e" * 32,
        build_id="b1d",
        embedded=False,
        max_work_group=1024,
        max_allocation=1 << 30,
        memory=4 << 30,
        environment={"ACME_FAST": "1"},
        **capabilities,
    )
    return replace(usual, **changes)


def run(**changes):
    versions = {"numpy": "2.3.0", "opencv": "5.1.0"}
    usual = Run(
        target="builtin",
        profile="quick",
        seed=7,
        examples=20,
        full_strength=True,
        code="c0de",
        versions=versions,
        started="2026-01-01T00:00:00",
    )
    return replace(usual, **changes)


def result(id="add-8UC3", status="pass", cause="wrong value", message="got 4, expected 255", case=None, **changes):
    op, pixel_type, *_ = id.split("-")
    ran = status not in ("unsupported", "not-offloaded")
    failure = Failure(kinds=["wrong value"], cause=cause, message=message, failed_cases=3, case=case)
    usual = Result(
        id=id,
        status=status,
        cases=20 if ran else 0,
        op=op,
        family="arithmetic",
        type=pixel_type,
        reason="" if ran else "no doubles",
        build="batch of 64" if ran else "",
        elements=5000 if ran else 0,
        worst_error=0,
        failure=failure if status in FAILING else None,
    )
    return replace(usual, **changes)


def report(*results, **changes):
    usual = Report(
        format="clconform-report",
        version=REPORT_VERSION,
        complete=True,
        device=device(),
        run=run(),
        results=list(results),
    )
    return replace(usual, **changes)


def awkward_report():
    """`AWKWARD` wherever a user or a driver supplies the text."""
    text = AWKWARD
    failed = result(status="fail", cause=text, message=text, case=copy_case(np.ones((1, 1, 1), "u1")))
    return report(
        replace(failed, id=text, op=text, family=text, type=text, build=text),
        result("add-64FC1", "unsupported", reason=text),
        result(conflict=text, untested=[text], allowances={text: 1}, reference_allowances={text: 1}),
        device=device(name=text, folder=text.partition("\0")[0], library=text, note=text, environment={text: text}),
        run=run(target=text, ops=[text], build_options=[text], versions={text: text}),
        allowance_reasons={text: text},
    )


def full_matrix(outcome=lambda test_id: {}):
    """110 operations by 28 types by 4 builds. `outcome` gives `result`'s keywords for an id."""
    results = []
    for op, depth, channels, build in itertools.product(range(110), DEPTHS, "1234", ("", "-vec4", "-vec8", "-rows4")):
        test_id = f"op{op:03}-{depth}C{channels}{build}"
        results.append(result(test_id, family=f"family{op // 10:02}", **outcome(test_id)))
    return report(*results)


def accepted(lo, hi=None, nan=False):
    hi = lo if hi is None else hi
    flags = np.full(lo.shape, nan, np.uint8)
    return Range(dtype=lo.dtype.name, lo=packed(lo), hi=packed(hi), nan=packed(flags))


def packed(array):
    return Packed.of(array.tobytes())


def pixels_in(buffer, view):
    depth, channels = view.type.split("C")
    dtype = np.dtype(DEPTHS[depth])
    strides = view.step, int(channels) * dtype.itemsize, dtype.itemsize
    return np.ndarray((view.rows, view.cols, int(channels)), dtype, buffer, view.offset, strides)


def _placed(name, index, pixels, padding):
    """A buffer of noise, with the pixels one row down and two columns in."""
    rows, cols, channels = pixels.shape
    depth = next(depth for depth, code in DEPTHS.items() if pixels.dtype == code)
    pixel_size = channels * pixels.itemsize
    step = (cols + padding) * pixel_size
    offset = step + 2 * pixel_size
    view = View(name=name, buffer=index, offset=offset, step=step, rows=rows, cols=cols, type=f"{depth}C{channels}")
    buffer = np.resize(np.roll(NOISE, 100 * index), (rows + 2) * step)
    pixels_in(buffer, view)[:] = pixels
    return buffer, view


def copy_case(pixels, *, ranges=None, mask=None, padding=5, source="", damage=None, **changes):
    """A case in which `dst` is to become a copy of `a`, by the kernel `copy` in the standard convention.

    `damage(buffers, dst)` spoils the right outcome; `dst` is the ROI as an array.
    """
    images = {"a": pixels, "mask": mask, "dst": np.full_like(pixels, 90)}
    present = [(name, image) for name, image in images.items() if image is not None]
    placed = [_placed(name, index, image, padding) for index, (name, image) in enumerate(present)]
    buffers, views = zip(*placed, strict=True)

    after = [buffer.copy() for buffer in buffers]
    written = pixels_in(after[-1], views[-1])
    np.copyto(written, pixels, where=True if mask is None else mask != 0)
    if damage:
        damage(after, written)

    rows, cols, _ = pixels.shape
    arguments = [each for view in views for each in (SavedArgument(buffer=view.buffer), *_ints(view.step, view.offset))]
    launch = SavedLaunch(
        entry="copy", arguments=arguments + _ints(rows, cols), global_size=[cols, rows], local_size=None
    )
    usual = SavedCase(
        format="clconform-case",
        version=CASE_VERSION,
        id=f"copy-{views[0].type}",
        op="copy",
        type=views[0].type,
        target="builtin",
        params={},
        buffers=[packed(buffer) for buffer in buffers],
        sources=[views[0]],
        destinations=[views[-1]],
        mask=None if mask is None else views[1],
        expected=[ExpectedValues(ideal=packed(pixels), ranges=ranges or [accepted(pixels)])],
        after=[packed(buffer) for buffer in after],
        kernel=SavedInvocation(source=Packed.of(source.encode()), options=[], launches=[launch]),
    )
    return replace(usual, **changes)


def _ints(*values):
    return [SavedArgument(value=struct.pack("<i", value)) for value in values]
