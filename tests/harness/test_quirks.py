"""What reaches past the public interfaces of drivers and pyopencl. Its use on real drivers is tested by running."""

import ctypes
import mmap
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from sample_reports import device

from clconform.harness.devices import quirks
from clconform.harness.devices.protocol import Refusal

DOUBLE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)
WORDS = ctypes.c_size_t * 128


def table():
    """On a page of its own, since it is made read-only."""
    return WORDS.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))


@pytest.mark.parametrize("icd_2", [False, True])
def test_the_entry_that_the_loader_calls_is_replaced(icd_2):
    double = DOUBLE(lambda number: 2 * number)
    drivers, loaders = table(), table()
    drivers[59] = loaders[59] = address = ctypes.cast(double, ctypes.c_void_p).value
    drivers[0] = int.from_bytes(b"OPENCL31", "big") if icd_2 else address
    for each in (drivers, loaders):
        assert ctypes.CDLL(None).mprotect(each, ctypes.c_size_t(mmap.PAGESIZE), mmap.PROT_READ) == 0
    handle = WORDS(ctypes.addressof(drivers), ctypes.addressof(loaders))
    old = quirks.replace_dispatch_entry(ctypes.addressof(handle), 59, DOUBLE, lambda number: old(number) + 1)
    called, other = (loaders, drivers) if icd_2 else (drivers, loaders)
    assert (DOUBLE(called[59])(4), other[59]) == (9, address)


@pytest.mark.parametrize(("version", "name"), [("3.0-rc2", b"generic"), ("3.0-rc2", b"znver3"), ("3.1", b"generic")])
def test_only_pocl_3_0s_unknown_processor_is_renamed(version, name):
    record = (ctypes.c_char_p * 81)()
    record[80] = name
    given = quirks.name_unknown_processor(SimpleNamespace(int_ptr=ctypes.addressof(record), driver_version=version))
    assert record[80] == (given.encode() or name)
    assert (version, name) == ("3.0-rc2", b"generic") or not given


def test_a_library_that_is_not_a_known_oclgrind_is_refused():
    with pytest.raises(Refusal, match="cannot fill local memory"):
        quirks.fill_oclgrind_local_memory("libc.so.6", lambda: 0)


def test_limits_belong_to_their_driver():
    platforms = "rusticl", "Oclgrind", "NVIDIA CUDA"
    assert [quirks.largest_batch(device(platform=name)) for name in platforms] == [4, 4, None]
    devices = [SimpleNamespace(platform=SimpleNamespace(name=name)) for name in ("rusticl", "NVIDIA CUDA")]
    assert [quirks.reports_launches_late(each) for each in devices] == [True, False]


def test_pyopencls_loader_is_given_a_home_with_no_driver(monkeypatch, tmp_path):
    monkeypatch.setenv("PYOPENCL_HOME", "elsewhere")
    quirks.hide_bundled_driver(tmp_path)
    assert list(Path(os.environ["PYOPENCL_HOME"], ".libs").iterdir()) == []
