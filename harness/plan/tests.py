"""Decides which tests run, how deeply, and which share a program. It needs no device and makes no case."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from clconform.harness.bindings.subject import Member, Subject
from clconform.harness.cases.coverage import Coverage
from clconform.harness.cases.sweeps import takes_colours
from clconform.harness.cases.variant import Variant
from clconform.harness.plan.pairs import covering_pairs
from clconform.harness.plan.selection import find_allowances, selects
from clconform.harness.plan.settings import Settings
from clconform.harness.plan.target import Target
from clconform.harness.probes.planning import ProbeTest, plan_probes
from clconform.reference.footprints import Running
from clconform.reports.errors import CannotRun
from clconform.reports.gate.scope import matches_op

BATCH_SIZE = 96
NOTHING_SELECTED = "nothing is selected: the target has no test for these operations and types"


@dataclass(eq=False)
class Test:
    __test__ = False  # not a class for pytest to collect

    subject: Subject
    variant: Variant
    coverage: Coverage = Coverage.DRAWN_ONLY
    examples: int = 0
    alone: bool = False  # its binding can batch, but this is built as an application would build it
    batch: Sequence[Member] = field(default=(), repr=False)  # those that it shares a program with, itself included
    id: str = field(init=False)
    unit: str = field(init=False)  # tests with the same unit go to the same worker and shard

    def __post_init__(self) -> None:
        self.id = "-".join(filter(None, (self.variant.id, self.subject.name, "alone" if self.alone else "")))
        self.unit = self.id

    @property
    def family(self) -> str:
        return self.variant.operation.family


AnyTest = Test | ProbeTest
Matrix = list[tuple[Variant, list[Test]]]  # the tests of each variant of one operation


def plan_with_probes(target: Target, settings: Settings) -> list[AnyTest]:
    probed = target.has_probes and not settings.drawn_only
    probes = plan_probes(settings.ops, settings.types, settings.samples(target.library)) if probed else []
    return [*plan(target, settings), *probes]


def plan(target: Target, settings: Settings) -> list[Test]:
    for subject in target.subjects:
        find_allowances(subject.allow)
        if not re.fullmatch(r"[a-z0-9_]+", subject.operation.name) or not re.fullmatch(r"[\w.-]*", subject.name):
            raise CannotRun(f"use a-z, 0-9 and _ in names, not {subject.operation.name!r} or {subject.name!r}")
    tests = _library_tests(target, settings) if target.library else list(_all_tests(target, settings))
    tests = [test for test in tests if selects(settings, test.variant)]
    if settings.drawn_only:
        tests = [Test(t.subject, t.variant, Coverage.DRAWN_ONLY, t.examples) for t in tests if not t.alone]
    if odd := next((test.id for test in tests if not re.fullmatch(r"[\w.+-]+", test.id)), None):
        raise CannotRun(f"{odd!r} cannot be a test's id: use letters, digits and _.+- in paths and choices")
    require_unique([test.id for test in tests])
    _form_batches(tests)
    return tests


def in_shard(tests: list[AnyTest], shard: tuple[int, int] | None) -> list[AnyTest]:
    """Shards take whole batches, in turn."""
    index, count = shard or (1, 1)
    turns = {unit: turn for turn, unit in enumerate(dict.fromkeys(test.unit for test in tests))}
    return [test for test in tests if turns[test.unit] % count == index - 1]


def require_unique(ids: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(name.lower() for name in ids).items() if count > 1]:
        raise CannotRun(f"two bindings would both be called {repeated[0]}: give each a `name`")


def _scatter(name: str) -> int:
    return zlib.crc32(name.encode())


def _all_tests(target: Target, settings: Settings) -> Iterator[Test]:
    coverage = Coverage.DEEP | (Coverage.DENSE | Coverage.EXTREME if settings.profile == "qualify" else Coverage(0))
    for subject in target.subjects:
        for variant in subject.variants(settings.types):
            for path in subject.paths_of(variant):
                yield Test(subject, subject.on_path(variant, path), coverage, settings.drawn_cases(False))


def _matrix(subject: Subject, variants: list[Variant], examples: int) -> Matrix:
    """Each type gets the plain path and one other, in rotation. Mixed depths are so many that they get one."""
    if variants and variants[0].fixed:  # with compile-time choices too, the product would be far too many
        every = [replace(variant, path=path) for variant in variants for path in subject.paths_of(variant)]
        chosen = [subject.on_path(variant, variant.path) for variant in covering_pairs(every)]
        return [(variant, [Test(subject, variant, Coverage.USUAL, examples)]) for variant in chosen]
    matrix, start = [], _scatter(subject.operation.name)
    for index, variant in enumerate(variants):
        plain, *others = subject.paths_of(variant)
        rotation = [plain, *others] if variant.signature.mixed else others
        paths = [] if variant.signature.mixed else [plain]
        if rotation:
            paths.append(rotation[(index + index // 4 + start) % len(rotation)])
        tests = [Test(subject, subject.on_path(variant, path), Coverage.USUAL, examples) for path in paths]
        matrix.append((variant, tests))
    return matrix


def _optional_tests(subject: Subject, variants: list[Variant], examples: int) -> list[Test]:
    """Each optional type gets one path: the plain one for one channel, and else the others in rotation."""
    tests, start = [], _scatter(subject.operation.name)
    for index, variant in enumerate(variants):
        plain, *others = subject.paths_of(variant)
        path = others[(index + start) % len(others)] if others and variant.src.channels > 1 else plain
        tests.append(Test(subject, subject.on_path(variant, path), Coverage.USUAL, examples))
    return tests


def _features(variant: Variant) -> set[object]:
    images = variant.signature.sources + variant.signature.destinations
    return {variant.src.channels, *enumerate(image.depth for image in images), *variant.fixed, variant.path}


def _sample(name: str, matrix: Matrix) -> Iterator[Test]:
    """Few variants that between them give each image every depth, and have every channel count and choice."""
    start = _scatter(name) % len(matrix)
    order = matrix[start:] + matrix[:start]
    features = [_features(variant) for variant, _ in order]
    uncovered, turn = set().union(*features), start
    while uncovered:
        gains = [len(each & uncovered) for each in features]
        best = gains.index(max(gains))
        uncovered -= features[best]
        turn += 1
        _, tests = order[best]
        yield tests[turn % len(tests)]


def _worth_of_large_cases(test: Test) -> tuple[int, ...]:
    """More images mean more addressing to get wrong. But a running total never repeats, so its model works through
    every pixel, and is quickest on small integers."""
    variant = test.variant
    is_running = isinstance(variant.operation.footprint, Running)
    quickness = (not variant.dst.is_float, -variant.dst.size) if is_running else (False, 0)
    signature, scratch = variant.signature, len(variant.scratch)
    # Counting is far quicker than listing the operands of each of ten thousand variants.
    images = len(signature.sources) + len(signature.destinations) + variant.operation.untyped_operands + scratch
    return images, *quickness, _scatter(test.id)


def _representatives(tests: list[Test], per_family: bool) -> list[Test]:
    """One test for each way of addressing pixels. Large images are spent on these alone."""

    def best_of(candidates: list[Test], by_family: bool) -> list[Test]:
        groups: dict[object, list[Test]] = {}
        for test in candidates:
            family, source = test.variant.operation.family, test.subject.batch_key
            groups.setdefault((source, test.variant.path, (by_family or not source) and family), []).append(test)
        return [max(group, key=_worth_of_large_cases) for group in groups.values()]

    each_family = best_of(tests, by_family=True)
    return each_family if per_family else best_of(each_family, by_family=False)


def _bearing_on_selection(subjects: Sequence[Subject], settings: Settings) -> list[Subject]:
    """The selected subjects, and those that compete with them for being a representative."""

    def group(subject: Subject) -> object:
        return (settings.profile == "quick" and subject.batch_key) or subject.operation.family

    wanted = {group(each) for each in subjects if not settings.ops or matches_op(each.operation.name, settings.ops)}
    return [each for each in subjects if group(each) in wanted]


def _library_tests(target: Target, settings: Settings) -> list[Test]:
    examples, qualify = settings.drawn_cases(True), settings.profile == "qualify"
    matrices, optional = [], []
    for subject in _bearing_on_selection(target.subjects, settings):
        variants = subject.variants()
        usual = [each for each in variants if not each.signature.optional]
        matrices.append((subject.operation.name, _matrix(subject, usual, examples)))
        # Optional types are planned apart, so that adding one changes no other test.
        optional += _optional_tests(subject, [each for each in variants if each.signature.optional], examples)
    everything = [test for _, matrix in matrices for _, tests in matrix for test in tests]
    deep = set(_representatives(everything, per_family=settings.profile != "quick"))
    tests = [t for each in matrices if each[1] for t in _sample(*each)] if settings.samples(True) else list(everything)
    tests += [test for test in optional if test.variant.src.channels == 1 or not settings.samples(True)]
    everything, chosen = everything + optional, set(tests)
    for test in everything:
        if not (qualify or test in deep):
            continue
        coverage = Coverage.DEEP if test in deep else Coverage.USUAL
        if qualify:
            coverage |= _qualifying(test, test in deep)
        if test.subject.batch_key:
            tests.append(Test(test.subject, test.variant, coverage, examples, alone=True))
        else:
            test.coverage = coverage
            tests += [] if test in chosen else [test]
    return tests


def _qualifying(test: Test, deep: bool) -> Coverage:
    variant = test.variant
    coverage = Coverage.EXTREME if deep else Coverage(0)
    if not variant.signature.mixed:
        coverage |= Coverage.THOROUGH
        if not variant.path and (variant.src.channels == 1 or takes_colours(variant)):
            coverage |= Coverage.DENSE
    return coverage


def _form_batches(tests: list[Test]) -> None:
    groups: dict[object, list[Test]] = {}
    for test in tests:
        if (batcher := test.subject.batch_key) and not test.alone:
            key = batcher, test.variant.operation.family, test.subject.batch_part(test.variant)
            groups.setdefault(key, []).append(test)
    for group in groups.values():
        count = -(-len(group) // BATCH_SIZE)
        for index in range(count):
            batch = group[index * len(group) // count : (index + 1) * len(group) // count]
            members = [(test.subject, test.variant) for test in batch]
            for test in batch:
                test.batch, test.unit = members, batch[0].id
