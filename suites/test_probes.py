"""The built-ins of OpenCL C, one by one."""

from clconform.harness.plugin.suite import probe_tests

test_probes = probe_tests()
