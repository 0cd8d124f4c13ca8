"""Faults that change no pixel, and the limits of a device process: time, memory and caches."""

import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import cache

import numpy as np
import pyopencl as cl
import pytest
from msgspec.structs import replace
from support import DEVICE, add_with, check

from clconform.harness.devices import discovery
from clconform.harness.devices.child import Died
from clconform.harness.devices.invocation import Invocation, Source
from clconform.harness.devices.opencl_process import OpenCLProcess
from clconform.harness.devices.process import TooLarge
from clconform.harness.devices.protocol import Enqueue, ImageObject, Local, Sampler, Table

SOURCE = Source(
    """
kernel void peek(global const uchar *from, global uchar *to, long at) { to[0] = from[at]; }
kernel void poke(global uchar *to, long at) { to[at] = 9; }
kernel void increment(global const uchar *from, global uchar *to) { int i = get_global_id(0); to[i] = from[i] + 1; }
kernel void misalignment(global uchar *to, long unit) { to[0] = (ulong)to % unit != 0; }
kernel void spin(volatile global uchar *flag) { while (flag[0]) {} }
kernel void given(global uchar *to, local uchar *cells, long set)
{
    if (get_local_id(0) < set) cells[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!get_local_id(0)) to[0] = cells[0] + cells[1];
}
kernel void declared(global uchar *to, long set)
{
    local uchar cells[4];
    if (get_local_id(0) < set) cells[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!get_local_id(0)) to[0] = cells[0] + cells[1];
}
kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, at, read_imageui(from, sampler, at + (int2)(1, 0)));
}
""",
    ("-cl-kernel-arg-info",),
)
needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
OCLGRIND = pytest.param("oclgrind", marks=needs_oclgrind)


@cache
def found(name=DEVICE):
    return discovery.select([name])[0]


@pytest.fixture(scope="module")
def processes():
    opened = {}
    yield lambda name=DEVICE: opened.setdefault(name, OpenCLProcess(found(name)))
    for process in opened.values():
        process.close()


def long(value):
    return struct.pack("q", value)


def call(entry, arguments, *sizes, items=1, fill=1, source=SOURCE):
    buffers = [np.frombuffer(bytes([fill]) * size, np.uint8) for size in sizes]  # read-only
    return Invocation(source, buffers, [Enqueue(entry, arguments, (items,), (min(items, 64),))])


def kinds(output):
    return [(each.kind, each.buffer) for each in output.diagnostics]


def test_a_stray_access_is_blamed_on_its_case_and_the_process_lives(processes):
    cases = {
        "read 1 byte past the end of buffer 1, which has 1,024 bytes": call("peek", [1, 0, long(1024)], 4, 1024),
        "": call("peek", [1, 0, long(1023)], 4, 1024),
        "read 3 bytes before the start of buffer 0, which has 5 bytes": call("peek", [0, 1, long(-3)], 5, 4),
        "write 5,000 bytes past the end of buffer 0, which has 512 bytes": call("poke", [0, long(5511)], 512),
        "write 1 byte before the start of buffer 0, which has 7 bytes": call("poke", [0, long(-1)], 7),
        "read 1 byte past the end of buffer 0, which has 1,048,576 bytes": call("peek", [0, 1, long(2**20)], 2**20, 4),
        "read 1 byte past the end of a table, which has 512 bytes": call("peek", [Table(bytes(512)), 0, long(512)], 4),
    }
    child = processes().start()
    outputs = processes().run(list(cases.values()) * 2, 10)
    assert ["".join(each.text for each in output.diagnostics) for output in outputs] == list(cases) * 2
    assert child.alive


def test_many_work_items_that_read_too_far_are_not_taken_for_writers(processes):
    for output in processes().run([call("increment", [0, 1], 512, 2**15, items=2**15)] * 10, 10):
        [diagnostic] = output.diagnostics
        assert (diagnostic.text.split()[0], diagnostic.buffer) == ("read", 0)
        assert (output.buffers[1][:512] == 2).all()


def test_buffers_stay_aligned_and_their_free_end_keeps_its_moat(processes):
    cases = [call("misalignment", [0, long(found().alignment)], size) for size in (1, 127, 128, 640, 4096, 5000)]
    assert not any(output.buffers[0][0] for output in processes().run(cases, 10))
    outputs = processes().run([call("poke", [0, long(5)], 5), call("poke", [0, long(-1)], 512)], 10)
    assert [output.overrun for output in outputs] == [(0, 5), (0, -1)]


def test_a_wild_access_is_still_a_crash_and_the_next_case_runs(processes):
    for _ in range(3):
        with pytest.raises(Died, match="signal 11"):
            processes().run([call("poke", [0, long(1 << 46)], 4)], 10)
        assert processes().run([call("poke", [0, long(0)], 4)], 10)[0].buffers[0][0] == 9


def test_check_reports_a_read_before_the_start(tmp_path):
    done = check(add_with("(void)((volatile global const uchar *)a)[-1];"), cwd=tmp_path)
    assert done.status == 1
    assert "read 1 byte before the start of" in done.text


@pytest.mark.parametrize("device", [DEVICE, OCLGRIND])
def test_writes_into_and_past_a_table_are_seen(processes, device):
    cases = [call("poke", [Table(bytes(5)), long(at)]) for at in (4, 5, -1)]
    outputs = processes(device).run(cases, 10)
    assert [{kind for kind, _ in kinds(output)} for output in outputs] == [
        {"changed a source"},
        {"invalid access"},
        {"invalid access"},
    ]
    assert [(output.buffers, output.overrun) for output in outputs] == [([], None)] * 3


