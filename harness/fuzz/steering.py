"""Steers the search toward the pixels whose error comes nearest to what is allowed."""

import numpy as np

from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.checker import Observation
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array

_ROWS, _COLS = 8, 67
_PIXELS_KEPT = 12
_STEPS = 24  # then it starts afresh, with other parameters, so that one peak does not hold it for good


def can_steer(variant: Variant) -> bool:
    """A pixel's error must come from the same pixel of the sources alone."""
    return variant.operation.pointwise and bool(variant.sources) and len({x.size for x, _ in variant.operands}) == 1


def nearness(observation: Observation) -> Array:
    """For each pixel, its error as a share of the error that is allowed there."""
    case, expectation, _, output = observation
    assert output
    found = np.zeros((case.dst.rows, case.dst.cols))
    for rows, answers in expectation:
        for image, accepted in zip(case.destinations, answers.accepted, strict=True):
            if not accepted.is_exact:
                with np.errstate(all="ignore"):
                    error = image.pixels(output.buffers)[rows].astype(float) - accepted.best
                    share = error / (np.where(error > 0, accepted.hi, accepted.lo).astype(float) - accepted.best)
                    # A passing element beyond its bound is right by another rule, such as flushing to zero.
                    found[rows] = np.maximum(found[rows], np.where(share <= 1, share, 0).max(axis=-1))
    return found


class Steering:
    """Each case holds the nearest pixels of the one before, and neighbours of those at every distance."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._steps = 0
        self._last: Recipe | None = None
        self._nearest: list[Array] = []  # for each source

    def next_recipe(self, factory: CaseFactory) -> Recipe:
        geometry = factory.geometry(_ROWS, _COLS)
        if self._last is None or self._steps % _STEPS == 0:
            return factory.recipe(geometry, mask=255, ranges=factory.pick(factory.draws.ranges))
        sources = [self._neighbours(each, geometry.rows * geometry.cols).ravel() for each in self._nearest]
        return factory.recipe(geometry, self._last.params, sources, mask=255)

    def learn(self, recipe: Recipe, observation: Observation) -> None:
        if observation.judgement.faults or observation.output is None or observation.output.declined:
            self._last = None
            return
        shares = nearness(observation).ravel()
        shuffled = self._random.permutation(len(shares))  # so that it moves on where errors are equal
        nearest = shuffled[np.argsort(-shares[shuffled], kind="stable")[:_PIXELS_KEPT]]
        sources = (image.pixels(observation.case.buffers) for image in observation.case.sources)
        self._nearest = [pixels.reshape(len(shares), -1)[nearest] for pixels in sources]
        self._last, self._steps = recipe, self._steps + 1

    def _neighbours(self, pixels: Array, count: int) -> Array:
        patterns = bits(np.resize(pixels, (count, pixels.shape[1])))
        noise = np.frombuffer(self._random.bytes(patterns.nbytes), f"i{patterns.itemsize}").reshape(patterns.shape)
        steps = noise >> self._random.integers(0, 8 * patterns.itemsize, patterns.shape, noise.dtype)
        steps[: len(pixels)] = 0
        moved: Array = patterns + steps.view(patterns.dtype)
        return moved.view(pixels.dtype)
