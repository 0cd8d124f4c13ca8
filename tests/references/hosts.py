"""Host functions, which the device's process loads from this file."""

import numpy as np
import pyopencl as cl
import pyopencl.array

from clconform.harness.api import Int, host_function


def add(a, b, queue):
    return cl.array.to_device(queue, a) + cl.array.to_device(queue, b)


def shift(image, by, contexts=[]):  # noqa: B006
    contexts[:] = contexts or [cl.create_some_context(interactive=False)]
    return (cl.array.to_device(cl.CommandQueue(contexts[0]), image[..., 0]) + np.uint8(by)).get()


def overwrites(a, b, queue):
    a[...] = add(a, b, queue).get()
    return a


def picky(a, queue):
    return add(a, a + a[1, 1], queue)


def wrapping(a, b):
    return a + b


SUBJECTS = {
    name: host_function(function, types="8UC1", name=name, **options)
    for name, (function, options) in {
        "sound": (add, {"against": wrapping}),
        "own_context": (shift, {"against": lambda a, by: a + np.uint8(by), "params": [Int("by", low=0, high=9)]}),
        "unreferenced": (add, {}),
        "wraps": (add, {"op": "add"}),
        "overwrites": (overwrites, {"against": wrapping}),
        "may_overwrite": (overwrites, {"against": wrapping, "in_place": True}),
        "on_cpu": (wrapping, {"against": wrapping}),
        "other_kernel": (add, {"against": wrapping, "kernel": "blur"}),
        "picky": (picky, {}),
        "widens": (lambda a: a / 2, {}),
    }.items()
}
