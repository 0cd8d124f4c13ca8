"""Maths functions."""

from clconform.harness.plugin.suite import family_tests

test_maths = family_tests("maths", slow=True)
