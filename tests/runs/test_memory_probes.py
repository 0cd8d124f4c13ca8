"""The probes of loads and stores, synchronisation, atomics and sub-groups."""

import struct
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from mock_driver import mock_driver, redefined
from sample_reports import device
from support import clconform

from clconform.harness.probes import programs
from clconform.harness.probes.judging import Outcome
from clconform.harness.probes.planning import probe_sets
from clconform.harness.probes.probe import Setting
from clconform.harness.probes.reproducing import saved_probe
from clconform.reference.builtins import sub_groups, transfers
from clconform.reference.builtins.answers import Claims
from clconform.reports.writers import probe_reproducer
from clconform.reports.writers.c_text import c_lines

FAMILIES = ("cl_memory", "cl_sync", "cl_atomics", "cl_subgroups")
SETS = [each for each in probe_sets().values() if each.builtin.family in FAMILIES]
TRANSFERS = {row.name: row for row in transfers.ROWS}
HALF, FLOAT = np.dtype("f2"), np.dtype("f4")

FAULTS = "".join(
    [
        """
        #define OVERLOAD __attribute__((overloadable))
        OVERLOAD uint split_inc(global uint *p) { return atomic_inc(p); }
        OVERLOAD uint split_inc(local uint *p) {
            uint old = *p; barrier(CLK_LOCAL_MEM_FENCE); *p = old + 1; return old;
        }
        """,
        redefined("vload3(offset, p)", "{ volatile float next = (p)[offset * 3 + 3]; _cl_vload3(offset, p); }"),
        redefined("vstore_half3_rtp(x, offset, p)", "_cl_vstore_half3_rte(x, offset, p)"),
        redefined("atomic_add(p, x)", "_cl_atomic_add(p, x) + x"),
        redefined("atomic_inc(p)", "split_inc(p)"),
        redefined("barrier(flags)", "(flags) == CLK_GLOBAL_MEM_FENCE ? (void)0 : barrier(flags)"),
        redefined(
            "async_work_group_strided_copy(to, from, count, stride, event)",
            "_cl_async_work_group_copy(to, from, count, event)",
        ),
    ]
)


def test_faults_in_a_driver_are_caught_and_named(tmp_path):
    faulty = ["vload", "vstore_half_rtp", "atomic_add", "atomic_inc", "barrier", "async_work_group_strided_copy"]
    driver = mock_driver(FAULTS)
    done = clconform(
        *("run", "--driver", driver.path, "--device", "mock", "--profile", "standard", "-n", "1", "--timeout", "120"),
        *(f"--op=cl_{name}" for name in (*faulty, "vstore_half_rtn")),
        *("--type", "float3", "--type", "uint"),
        cwd=tmp_path,
        env=driver.env,
    )
    assert done.status == 1, done.text
    results = done.results()
    causes = {id: result["failure"]["cause"] for id, result in results.items() if result["status"] != "pass"}
    assert {results[id]["op"] for id in causes} == {f"cl_{name}" for name in faulty}
    for id, title in {
        "cl_vload-float3-global": "vload on float3 (constant and global): invalid",
        "cl_vstore_half_rtp-float3-local": "vstore_half_rtp on float3 (global, local and private): ",
        "cl_atomic_add-uint-global": "atomic_add on uint (global, global-contended, local and local-contended): ",
        "cl_atomic_inc-uint-local-contended": "atomic_inc on uint (local-contended): ",
        "cl_async_work_group_strided_copy-float3": "async_work_group_strided_copy on uint and float3: ",
        "cl_barrier-uint-global": "barrier on uint (",
    }.items():
        assert causes[id].startswith(title)


