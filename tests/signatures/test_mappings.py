"""What `check` makes of the kernels in kernels.cl, and what it asks. One process serves them all, to save time."""

from contextlib import closing
from pathlib import Path

import pytest
from support import DEVICE

from clconform.harness.devices import discovery
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.plan.settings import Settings
from clconform.harness.run.worker import Worker
from clconform.harness.signatures.display import describe_mappings
from clconform.harness.signatures.files import read_checked
from clconform.harness.signatures.mapper import KernelMapper
from clconform.reports.formats.saved_case import KernelFile

KERNELS = str(Path(__file__).with_name("kernels.cl"))
FLOATS = "in=source:32FC1:0..4 out=destination:32FC1"


@pytest.fixture(scope="module")
def mapper():
    devices = discovery.select([DEVICE])
    with closing(Worker(Settings())) as worker:

        def run(entry, args="", type=None, op=None, **options):
            spec = KernelFile(path=KERNELS, entry=entry, args=dict(x.split("=", 1) for x in args.split()), **options)
            made = KernelMapper(read_checked(spec), devices, worker.session, timeout=20)
            made.run([op] if op else [], [type] if type else [])
            return " ".join(describe_mappings(made.mappings)).split(), "\n".join(made.questions.values())

        yield run


@pytest.mark.parametrize(
    ("entry", "options", "expected"),
    [
        ("flat", {}, "src=source:8UC1 dst=destination:8UC1 n=cols*rows cols*rows:rounded"),
        ("flat", {"type": "8UC3"}, "dst=destination:8UC3 n=cols*rows*src.channels cols*rows*src.channels:rounded"),
        ("no_size", {}, "in=source:32FC4:0..4 gain=0..1 cols*rows:exact"),
        ("strided", {}, "src=source:16UC1 src_stride=src.step_in_channels dst_stride=dst.step_in_channels"),
        (
            "one_stride",
            {},
            "in=source:32FC1:0..4:same_step out=destination:32FC1:same_step row_stride=in.step_in_pixels",
        ),
        ("source_stride", {}, "in=source:8UC1 out=destination:32FC1 pitch=in.step_in_pixels"),
        # A range is as wide as the kernel is seen to cope with.
        ("looked_up", {"args": "curve=table[8]"}, "in=source:32FC1:0..1"),
        ("arc", {}, "in=source:32FC1:0..1 sigma=0.125..1 low=0..0.375"),
        ("to_bytes", {}, "in=source:32FC1:0..1"),
        ("no_size", {"values": "0..1"}, "in=source:32FC4:0..1"),
        ("group_sums", {"args": "out=[ceil(cols/8),ceil(rows/8)]", "local_size": [8, 8]}, "cols,rows:rounded"),
        ("two_units", {}, "aPitch=a.step aOffset=a.offset_in_channels bPitch=b.step_in_channels w=cols h=rows"),
        ("unnamed", {}, "p=destination:32FC1 q=source:32FC1:0..4 r=source:32FC1:0..4 nx=cols rows,cols:rounded"),
        ("by_axes", {}, "nx=rows ny=cols rows,cols:rounded"),
        ("turned", {"op": "transpose"}, "width=in.cols height=in.rows out.rows,out.cols:rounded"),
        ("in_place", {}, "pixels=in-out:32FC1:0..4 rows,cols:rounded"),
        ("grey", {}, "in=source:8UC3 out=destination:8UC1"),
        ("grey", {"type": "8UC3"}, "in=source:8UC3 out=destination:8UC1"),
        ("planes", {"type": "32FC3"}, "in=source:32FC3:0..4:planar out=destination:32FC3:planar"),
        ("masked", {"values": "-2..2"}, "mask=mask:8UC1 in=source:32FC1:-2..2"),
        ("weighted", {"values": "any"}, "mask=source:8UC1 in=source:32FC1"),
        ("objects", {"type": "8UC4", "args": "how=clamp"}, "dst=destination:8UC4:normalized size=cols,rows"),
        ("unclamped", {}, FLOATS),  # no guess can explain a read before the start, so the tests are to report it
        ("inner", {"against": "mine.py:inner"}, FLOATS),  # a reference gives every pixel
        ("accumulated", {"against": f"{KERNELS}:unchecked"}, FLOATS),  # the reference shows that `out` is no sum
        ("diagonal", {"against": f"{KERNELS}:planes", "type": "32FC3"}, "cols,rows:rounded"),  # as the reference has
        ("unchecked", {"against": f"{KERNELS}:planes", "type": "32FC3"}, "cols,rows:rounded"),
        ("counted", {"args": "counts=in-out[256]:0"}, "counts=in-out[256]:32SC1:0 rows,cols:rounded"),
        (
            "counted",
            {"op": "histogram", "args": "bins=256 low=0 high=256", "type": "8UC1"},
            "counts=in-out width=in.cols in.rows,in.cols:rounded",
        ),
        ("no_size", {"op": "multiply_scalar"}, "gain=scalar out.cols*out.rows:exact"),
    ],
)
def test_a_mapping_is_read_from_the_kernel(mapper, entry, options, expected):
    words, question = mapper(entry, **options)
    assert not question
    assert set(expected.split()) <= set(words), words