@needs_oclgrind
def test_oclgrind_says_which_buffer_was_missed(processes):
    outputs = processes("oclgrind").run([call("peek", [1, 0, long(5)], 4, 5), call("poke", [0, long(-1)], 4, 5)], 10)
    assert [kinds(output) for output in outputs] == [[("invalid access", 1)], [("invalid access", 0)]]


@needs_oclgrind
@pytest.mark.parametrize(("entry", "arguments"), [("given", [0, Local(4)]), ("declared", [0])])
def test_unset_local_memory_is_a_fault_only_if_it_reaches_a_result(processes, entry, arguments):
    outputs = processes("oclgrind").run([call(entry, [*arguments, long(set)], 4, items=4) for set in (1, 2)], 10)
    assert [kinds(output) for output in outputs] == [[("unset memory", 0)], []]


@needs_oclgrind
def test_printf_and_settings_neither_hide_nor_forge_a_finding(monkeypatch, tmp_path):
    monkeypatch.setenv("OCLGRIND_LOG", str(tmp_path / "log"))
    monkeypatch.setenv("OCLGRIND_QUICK", "1")
    source = Source(
        r"""kernel void talk(global uchar *to, long at) {
            printf("\nOCLGRIND FATAL ERROR\nno\nRead-write data race\n\tKernel: talk\n");
            if (get_global_id(0) == 300) to[at] = 1; /* not a data race */
        }"""
    )
    with closing(OpenCLProcess(found("oclgrind"))) as process:
        outputs = process.run([call("talk", [0, long(at)], 4, items=512, source=source) for at in (3, 4)], 10)
    assert [(kinds(output), output.unsupported) for output in outputs] == [([], ""), ([("invalid access", 0)], "")]


@pytest.mark.parametrize("device", [DEVICE, OCLGRIND])
def test_a_timeout_names_the_invocation_that_hung(processes, device):
    quick = call("spin", [0], 1, fill=0)
    processes(device).run([quick], 10)
    with pytest.raises(Died) as death:
        processes(device).run([quick, quick, call("spin", [0], 1), quick], 0.5)
    assert (death.value.status, death.value.index, death.value.detail) == ("timeout", 2, "no answer within 0.5 s")


def test_a_pause_is_no_timeout(processes):
    quick = call("spin", [0], 1, fill=0)
    processes().run([quick], 10)
    pid = processes().start().pid
    os.kill(pid, signal.SIGSTOP)
    threading.Timer(1, os.kill, (pid, signal.SIGCONT)).start()
    assert kinds(processes().run([quick], 0.5)[0]) == []


@pytest.mark.parametrize("in_place", [True, False])
def test_only_a_buffer_that_the_device_cannot_allocate_is_too_large(in_place):
    small = replace(found(), record=replace(found().record, max_allocation=4096, kind="cpu" if in_place else "gpu"))
    with closing(OpenCLProcess(small)) as process:
        with pytest.raises(TooLarge):
            process.run([call("increment", [0, 1], 4096, 4097)], 10)
        copied, overran = process.run(
            [call("increment", [0, 1], 4096, 4096, items=4096), call("poke", [0, long(5)], 5)], 10
        )
        assert (copied.buffers[1] == 2).all()
        assert overran.overrun == (0, 5)


@pytest.mark.parametrize("device", [DEVICE, OCLGRIND])
def test_image_objects_are_read_through_a_sampler_and_copied_back(processes, device):
    format = (cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    assert format in found(device).image_formats["read_write"]
    assert min(found(device).max_image) >= 2048
    assert found(device).local_memory >= 1024
    parameters = processes(device).build(SOURCE).kernels["shift"].parameters
    assert [each.access for each in parameters] == ["read_only", "", "write_only"]
    assert [each.const for each in processes(device).build(SOURCE).kernels["peek"].parameters] == [True, False, False]
    pixels = np.arange(24, dtype=np.uint8)
    sampler = Sampler(False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    launch = Enqueue("shift", [ImageObject(0, 2, 3, *format), sampler, ImageObject(1, 2, 3, *format)], (3, 2), None)
    [output] = processes(device).run([Invocation(SOURCE, [pixels, np.zeros_like(pixels)], [launch])], 10)
    assert output.buffers[1].tolist() == pixels.reshape(2, 3, 4)[:, [1, 2, 2]].ravel().tolist()
    assert kinds(output) == []


BUILD_AND_DIE = """
import os, pathlib, sys
from clconform.harness.devices import discovery, invocation, opencl_process
device = opencl_process.OpenCLProcess(discovery.select([sys.argv[1]])[0], use_caches=sys.argv[2] != "")
source = invocation.Source(sys.argv[2] + "\\nkernel void nothing() {}")
for _ in range(2):
    device.build(source)
    device.close()
print(len(list(pathlib.Path(os.environ["TMPDIR"]).rglob("program.bc"))), flush=True)
os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize("first_line", ["", "#include <{}/empty.h>"])
def test_programs_that_are_never_reused_survive_a_restart_and_not_a_kill(tmp_path, first_line):
    temporary, drivers = tmp_path / "tmp", tmp_path / "cache"
    temporary.mkdir()
    (tmp_path / "empty.h").touch()
    done = subprocess.run(
        [sys.executable, "-c", BUILD_AND_DIE, DEVICE, first_line.format(tmp_path)],
        env={**os.environ, "TMPDIR": str(temporary), "POCL_CACHE_DIR": str(drivers)},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "1\n", done.stderr
    for _ in range(600):
        if not any(temporary.iterdir()):
            break
        time.sleep(0.05)
    assert not list(tmp_path.rglob("program.bc")) and not any(temporary.iterdir())