def longest_reproducer(probe, source):
    """With the most text and data that a reproducer shows."""
    case = next(probe.cases(Setting(Claims(), seed=0, few=True)))
    buffers = [
        replace(each, values=np.arange(200).astype(each.values.dtype)[None], answer=None) for each in case.buffers
    ]
    case, wrong = replace(case, buffers=buffers), {0: np.ones((1, 200), bool)}
    invocation = programs.ProbeProgram(source).invocation(probe.kernel(), case, 64)
    saved = saved_probe(invocation, Outcome(case, wrong=wrong), ["text"] * 20)
    return probe_reproducer.render(saved, "reproducer.c", device(), flaky=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_and_reproducers_are_short(family):
    shapes = {}
    for probe in (probe for each in SETS if each.builtin.family == family for probe in each.make()):
        kernel = probe.kernel()
        source = programs.alone_out_of_line(kernel) if kernel.shares_entry else programs.alone(kernel)
        assert len(source.text.splitlines()) <= 15, probe.id
        shapes[probe.builtin, len(c_lines(source.text.encode())), len(kernel.parameters)] = probe, source
    for probe, source in shapes.values():
        assert len(longest_reproducer(probe, source).splitlines()) <= 120, probe.id


def test_quick_has_every_element_width_and_space():
    def traits(probes):
        elements = {(probe.type.rstrip("0123456789"), probe.type[-1].isdigit()) for probe in probes}
        return elements, {probe.type.lstrip("abcdefghijklmnopqrstuvwxyz") for probe in probes}, {p.form for p in probes}

    for each in SETS:
        probes = list(each.make())
        assert traits([probe for probe in probes if probe.in_quick]) == traits(probes), each.builtin.name


@pytest.mark.parametrize("id", ["cl_vload_half-float-global", "cl_vloada_half-float16-constant"])
def test_a_load_gets_every_half(id):
    [probe] = (probe for probe in probe_sets()[id.partition("-")[0]].make() if probe.id == id)
    loaded = set()
    for case in probe.cases(Setting(Claims(), seed=0)):
        x, start, offset, _ = (buffer.values for buffer in case.buffers)
        assert probe.form != "constant" or x.nbytes <= 2**16
        if case.independent:
            columns = start + offset * probe.vector.lanes + np.arange(probe.vector.lanes)
            loaded.update(np.take_along_axis(x, columns, axis=1).view("u2").ravel().tolist())
    assert len(loaded) == 2**16


@pytest.mark.parametrize("mode", ["rte", "rtz", "rtp", "rtn"])
def test_stored_halves_are_rounded_as_exact_fractions_are(mode):
    for pattern in (0, 1, 0x3FF, 0x3C00, 0x3C01, 0x7BFE):
        low, high = struct.unpack("2e", struct.pack("2H", pattern, pattern + 1))
        # The parts next to a half differ from it by less than a float can show.
        for part in (Fraction(1, 2**40), Fraction(1, 2) - Fraction(1, 2**40), Fraction(1, 2), Fraction(3, 4)):
            x = float(Fraction(low) + part * Fraction(high - low))
            nearest = high if part > 0.5 or (part == 0.5 and pattern % 2) else low
            right = {"rte": [nearest, -nearest], "rtz": [low, -low], "rtp": [high, -low], "rtn": [low, -high]}[mode]
            accepted = TRANSFERS[f"vstore_half_{mode}"].answer(np.array([x, -x]), Claims()).accepted
            assert accepted.is_exact and accepted.lo.tobytes() == struct.pack("2e", *right)


def test_only_the_embedded_profile_may_flush_a_stored_half():
    tiny, zero, flushes = np.array([2.0**-20], FLOAT), np.zeros((1, 1), HALF), frozenset({HALF, FLOAT})
    for embedded in (False, True):
        answer = TRANSFERS["vstore_half"].answer(tiny, Claims(flushes=flushes, embedded=embedded))
        assert answer.accepted.contains(zero).item() == embedded


def test_sub_group_results():
    rows = {row.name: row for row in sub_groups.COLLECTIVES}
    for name, right in {
        "scan_inclusive_add": [3, 2, 2, 7],
        "scan_exclusive_add": [0, 3, 2, 2],
        "scan_exclusive_min": [2**31 - 1, 3, -1, -1],
        "scan_exclusive_max": [-(2**31), 3, 3, 3],
        "all": [1, 1, 0, 0],
    }.items():
        assert rows[f"sub_group_{name}"].results(np.array([[3, -1, 0, 5]], np.int32)).tolist() == [right]
