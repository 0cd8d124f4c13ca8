"""A library's operations with compile-time choices are tested in pairs of features."""

from itertools import combinations, product

from clconform.harness.api import Binding, Choice, Operation, signatures
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import Target
from clconform.harness.plan.tests import plan

FEATURES = (("8U", "16S", "32F"), (1, 2, 3, 4), ("", "tiled", "image"), (3, 5, 7), ("a", "b", "c", "d"))
OPERATION = Operation(
    name="chosen",
    model=None,
    signatures=signatures(FEATURES[0]),
    params=[Choice("size", FEATURES[3], compile_time=True), Choice("mode", FEATURES[4], compile_time=True)],
)


def planned(profile):
    target = Target("library", [Binding(OPERATION, None, None, paths=lambda variant: FEATURES[2])], library=True)
    variants = [test.variant for test in plan(target, Settings(profile=profile))]
    return [(each.src.depth, each.src.channels, each.path, *each.choices.values()) for each in variants]


def test_standard_has_every_pair_in_few_tests():
    def pairs(rows):
        return {pair for row in rows for pair in combinations(enumerate(row), 2)}

    assert pairs(planned("standard")) == pairs(product(*FEATURES))
    assert len(planned("standard")) <= 24  # of 432


def test_quick_has_every_feature_and_nothing_that_standard_lacks():
    quick = planned("quick")
    assert [set(column) for column in zip(*quick, strict=True)] == list(map(set, FEATURES))
    assert set(quick) < set(planned("standard"))
