"""Tells from small samples which cases a user's function cannot afford."""

import sys
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import isqrt
from time import perf_counter
from typing import Any

from clconform.harness.cases.case import Case
from clconform.harness.cases.recipe import Recipe
from clconform.reference.footprints import Rectangle

_SAMPLE_PIXELS = 2**13
_SMALL_SAMPLES = (12**2, 24**2)
_MOST_SAMPLES, _MOST_SAMPLED_LINES = 12, 2**20
_LINES_PER_CASE = 2**19  # about a tenth of a second
_LINES_PER_OWN_CASE = 2**25
_SECONDS_PER_CASE, _SECONDS_PER_TEST = 4, 20

Work = Callable[[Case], object]


def _pixels(recipe: Recipe) -> int:
    return recipe.geometry.rows * recipe.geometry.cols


def _corner(recipe: Recipe, pixels: int) -> Recipe | None:
    rows, cols = recipe.geometry[:2]
    height = min(rows, max(isqrt(pixels), pixels // cols))
    return recipe.cropped(Rectangle(0, 0, *recipe.limits.size_from(height, min(cols, pixels // height))))


def _peak_bytes(work: Work, case: Case) -> int:
    already_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before, _ = tracemalloc.get_traced_memory()
    try:
        work(case)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not already_tracing:
            tracemalloc.stop()


def bytes_needed(work: Work, recipe: Recipe) -> float:
    """For a large case, in proportion to what a corner of it takes. A small one counts as nothing."""
    sample = _corner(recipe, _SAMPLE_PIXELS) if _pixels(recipe) > 4 * _SAMPLE_PIXELS else None
    return _peak_bytes(work, sample.case()) * _pixels(recipe) / _pixels(sample) if sample else 0


def _lines_run(work: Work, case: Case) -> int:
    lines, earlier = 0, sys.gettrace()

    def count(*event: object) -> Any:
        nonlocal lines
        lines += 1
        return count

    sys.settrace(count)
    try:
        work(case)
    finally:
        sys.settrace(earlier)
    return lines


def _is_the_users(recipe: Recipe) -> bool:
    """The user's own pictures and sizes are worth a longer wait, and are named if they are left out."""
    sizes = [*recipe.limits.sizes, *(picture.pixels.shape[:2] for picture in recipe.limits.pictures)]
    return (recipe.geometry.rows, recipe.geometry.cols) in sizes


class Clock:
    """The time that a user's function has had in one test."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._largest_call = (0, 0.0)  # its pixels and seconds

    @contextmanager
    def timing(self, cases: Sequence[Case]) -> Iterator[None]:
        started = perf_counter()
        yield
        seconds = perf_counter() - started
        self.seconds += seconds
        # Of cases that run together, each is taken to have an equal share of the time.
        pixels = sum(max(image.rows * image.cols for image in case.images) for case in cases)
        self._largest_call = max(self._largest_call, (pixels // len(cases), seconds / len(cases)))

    def rules_out(self, recipe: Recipe, ran_before: bool | None) -> bool:
        """Only the clock shows that compiled code is slow, and it differs from run to run.

        So a case that the baseline ran is never refused here, and one that it left out is held to far less time.
        """
        if ran_before or _is_the_users(recipe):
            return False
        pixels, (timed_pixels, timed_seconds) = _pixels(recipe), self._largest_call
        share = 1 if ran_before is None else 1 / 20
        if pixels > 4 * _SAMPLE_PIXELS and timed_seconds * pixels > share * _SECONDS_PER_CASE * timed_pixels:
            return True
        return self.seconds > share * _SECONDS_PER_TEST * (1 if pixels > _SMALL_SAMPLES[1] else 2)


class Cost:
    """Python loops are measured in lines and not in seconds, so that the same cases run on every machine."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._sampled: set[str] = set()  # the parameters of the samples, on which the cost often depends
        self._sampled_lines = 0
        self._lines_per_pixel = 0.0
        self._bytes_per_pair = 0.0  # for a function that sets every pixel against every other
        self.clock = Clock()

    def refusal(self, recipe: Recipe, memory: int, ran_before: bool | None) -> str:
        pixels, room, own = _pixels(recipe), memory - recipe.size, _is_the_users(recipe)
        which = f"your input of {recipe.geometry.cols}x{recipe.geometry.rows}" if own else "them"
        too_slow = f"the reference is too slow for {which}"
        if pixels > _SMALL_SAMPLES[1]:
            self._sample(recipe)
            if self._lines_per_pixel * pixels > (_LINES_PER_OWN_CASE if own else _LINES_PER_CASE):
                return too_slow
            if self._bytes_per_pair * pixels**2 > room or bytes_needed(self._work, recipe) > room:
                return f"the reference would pass --memory-limit on {which}"
        return too_slow if self.clock.rules_out(recipe, ran_before) else ""

    def _sample(self, recipe: Recipe) -> None:
        params = repr(recipe.params)
        if params in self._sampled or len(self._sampled) >= _MOST_SAMPLES or self._sampled_lines > _MOST_SAMPLED_LINES:
            return
        small, large = (_corner(recipe, pixels) for pixels in _SMALL_SAMPLES)
        if self.clock.seconds > _SECONDS_PER_TEST or small is None or large is None or _pixels(small) >= _pixels(large):
            return
        self._sampled.add(params)
        cases, started = (small.case(), large.case()), perf_counter()
        self._work(cases[1])  # a first call may import modules or fill caches
        few, many = (_lines_run(self._work, case) for case in cases)
        self._sampled_lines += few + many
        self._lines_per_pixel = max(self._lines_per_pixel, (many - few) / (_pixels(large) - _pixels(small)))
        if len(self._sampled) == 1:
            less, more = (_peak_bytes(self._work, case) for case in cases)
            if more > 2 * less * _pixels(large) / _pixels(small):
                self._bytes_per_pair = more / _pixels(large) ** 2
        self.clock.seconds += perf_counter() - started
