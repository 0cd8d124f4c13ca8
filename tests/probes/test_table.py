"""What holds for every probe, checked without a device."""

import re
from collections import defaultdict

import numpy as np
import pytest

from clconform.harness.probes import programs
from clconform.harness.probes.planning import plan_probes, probe_sets
from clconform.harness.probes.probe import Setting
from clconform.kernels.probes.edges import edges
from clconform.kernels.probes.functions import FunctionProbe
from clconform.reference.builtins.answers import Claims
from clconform.reference.builtins.rows import Overload
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reference.depths import C_TYPES

EVERY = [test.probe for test in plan_probes([], [], sampled=False)]


def test_ids_are_unique_and_named_as_documented():
    ids = [probe.id for probe in EVERY]
    assert len({name.lower() for name in ids}) == len(ids)
    assert all(re.fullmatch(r"cl_[a-z0-9_]+-[\w-]+", name) for name in ids)
    assert {"cl_hadd-short4", "cl_convert_uchar_sat_rtn-double3", "cl_frexp-float16-local"} <= set(ids)


def test_each_built_in_has_a_rule_and_a_place_in_the_specification():
    assert all(each.builtin.rule and each.builtin.section for each in probe_sets().values())


def test_each_kernel_has_at_most_15_lines():
    assert max(len(programs.alone(probe.kernel()).text.splitlines()) for probe in EVERY) <= 15


def test_quick_has_each_element_as_a_scalar_and_a_vector_and_each_width():
    quick = defaultdict(set)
    for probe in EVERY:
        if isinstance(probe, FunctionProbe) and probe.in_quick:
            quick[probe.row.name].add(probe.overload)
    for name, row in FUNCTIONS.items():
        wanted = {(each.element, each.width > 1) for each in row.overloads()}
        assert {(each.element, each.width > 1) for each in quick[name]} == wanted, name
        assert {each.width for each in quick[name]} == set(row.widths), name
        assert {each.form for each in quick[name]} == {each.form for each in row.overloads()}, name


@pytest.mark.parametrize("element", ["float", "double", "half", "long"])
def test_a_function_of_one_operand_gets_every_edge(element):
    probe = FunctionProbe(FUNCTIONS["operator_logical_not"], Overload(element, 4, ""))
    fixed, drawn = probe.cases(Setting(Claims(), 0))
    unsigned = f"u{C_TYPES[element].itemsize}"
    assert np.isin(edges(C_TYPES[element]).view(unsigned), fixed.buffers[0].values.view(unsigned)).all()
    assert drawn.buffers[0].values.size > 30_000


def test_only_the_drawn_case_changes_with_the_seed():
    probe = FunctionProbe(FUNCTIONS["hadd"], Overload("int", 2, ""))
    one, other = (
        [case.buffers[0].values.tobytes() for case in probe.cases(Setting(Claims(), seed))] for seed in (0, 1)
    )
    assert (one[0] == other[0], one[1] == other[1]) == (True, False)


def test_a_dense_sweep_has_every_pair_of_bytes():
    *_, sweep = FunctionProbe(FUNCTIONS["hadd"], Overload("char", 1, "")).cases(Setting(Claims(), 0, dense=True))
    assert len(np.unique(np.hstack([each.values for each in sweep.buffers[:2]]), axis=0)) == 2**16


def test_a_sweep_gives_mul24_only_factors_of_24_bits():
    cases = list(FunctionProbe(FUNCTIONS["mul24"], Overload("int", 1, "")).cases(Setting(Claims(), 0, dense=True)))
    assert len(cases) >= 2
    assert all(abs(buffer.values.astype(int)).max() <= 2**23 for case in cases for buffer in case.buffers[:2])


def test_a_result_that_is_never_written_cannot_pass():
    for probe in EVERY[::97]:
        for case in probe.cases(Setting(Claims(), 0, few=True)) if isinstance(probe, FunctionProbe) else ():
            for buffer in (each for each in case.buffers if each.answer):
                accepted = buffer.answer.accepted
                before = np.ascontiguousarray(buffer.used(buffer.values)).reshape(accepted.lo.shape)
                assert not (accepted.contains(before) & ~accepted.unchecked()).any(), probe.id
