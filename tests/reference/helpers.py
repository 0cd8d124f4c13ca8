"""Seeded inputs, and a short way to ask the model about them."""

import math
from fractions import Fraction

import numpy as np

from clconform.harness.cases import values
from clconform.reference.accuracy.traits import IEEE
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.depths import DEPTHS
from clconform.reference.operation import Maths

F32, F64 = np.dtype(np.float32), np.dtype(np.float64)
FLOATS = [F32, F64]


def f32(*numbers):
    return np.array(numbers, F32)


def drawn(dtype, count, seed, value_range="blend"):
    return values.values(seed, np.dtype(dtype), value_range, 0, count).copy()


def pairs(dtype, count=1000):
    """Every two edge values, then `count` drawn pairs."""
    edges = values.edge_values(np.dtype(dtype))
    grids = np.meshgrid(edges, edges)
    return [np.concatenate([grid.ravel(), drawn(dtype, count, seed)]) for seed, grid in enumerate(grids)]


def finite_pairs(dtype, count=1000):
    a, b = pairs(dtype, count)
    finite = np.isfinite(a) & np.isfinite(b)
    return a[finite], b[finite]


def exact(value):
    """A Fraction, or an infinity, which Fractions can be compared with."""
    return Fraction(float(value)) if math.isfinite(value) else float(value)


def stepped(floats, steps):
    """So many floats further up, or down."""
    for _ in range(abs(steps)):
        floats = np.nextafter(floats, floats.dtype.type(math.copysign(math.inf, steps)))
    return floats


def signature_for(name, dtypes, channels=1, to=None):
    wanted = [(np.dtype(dtype), channels) for dtype in dtypes]
    return next(
        signature
        for signature in CATALOGUE[name].signatures
        if [(source.dtype, source.channels) for source in signature.sources] == wanted
        and (to is None or signature.destinations[0].dtype == to)
    )


def model(name, *sources, to=None, traits=IEEE, output=0, calls=(), **params):
    """What an operation accepts. Flat sources are taken as one channel, and give a flat answer."""
    channels = sources[0].shape[2] if sources[0].ndim == 3 else 1
    signature = signature_for(name, [source.dtype for source in sources], channels, to)
    maths = Maths(signature, traits, DEPTHS[signature.working_depth].dtype, frozenset(calls))
    return CATALOGUE[name].accepted(maths, sources, params)[output]


def accepts(accepted, *results):
    """For the answer to a single element: whether it takes each of these results."""
    return [accepted.contains(np.array([result], accepted.lo.dtype)).item() for result in results]
