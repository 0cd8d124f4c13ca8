"""Short ways to get at a variant's cases."""

from itertools import chain

from clconform.harness.cases.coverage import Coverage, drawn_cases, fixed_cases
from clconform.harness.cases.draws import fixed_draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.reference.catalogue import CATALOGUE

USUAL_LIMITS = Limits()


def variant_of(op, label):
    operation = CATALOGUE[op] if isinstance(op, str) else op
    [signature] = [each for each in operation.signatures if each.label == label]
    return Variant(operation, signature)


def factory_for(op, label, limits=USUAL_LIMITS):
    return CaseFactory(variant_of(op, label), limits, fixed_draws(), "")


def recipes(variant, limits=USUAL_LIMITS, coverage=Coverage.DEEP, seed=0, examples=20):
    return list(chain(fixed_cases(variant, limits, coverage), drawn_cases(variant, limits, seed, examples)))
