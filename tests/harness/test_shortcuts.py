"""The short cuts that make a run quick change no verdict."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sample_cases import factory_for, recipes, variant_of

from clconform.harness.api import Operation, signatures
from clconform.harness.cases.coverage import Coverage
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.variant import variants_of
from clconform.harness.checking.checker import Checker
from clconform.harness.devices.output import Output
from clconform.harness.judge.judge import Judge
from clconform.harness.judge.judgement import Judgement
from clconform.harness.judge.stray import stray_writes
from clconform.harness.oracles.model import ModelOracle, model_sources
from clconform.harness.oracles.strips import first_period, strips_of
from clconform.reference.accuracy.rounding import bits
from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Maths
from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import Fault

BROADCASTING = [each for each in CATALOGUE.values() if each.broadcasts and each.params and not each.masked]


def assert_as_if_asked_alone(case, maths, accepted):
    """Two sets of ranges are the same if they agree at each end of each range, just beyond it, and on NaN."""
    alone = case.variant.operation.accepted(maths, model_sources(case), case.params)
    for one, other in zip(accepted, alone, strict=True):
        ends = [bits(end) for each in (*one.alternatives(), *other.alternatives()) for end in (each.lo, each.hi)]
        tried = np.stack([*(end + step for end in ends for step in (-1, 0, 1)), np.full_like(ends[0], -1)])
        with np.errstate(all="ignore"):
            assert np.array_equal(one.contains(tried), other.contains(tried)), case


def assert_joining_changes_nothing(variant, maths):
    cases = [each.case() for each in recipes(variant, coverage=Coverage.DRAWN_ONLY, examples=4)]
    [strip] = strips_of(maths, cases)
    for index, case in enumerate(strip.cases):
        assert_as_if_asked_alone(case, maths, strip.answers(index).accepted)


@pytest.mark.parametrize("traits", [IEEE, Traits(denormals=False)], ids=["IEEE", "flushing"])
def test_cases_that_are_joined_keep_their_own_answers(traits):
    for operation in (*BROADCASTING, CATALOGUE["divide"], CATALOGUE["bgr2hsv"]):
        several = [each for each in operation.signatures if each.first.channels == 3]
        for signature in (several[0], next(each for each in several if each.first.depth == "32F")):
            assert_joining_changes_nothing(next(variants_of(operation, signature)), Maths.of(signature, traits))


def test_a_mistake_in_a_model_is_shown_on_the_case_that_has_it():
    def model(maths, a, b):
        assert a.min() > 0
        return a

    factory = factory_for(replace(CATALOGUE["add"], model=model), "8UC1")
    cases = [factory.recipe(factory.geometry(1, 2), sources=[np.uint8([7, last])]).case() for last in (1, 0)]
    fine, mistaken = ModelOracle(Maths.of(factory.variant.signature, IEEE)).expect(cases)
    assert [band.answers.accepted[0].lo.ravel().tolist() for band in fine] == [[7, 1]]
    with pytest.raises(CannotRun, match="7 0"):
        list(mistaken)


@pytest.mark.parametrize("repeats", [True, False])
def test_one_period_stands_for_an_image_only_if_all_of_it_repeats(repeats):
    factory = factory_for("add_weighted", "32FC1")
    recipe = factory.recipe(factory.geometry(1, 20_000))
    a, b = (each.copy() for each in recipe.inputs)
    b[0, -1] = b[0, -1] if repeats else 12345
    case, maths = replace(recipe, inputs=[a, b]).case(), Maths.of(factory.variant.signature, IEEE)
    assert bool(first_period(model_sources(case))) == repeats
    [[band]] = ModelOracle(maths).expect([case])
    assert_as_if_asked_alone(case, maths, band.answers.accepted)


@pytest.mark.parametrize(("memory", "times"), [(2**26, 1), (2**20, 2)])
def test_answers_are_computed_again_only_if_there_is_no_room_to_keep_them(memory, times):
    flip, asked = CATALOGUE["flip_rows"], []
    counting = replace(flip, model=lambda maths, a: asked.append(maths.rows.start) or flip.model(maths, a))
    factory = factory_for(counting, "8UC1")
    oracle = ModelOracle(Maths.of(variant_of(flip, "8UC1").signature, IEEE), memory=memory)
    [expectation] = oracle.expect([factory.recipe(factory.geometry(600, 600)).case()])
    assert [band.rows for band in expectation] == [band.rows for band in expectation]
    assert asked.count(0) == times


@pytest.mark.parametrize(("rows", "gap"), [(1, 5), (3, 0), (3, 5), (40_000, 9), (3, 2**18 + 7)])
def test_a_stray_write_is_found_on_every_side_of_every_row(rows, gap):
    factory = factory_for("abs", "8UC1")
    case = factory.recipe(factory.geometry(rows, 4, Margins(above=1, right=gap, below=1))).case()
    dst, source = case.dst, case.buffers[0]
    ends = {dst.offset + row * dst.step + col for row in (0, rows - 2, rows - 1) for col in (-1, 0, 3, 4)}
    for offset in {0, len(case.buffers[1]) - 1, *ends} - {-1}:
        after = case.buffers[1].copy()
        after[offset] ^= 1
        row, col = divmod(offset - dst.offset, dst.step)
        expected = [] if 0 <= row < rows and col < 4 else [(Fault.OUTSIDE, (1, offset))]
        assert list(stray_writes(case, [source, after])) == expected


def test_only_the_very_bytes_that_passed_are_spared_a_second_judgement():
    variant = variant_of("add", "8UC1")
    oracle = ModelOracle(Maths.of(variant.signature, IEEE))
    runner = SimpleNamespace(process=SimpleNamespace())
    subject, second = (Checker(runner, oracle, Judge(measure=measure), 1) for measure in (True, False))
    factory = factory_for("add", "8UC1")
    [prepared] = subject.prepare([factory.recipe(factory.geometry(2, 3, Margins(1, 1, 1, 1))).case()])
    [band] = prepared.expectation
    right = [each.copy() for each in prepared.case.buffers]
    prepared.case.dst.pixels(right)[:] = band.answers.accepted[0].lo
    assert not subject.verdict(prepared, Output(right)).faults
    assert second.verdict(prepared, Output(right)) == Judgement()
    assert second.verdict(prepared, Output(right, overrun=(2, -1))).kinds == [Fault.OUTSIDE]
    for number, buffer in enumerate(right):
        for offset in range(len(buffer)):
            changed = [each.copy() for each in right]
            changed[number][offset] ^= 1
            assert subject.verdict(prepared, Output(changed)).faults
            assert second.verdict(prepared, Output(changed)).faults


def test_a_wrong_result_of_many_bands_asks_a_whole_image_model_only_a_few_times():
    calls = []

    def model(maths, a):
        calls.append(a.shape)
        return maths(a[::-1]) / 3

    factory = factory_for(Operation(name="third", model=model, signatures=signatures(["8U"], [1])), "8UC1")
    case = factory.recipe(factory.geometry(600, 600)).case()
    [expectation] = ModelOracle(Maths.of(case.variant.signature, IEEE)).expect([case])
    assert len(list(expectation)) > 10
    assert Judge()(case, expectation, Output(case.buffers)).wrong > 300_000
    assert len(calls) == 2


def test_a_large_failing_case_is_counted_in_full_and_diagnosed_in_part():
    factory = factory_for("integral", "8UC1-to-32S")
    case = factory.recipe(factory.geometry(1000, 1000)).case()
    [expectation] = ModelOracle(Maths.of(factory.variant.signature, IEEE)).expect([case])
    buffers = [each.copy() for each in case.buffers]
    for band in expectation:
        case.dst.pixels(buffers)[band.rows] = band.answers.accepted[0].lo + 1
    judgement = Judge()(case, expectation, Output(buffers))
    assert 0 < judgement.diagnosed < judgement.wrong == 1001 * 1001
