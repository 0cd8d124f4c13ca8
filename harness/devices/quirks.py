"""Everything that reaches past the public interface of a driver or of pyopencl, each with its reason."""

import ctypes
import mmap
import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clconform.harness.devices.protocol import Refusal

if TYPE_CHECKING:  # the parent imports this module too, and does not load pyopencl
    import pyopencl as cl

    from clconform.reports.formats.records import Device

_WORD = ctypes.sizeof(ctypes.c_void_p)
_ICD_2_TAG = 0x4F50454E434C3331  # CL_ICD2_TAG_KHR
_OCLGRIND_METHODS = 26  # the words in a plugin's table of virtual methods
_OCLGRIND_LOCAL_SPACE = 3
_callbacks: list[object] = []  # a driver holds only their addresses

# Mesa's compiler inlines everything, and its time grows much faster than the program. Oclgrind sets up every
# value of the whole program for each work item.
_LARGEST_BATCH = {"rusticl": 4, "Oclgrind": 4}
# The processor for which each of PoCL's kernel libraries was built, by the feature that selects it.
_POCL_PROCESSORS = {"avx512f": b"skylake-avx512", "avx2": b"haswell"}


def largest_batch(device: "Device") -> int | None:
    """The most variants that one program should hold on this device, if there is a limit."""
    return _LARGEST_BATCH.get(device.platform)


def reports_launches_late(device: "cl.Device") -> bool:
    """Whether a wait for one launch lasts until all queued ones end, which would hide which of them hangs."""
    return device.platform.name in ("rusticl", "Intel(R) OpenCL")


def _word_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value


def _replace_function(address: int, prototype: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """Point the function pointer at `address` to a Python function. Returns the function that it held."""
    page, size = ctypes.c_void_p(address & -mmap.PAGESIZE), ctypes.c_size_t(mmap.PAGESIZE)
    if ctypes.CDLL(None).mprotect(page, size, mmap.PROT_READ | mmap.PROT_WRITE):
        raise Refusal("usage", "cannot watch this driver: its table of functions is read-only")
    original: Callable[..., Any] = prototype(_word_at(address))
    _callbacks.append(callback := prototype(function))
    ctypes.c_void_p.from_address(address).value = ctypes.cast(callback, ctypes.c_void_p).value
    return original


def replace_dispatch_entry(handle: int, place: int, prototype: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """Have the loader call `function` for entry `place` of an OpenCL object's dispatch table. Returns the old entry.

    OpenCL has no other way to see the calls that another library makes. An object's first word points to its
    driver's table. A cl_khr_icd 2.0 driver tags that table, and a loader that knows the tag makes a table of its
    own, to which the object's second word points.
    """
    table = _word_at(handle)
    if _word_at(table) == _ICD_2_TAG:
        table = _word_at(handle + _WORD) or table
    return _replace_function(table + place * _WORD, prototype, function)


def fill_oclgrind_local_memory(library: str, filling: Callable[[], int]) -> None:
    """Have Oclgrind start each block of local memory full of the byte that `filling` returns.

    It always uses zeros, which hide a kernel that forgets to set that memory, and it takes plugins only in C++. So
    this takes the place of the empty `memoryAllocated` method that its memory checker inherits.
    """
    oclgrind, pointer, size_t = ctypes.CDLL(library), ctypes.c_void_p, ctypes.c_size_t
    try:
        table = ctypes.addressof(size_t.in_dll(oclgrind, "_ZTVN8oclgrind8MemCheckE"))
        empty = ctypes.cast(oclgrind["_ZN8oclgrind6Plugin15memoryAllocatedEPKNS_6MemoryEmmmPKh"], pointer).value
        space_of = ctypes.CFUNCTYPE(ctypes.c_uint, pointer)(("_ZNK8oclgrind6Memory15getAddressSpaceEv", oclgrind))
        host_address = ctypes.CFUNCTYPE(pointer, pointer, size_t)(("_ZNK8oclgrind6Memory10getPointerEm", oclgrind))
        place = [_word_at(table + place * _WORD) for place in range(_OCLGRIND_METHODS)].index(empty or -1)
    except (AttributeError, ValueError) as error:
        raise Refusal("usage", f"cannot fill local memory in this build of Oclgrind: {error}") from None

    def allocated(plugin: int, memory: int, address: int, size: int, flags: int, contents: int | None) -> None:
        if space_of(memory) == _OCLGRIND_LOCAL_SPACE:
            ctypes.memset(host_address(memory, address), filling(), size)

    prototype = ctypes.CFUNCTYPE(None, pointer, pointer, size_t, size_t, ctypes.c_uint64, pointer)
    _replace_function(table + place * _WORD, prototype, allocated)


def hide_bundled_driver(empty_home: Path) -> None:
    """pyopencl's loader adds the drivers in $PYOPENCL_HOME/.libs, and older releases crash if that is unset."""
    (empty_home / ".libs").mkdir()
    os.environ["PYOPENCL_HOME"] = str(empty_home)


def plain_program(context: "cl.Context", source: str) -> Any:
    """pyopencl's public Program adds build options, a cache and generated code, all of which would be under test."""
    from pyopencl import _cl

    return _cl._Program(context, source)


def build_plain_program(program: Any, options: str, device: "cl.Device") -> None:
    """The program from `plain_program` has no public way to build."""
    program._build(os.fsencode(options), [device])


def set_value_argument(kernel: Any, index: int, value: bytes) -> None:
    """The public set_arg first tries every other type of argument, which takes longer than a small launch."""
    kernel._set_arg_buf(index, value)


def name_unknown_processor(device: "cl.Device") -> str:
    """Let pyopencl's PoCL 3.0 work on processors newer than its LLVM 14. Returns the name given, if any.

    It calls them "generic", which its compiler then refuses, and it has no setting to say otherwise. So the
    name is replaced in its device record with the one that later PoCL versions choose.
    """
    features = Path("/proc/cpuinfo").read_text().split()
    name = next((name for feature, name in _POCL_PROCESSORS.items() if feature in features), None)
    field = device.int_ptr + 80 * 8  # llvm_cpu
    if name is None or not device.driver_version.startswith("3.0"):
        return ""
    with Path("/proc/self/mem").open("rb", buffering=0) as memory:  # a bad address raises here, not crashes
        try:
            [address] = struct.unpack("P", os.pread(memory.fileno(), 8, field))
            if os.pread(memory.fileno(), 8, address) != b"generic\0":
                return ""
        except (OSError, OverflowError):
            return ""
    ctypes.c_char_p.from_address(field).value = name
    return name.decode()
