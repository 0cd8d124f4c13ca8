"""Which tests each profile runs."""

import json
import lzma
from functools import cache

import pytest
from support import ROOT

from clconform.harness.cases.coverage import Coverage
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import load_target
from clconform.harness.plan.tests import in_shard, plan, plan_with_probes
from clconform.reference.catalogue import CATALOGUE


@cache
def planned(profile, *ops):
    settings = Settings(profile=profile, ops=list(ops))
    return plan(load_target(settings), settings)


@pytest.mark.parametrize(
    "feature",
    [
        lambda v: (v.operation.name, v.src.depth),
        lambda v: (v.operation.name, v.dst.depth),
        lambda v: (v.operation.name, v.src.channels),
        lambda v: (v.operation.family, v.path),
    ],
    ids=["source depth", "destination depth", "channels", "code path"],
)
def test_quick_reaches_every_pair_that_standard_does(feature):
    quick, standard = ({feature(test.variant) for test in planned(name)} for name in ("quick", "standard"))
    assert quick == standard


def test_standard_is_the_whole_matrix_and_builds_each_familys_paths_alone():
    tests = planned("standard")
    whole = {(op.name, signature.label) for op in CATALOGUE.values() for signature in op.signatures}
    assert {(test.variant.operation.name, test.variant.signature.label) for test in tests} == whole
    alone = [test for test in tests if test.alone]
    assert {(t.variant.operation.family, t.variant.path) for t in alone} == {
        (t.variant.operation.family, t.variant.path) for t in tests
    }
    assert all(Coverage.LARGE in test.coverage and not test.batch for test in alone)


def test_each_profile_holds_the_one_before_and_qualify_builds_all_alone():
    quick, standard, qualify = ({test.id for test in planned(name)} for name in ("quick", "standard", "qualify"))
    assert quick < standard < qualify
    assert all(f"{name}-alone" in qualify for name in standard if not name.endswith("-alone"))


def test_a_selection_runs_every_matching_type():
    assert len({test.variant.signature for test in planned("quick", "add")}) == 32


def test_shards_split_the_plan_into_whole_batches():
    tests = planned("quick")
    shards = [in_shard(tests, (index, 3)) for index in (1, 2, 3)]
    assert sorted(test.id for shard in shards for test in shard) == sorted(test.id for test in tests)
    for shard in shards:
        members = {(test.subject, test.variant) for test in shard}
        assert all(members.issuperset(test.batch) for test in shard[::20])


@pytest.mark.parametrize("target", ["builtin", "opencv"])
@pytest.mark.parametrize("profile", ["quick", "standard", "qualify"])
def test_each_profile_still_holds_its_released_tests(target, profile):
    settings = Settings(target=target, profile=profile)
    ids = {test.id for test in plan_with_probes(load_target(settings), settings)}
    for version in ("v1", "v2"):
        released = lzma.decompress((ROOT / "tests" / "stored" / version / "test-ids.json.xz").read_bytes())
        assert ids >= set(json.loads(released)[target][profile])
