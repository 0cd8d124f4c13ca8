"""Mixed depths and conversions."""

from clconform.harness.plugin.suite import family_tests

test_mixed = family_tests("mixed", slow=True)