@pytest.mark.parametrize(
    ("entry", "asked", "answer", "expected"),
    [
        ("shifted", "--arg by=LOW..HIGH", {"args": "by=0..cols-1"}, "by=0..cols-1"),
        ("objects", "--type 32FC4", {"type": "32FC1", "args": "how=linear"}, "src=source:32FC1:0..4"),
        ("margin", "--arg in=margin=1", {"args": "in=margin=1"}, "in=source:32FC1:margin=1:0..4"),
        ("halved", "out=[cols//2,rows//2]", {"args": "out=[cols//2,rows//2]"}, "out.cols,out.rows:rounded"),
        ("halved_by_output", "in=[2*cols,2*rows]", {"args": "in=[2*cols,2*rows]"}, "width=cols"),
        ("resized", "several widths", {"args": "out=[out_w,out_h] out_w=1..40 out_h=1..9"}, "in_w=in.cols"),
        ("inner", "--arg out=destination", {"args": "out=destination"}, FLOATS),
        ("accumulated", "--arg out=in-out", {"args": "out=in-out"}, "out=in-out:32FC1:0..4"),
        ("unchecked", "--grid exact", {"grid": "exact"}, "cols,rows:exact"),
        ("half_strided", "--arg in=source:32FC1:0..1:same_step", {"args": "stride=cols"}, "stride=cols"),
        ("curve", "c=table[9]", {"args": "c=table[2]"}, "c=table[2]:0..1"),
        ("zoomed", "Give each float a range", {"args": "zoom=1..4"}, "zoom=1..4"),
        ("tiled", "--local-size X,Y", {"args": "tile=local[64]", "local_size": [8, 8]}, "cols,rows:rounded 8,8"),
    ],
)
def test_a_doubt_is_a_question_which_an_option_answers(mapper, entry, asked, answer, expected):
    words, question = mapper(entry)
    assert not words
    assert asked in question
    words, question = mapper(entry, **answer)
    assert not question
    assert set(expected.split()) <= set(words), words


@pytest.mark.parametrize(
    ("entry", "options", "said"),
    [
        ("volume", {}, "Volumes cannot be checked"),
        ("volume_object", {}, "Volumes cannot be checked"),
        ("in_fours", {"against": f"{KERNELS}:unchecked"}, "but not with --grid cols/4,rows"),
        ("flat", {"type": "32FC1"}, "no image of the type 32FC1"),
        ("objects", {"type": "32SC1", "args": "how=clamp"}, "does not use `src` as 32SC1"),
        ("objects", {"type": "8UC3", "args": "how=clamp"}, "no image format for 8UC3"),
        ("shifted", {"args": "by=source"}, "takes no role"),
        ("shifted", {"args": "by=0.5"}, "cannot be 0.5"),
        ("shifted", {"args": "by=5..1"}, "from low to high"),
        ("shifted", {"args": "by=colz"}, "The nearest are: cols"),
        ("shifted", {"args": "by=1 in=destination"}, "read-only"),
        ("shifted", {"args": "by=1 in=sorce"}, "none of the roles"),
        ("shifted", {"args": "by=1 in=[cols*1e9,rows]"}, "impossible"),
        ("shifted", {"args": "by=1 in=[99999,99999]"}, "more than 256 MiB"),
        ("tiled", {"args": "tile=local[1e9]", "local_size": [8, 8]}, "local memory are more than"),
        ("strided", {"op": "add", "type": "16UC1"}, "add has 2 of the role `source`"),
        ("strided", {"op": "multiply_scalar", "type": "16UC1"}, "--arg scalar=VALUE"),
        ("no_size", {"op": "multiply_scalar", "type": "8UC4"}, "Choose another --type"),
    ],
)
def test_what_cannot_be_right_is_refused(mapper, entry, options, said):
    words, question = mapper(entry, **options)
    assert not words
    assert said in question


@pytest.mark.parametrize("reference", ["group_sums", "corners"])
def test_a_reference_is_told_the_same_width_as_the_kernel(mapper, reference):
    options = {"args": "out=[ceil(cols/8),ceil(rows/8)]", "local_size": [8, 8], "against": f"{KERNELS}:{reference}"}
    words, question = mapper("group_sums", grid="cols,rows", **options)
    assert not question
    assert {each for each in words if each.startswith("width=")} <= {"width=cols", "width=a.cols"}


def test_with_no_cpu_driver_nothing_is_tried_and_the_mapping_must_be_stated(mapper, monkeypatch):
    monkeypatch.setattr(KernelMapper, "_cpu", None)
    monkeypatch.setattr(OpenCLProcess, "run", lambda *arguments: pytest.fail("a guess was launched"))
    words, question = mapper("flat")
    assert not words
    assert "--arg src=source:8UC1 --arg dst=destination:8UC1 --grid 'cols*rows:exact'" in question
    words, question = mapper("flat", "src=source:8UC1 dst=destination:8UC1", grid="cols*rows:exact")
    assert "cols*rows:exact" in words
