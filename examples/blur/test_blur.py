from filters import blur

from clconform.harness.api import kernel_tests

test_blur = kernel_tests("blur.cl", against=blur)
