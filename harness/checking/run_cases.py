"""Runs a group of cases on a subject, and on CPU OpenCV beside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clconform.harness.cases.recipe import Recipe
from clconform.harness.checking.checker import Prepared
from clconform.harness.checking.score import GroupScore, Numbered
from clconform.harness.checking.supervisor import Job, Supervisor
from clconform.harness.oracles.expectation import Oracle
from clconform.reports.gate.entries import Tally

_BUNDLE_BYTES = 2**21
_BUNDLE_CASES = 64


@dataclass(frozen=True)
class Room:
    """The memory that cases may take, in bytes."""

    worker: int
    allocation: int  # the largest buffer that the device allows

    @property
    def case(self) -> int:
        # A case exists up to three and a half times: here, in shared memory, and on the device or in OpenCV.
        return self.worker * 27 // 100


def run_cases(
    recipes: Iterable[Recipe], subject: Supervisor, second: Supervisor | None, room: Room, before: Tally | None = None
) -> GroupScore:
    """The scores are kept in the two supervisors. Returns the subject's score on this group alone.

    `before` is what the baseline holds of this group.
    """
    group, others = GroupScore(), GroupScore()
    subject.renew_budget()
    postponed: list[Numbered] = []

    def run_bundle(bundle: list[Numbered], may_postpone: bool) -> None:
        jobs = list(zip(bundle, subject.checker.prepare([each.recipe.case() for each in bundle]), strict=True))
        later = subject.run(jobs, may_postpone)
        postponed.extend(later)
        if second and not second.gave_up:
            jobs = [(case._replace(group=others), each) for case, each in jobs if not any(case is x for x in later)]
            if second.checker.oracle != subject.checker.oracle:
                jobs = _with_more_latitude(jobs, second.checker.oracle)
            second.run(jobs, may_postpone=False)

    for bundle in _bundles(_runnable(recipes, group, subject, room, before)):
        run_bundle(bundle, may_postpone=True)
    for case in subject.likeliest_to_survive_first(postponed):
        if subject.gave_up:
            subject.leave_out(case)
        else:
            run_bundle([case], may_postpone=False)
    return group


def _with_more_latitude(jobs: list[Job], oracle: Oracle) -> list[Job]:
    """CPU OpenCV may use another formula than the subject. The model is asked about those only if it has to be."""
    widened = []
    for (case, prepared), wider in zip(jobs, oracle.expect([prepared.case for _, prepared in jobs]), strict=True):
        wider.narrower = prepared.expectation
        widened.append((case, Prepared(prepared.case, wider)))
    return widened


def _runnable(
    recipes: Iterable[Recipe], group: GroupScore, subject: Supervisor, room: Room, before: Tally | None
) -> Iterator[Numbered]:
    for recipe in recipes:
        case = Numbered(group, group.count, recipe)
        group.count, group.digest = group.count + 1, recipe.digest(group.digest)
        ran_before = None if before is None else not before.not_run >> case.number & 1
        if subject.gave_up:
            subject.leave_out(case)
        elif reason := too_large(recipe, room) or subject.checker.refusal(recipe, room.worker // 2, ran_before):
            subject.score.leave_out(case, reason)
        else:
            yield case


def too_large(recipe: Recipe, room: Room) -> str:
    if largest := recipe.limits.largest_image:
        objects = [image.parent for image in recipe.images if image.storage == "image"]
        if any(image.rows > largest[0] or image.cols > largest[1] for image in objects):
            return "the device's image objects have at most {} rows and {} columns".format(*largest)
    longest = recipe.limits.longest_side
    if recipe.size > longest and any(max(image.rows, image.cols) > longest for image in recipe.images):
        return f"the kernel's arguments hold sizes up to {longest:,}"
    if recipe.size > room.case:
        return "they are too large for --memory-limit"
    return "the device cannot allocate them" if max(recipe.buffer_sizes) > room.allocation else ""


def _bundles(cases: Iterable[Numbered]) -> Iterator[list[Numbered]]:
    """Small cases travel together, and a large one goes alone."""
    bundle: list[Numbered] = []
    size = 0
    for case in cases:
        if bundle and (size + case.recipe.size > _BUNDLE_BYTES or len(bundle) == _BUNDLE_CASES):
            yield bundle
            bundle, size = [], 0
        bundle.append(case)
        size += case.recipe.size
    if bundle:
        yield bundle
