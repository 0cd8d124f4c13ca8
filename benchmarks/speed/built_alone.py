"""A target: the built-in kernels, each variant in a program of its own."""

from dataclasses import replace

from clconform.kernels import builtin

BINDINGS = [replace(binding, batch=None) for binding in builtin.BINDINGS]
