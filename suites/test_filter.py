"""Neighbourhood filters: linear ones, morphology and the median."""

from clconform.harness.plugin.suite import family_tests

test_filter = family_tests("filter")
