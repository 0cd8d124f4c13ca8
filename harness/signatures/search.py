"""Chooses among the guesses at a kernel's mapping by trying them, and asks where none is surely right."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from clconform.harness.bindings.session import DeviceSession
from clconform.harness.bindings.subject import Unsupported
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.signatures import names
from clconform.harness.signatures.binding import bind
from clconform.harness.signatures.display import mapping_lines
from clconform.harness.signatures.guesses import Guesses, guess
from clconform.harness.signatures.launch_guesses import scaled_grids
from clconform.harness.signatures.mapping_check import MappingCheck
from clconform.harness.signatures.meanings import IMAGE_ROLES, SAME_STEP, Grid, Meaning, parse_grid, parse_meaning
from clconform.harness.signatures.memory_guesses import may_be_planar, own_roles
from clconform.harness.signatures.problems import Problem, Symptom
from clconform.harness.signatures.reading import Reading, ask
from clconform.harness.signatures.shared_step import ways_to_share
from clconform.harness.signatures.value_guesses import assumed_values
from clconform.harness.signatures.wider_ranges import wider_ranges
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import KernelMapping

_HARMLESS = (Symptom.MOVED, Symptom.SCATTERED, Symptom.SPREAD)
_FROM_A_WRONG_GRID = {Symptom.PAST, Symptom.UNWRITTEN, Symptom.DIED}
_MOST_CRASHES = 2  # each costs a new process
_OTHER_SIZE = "If it is larger, say so, as in --arg {0}=margin=1, --arg '{0}=[2*cols,2*rows]' or --arg {0}=32FC4."
_ADVICE = {
    Symptom.DIED: "An argument may need another range, size or type.",
    Symptom.BEFORE: _OTHER_SIZE,
    Symptom.PAST: _OTHER_SIZE,
    Symptom.TABLE: "The table may need to be longer.",
    Symptom.FLOATS: "Give each float a range, with --arg NAME=LOW..HIGH.",
    Symptom.UNWRITTEN: "If it is meant to, say --arg {0}=in-out, or give a size such as --arg '{0}=[cols//2,rows//2]'.",
    Symptom.CHANGED: "If it is meant to, say --arg {0}=in-out or --arg {0}=scratch.",
    Symptom.USES_OLD: "If it is meant to, say --arg {0}=in-out, or --arg {0}=in-out:0 if the host clears it first.",
    Symptom.IGNORES_MASK: "If it is meant to, say --arg {0}=source.",
    Symptom.PADDED: "If it is no step, give it a value or a range. For rows with no padding, say --arg {0}=cols.",
    Symptom.UNREAD: "If it is a table, give its length, as in --arg '{0}=table[9]'.",
}


class Attempt(NamedTuple):
    mapping: KernelMapping
    problems: list[Problem]
    effect: tuple[int, float] = (0, 0)
    departs: bool = False  # from the likeliest pixel types

    @property
    def rank(self) -> tuple[object, ...]:
        """The least is the best."""
        far = sum(not each.slight for each in self.problems) + 9 * (Problem(Symptom.DIED) in self.problems)
        return far, len(self.problems), self.departs, -self.effect[0], -self.effect[1]


def _meanings(mapping: KernelMapping) -> dict[str, Meaning]:
    return {each.name: parse_meaning(each.meaning) for each in mapping.arguments or ()}


def _fitted(mapping: KernelMapping, fit: str) -> KernelMapping:
    return structs.replace(mapping, grid=str(parse_grid(mapping.grid)._replace(fit=fit)))


def _trial_fit(mapping: KernelMapping) -> str:
    return "rounded" if mapping.local_size else "exact"


def _changed(mapping: KernelMapping, meanings: dict[str, Meaning]) -> KernelMapping:
    arguments = [structs.replace(x, meaning=str(meanings.get(x.name, x.meaning))) for x in mapping.arguments or ()]
    return structs.replace(mapping, arguments=arguments)


class MappingSearch:
    """`safe_session` gives a CPU or a simulator, where a wrong guess harms nothing. It raises Unsupported for none."""

    def __init__(self, reading: Reading, safe_session: Callable[[], DeviceSession], timeout: float) -> None:
        self._reading, self._session, self._timeout = reading, safe_session, timeout
        self._crashes = 0

    def mapping(self) -> KernelMapping:
        reading, guesses = self._reading, guess(self._reading)
        try:
            if not reading.variant and "" in own_roles(reading, None).values():
                guesses = guess(reading, self._written(guesses))
            best = self._with_padding(self._best(guesses), guesses)
            doubts = [each for each in best.problems if not self._is_the_kernels(each, best, guesses)]
            if doubts and reading.reference:  # that has settled the mapping, so the problems are this kernel's own
                best, doubts = self._on_the_references_grid(best), []
            self._rule_out_other_grids(best, guesses)
            if doubts:
                ask(self._questions(best.mapping, doubts))
            if reading.blank.op:
                assumed_values(reading, best.mapping.arguments or ())
            return _fitted(self._widened(best, guesses), self._fit(best))
        except (Unsupported, BuildFailed) as reason:
            mapping = guesses.mapping()
            if not (self._is_all_stated(mapping) and reading.grid.fit):
                heading = f"it could not be tried on a CPU device, so its mapping must be stated: {reason}"
                ask([heading, *mapping_lines(mapping), self._confirmation(_fitted(mapping, "exact"), [""])])
            return _fitted(mapping, reading.grid.fit)

    def _trial(self, mapping: KernelMapping, fit: str = "") -> MappingCheck:
        reading, fit = self._reading, fit or _trial_fit(mapping)
        operation = reading.variant.operation if reading.variant and reading.is_reference else None
        binding = bind(reading.checked, _fitted(mapping, fit), operation)
        return MappingCheck(binding, binding.variants()[0], self._session(), self._timeout)

    def _written(self, guesses: Guesses) -> set[str]:
        try:
            return self._trial(guesses.mapping()).written
        except Died:
            return set()

    def _best(self, guesses: Guesses) -> Attempt:
        attempts: list[Attempt] = []
        for launch in range(len(guesses.launches)):
            if guesses.launches[launch] not in guesses.launches[:launch]:
                attempts += self._attempts(guesses, launch)
            best = min(attempts, key=lambda each: each.rank)
            if not (best.problems or best.departs or best.effect[0]):
                break
        return best

    def _attempts(self, guesses: Guesses, launch: int) -> Iterator[Attempt]:
        """Each problem moves the image that shows it on to its next guess."""
        picks, likeliest = dict.fromkeys(guesses.images, 0), _meanings(guesses.mapping(launch))
        while self._crashes < _MOST_CRASHES:
            attempt = self._attempt(guesses.mapping(launch, picks), guesses)
            meanings = _meanings(attempt.mapping)
            kept = [meanings[name].type == likeliest[name].type for name in picks]
            # Only a flawless run is reason to depart from the declared types, and one image at least has --type.
            if all(kept) or (not attempt.problems and (any(kept) or not self._reading.given)):
                yield attempt._replace(departs=not all(kept))
            # A misread destination spoils the experiments on sources, so it is put right first.
            problems = sorted(attempt.problems, key=lambda each: (each.slight, each.symptom is Symptom.SPREAD))
            blamed = [each.image for each in problems]
            if not (open := [name for name in blamed if name in picks and picks[name] + 1 < len(guesses.images[name])]):
                return
            picks[open[0]] += 1

    def _attempt(self, mapping: KernelMapping, guesses: Guesses) -> Attempt:
        try:
            trial = self._trial(mapping)
            problems = trial.problems()
            if all(each.slight for each in problems):
                problems += [*self._layout_problems(trial, _meanings(mapping)), *trial.strays_at_ends(guesses.floats)]
            return Attempt(mapping, problems, trial.effect)
        except Died as death:
            self._crashes += _MOST_CRASHES if death.status == "timeout" else 1
            return Attempt(mapping, [Problem(Symptom.DIED)])

    def _layout_problems(self, trial: MappingCheck, meanings: dict[str, Meaning]) -> Iterator[Problem]:
        """A buffer can be misread in ways that lead to no stray access. Each way has an experiment."""
        reading, asked = self._reading, {name for each in meanings.values() for name in each.names}
        inputs = [name for name, each in meanings.items() if each.role in ("source", "mask")]
        for pointer in reading.declared:
            name, stated = pointer.name, reading.stated[pointer.name]
            if pointer.kind != "pointer" or meanings[name].role not in IMAGE_ROLES.keys() - {"scratch"}:
                continue
            is_the_input = inputs == [name] and names.like_an_input(name) and trial.pixel(name) == pointer.pixel
            if name in inputs and not (is_the_input or reading.variant or stated.role or stated.size):
                yield from trial.unread(name)
            if not pointer.points_to_bytes and any(each.startswith(f"{name}.offset") for each in asked):
                yield from trial.moved(name)
            if name not in inputs or may_be_planar(pointer, trial.pixel(name)):
                yield from trial.scattered(name)

    def _with_padding(self, best: Attempt, guesses: Guesses) -> Attempt:
        """Finds the images that a step serves. If none will do, that is a problem with the likeliest."""
        if not guesses.step or not all(each.slight for each in best.problems):
            return best
        ways = [_changed(best.mapping, x) for x in ways_to_share(self._reading, _meanings(best.mapping), guesses.step)]
        for mapping in ways:
            with suppress(Died):
                if self._trial(mapping).takes_padding():
                    return best._replace(mapping=mapping)
        return Attempt(ways[0], [*best.problems, Problem(Symptom.PADDED, guesses.step, slight=True)]) if ways else best

    def _on_the_references_grid(self, best: Attempt) -> Attempt:
        reading = self._reading
        assert reading.reference
        code, grid = reading.reference
        if reading.grid.extents or code.uses_dimension(1) != reading.code.uses_dimension(1):
            return best
        return best._replace(mapping=structs.replace(best.mapping, grid=str(Grid(grid.extents))))

    def _rule_out_other_grids(self, best: Attempt, guesses: Guesses) -> None:
        """Asks if a larger or smaller grid puts an end to the problems."""
        if self._reading.grid.extents or _FROM_A_WRONG_GRID.isdisjoint(each.symptom for each in best.problems):
            return
        if not self._trial(best.mapping).writes_a_picture:  # a total looks whole even from half of the grid
            return
        for scaled in dict.fromkeys(scaled_grids(parse_grid(best.mapping.grid))):
            if self._crashes >= _MOST_CRASHES:
                return
            other = self._attempt(structs.replace(best.mapping, grid=str(scaled)), guesses)
            if not other.problems and other.effect[0] >= best.effect[0]:
                raise CannotRun(
                    f"it goes wrong with --grid {shlex.quote(best.mapping.grid)}, but not with --grid "
                    f"{shlex.quote(str(scaled))}. Add the one that its host uses."
                )

    def _widened(self, best: Attempt, guesses: Guesses) -> KernelMapping:
        """A kernel that strays or gives NaN only with a wider range is taken not to be meant for that."""
        mapping = best.mapping
        if not all(each.slight for each in best.problems):
            return mapping
        for meanings in filter(None, wider_ranges(self._reading, _meanings(mapping), guesses.floats)):
            wider = _changed(mapping, meanings)
            with suppress(Died):
                troubles = self._trial(wider).troubles(meanings)
                mapping = wider if not troubles or troubles <= self._trial(mapping).troubles(meanings) else mapping
        return mapping

    def _is_all_stated(self, mapping: KernelMapping) -> bool:
        stated = self._reading.stated
        roles = all(stated[each.name].role for each in mapping.arguments or () if each.kind == "pointer")
        return roles and bool(self._reading.grid.extents)

    def _is_the_kernels(self, problem: Problem, attempt: Attempt, guesses: Guesses) -> bool:
        """Whether no guess of ours can be to blame for a problem, so that the tests may report it."""
        reading, mapping, (symptom, image, slight) = self._reading, attempt.mapping, problem
        if symptom in _HARMLESS:
            return True
        is_stray = symptom in (Symptom.BEFORE, Symptom.PAST, Symptom.TABLE, Symptom.FLOATS, Symptom.DIED)
        if symptom in (Symptom.UNREAD, Symptom.PADDED) or (is_stray and guesses.floats):
            return False
        if not image:
            return self._is_all_stated(mapping)
        if reading.stated[image].role or reading.variant:
            return slight or bool(reading.grid.extents)
        # A reference returns every pixel of an image of this size. And no pointer has a margin before its start.
        has_offset = any(f"{image}.offset" in each.meaning for each in mapping.arguments or ())
        if reading.checked.spec.against:
            return slight and symptom in (Symptom.BEFORE, Symptom.PAST, Symptom.UNWRITTEN)
        return slight and is_stray and Problem(Symptom.BEFORE, image, True) in attempt.problems and not has_offset

    def _questions(self, mapping: KernelMapping, doubts: list[Problem]) -> list[str]:
        shown = " and ".join(each.symptom.value.format(each.image) for each in doubts[:2])
        advice = [_ADVICE[each.symptom].format(each.image) for each in doubts[:2]]
        images = [each.image if each.image in self._reading.stated else "" for each in doubts]
        confirmation = self._confirmation(mapping, images, with_grid=not all(each.slight for each in doubts))
        heading = f"on a plain image it {shown}. That is a fault only if this mapping is right:"
        advice += ["It may also need another --type or --grid."] * (not all(each.slight for each in doubts))
        return [heading, *mapping_lines(mapping), *advice, confirmation]

    def _confirmation(self, mapping: KernelMapping, images: list[str], with_grid: bool = True) -> str:
        """An empty name stands for every pointer."""
        words: list[str] = []
        stated = self._reading.stated
        for each in mapping.arguments or ():
            meaning, told = parse_meaning(each.meaning), stated[each.name]
            is_doubted = each.name in images or ("" in images and each.kind == "pointer")
            if (
                SAME_STEP in meaning.flags
                or (is_doubted and not told.role)
                or (each.kind == "value" and meaning.range and not told.range)
            ):
                words += "--arg", f"{each.name}={each.meaning}"
        words += ["--grid", mapping.grid] if with_grid else []
        return f"If the mapping is right, confirm it with: {shlex.join(words)}"

    def _fit(self, best: Attempt) -> str:
        """Whether the grid may be rounded up to whole work-groups."""
        reading = self._reading
        asked = {name.rpartition(".")[2] for each in _meanings(best.mapping).values() for name in each.names}
        if reading.grid.fit and not reading.is_reference:
            return reading.grid.fit
        # A reference runs on an exact grid if it can. Before it has a variant, it is read for the other kernel's sake.
        if not asked & {"cols", "rows"} or (reading.is_reference and reading.variant and not best.mapping.local_size):
            return "exact"
        if Problem(Symptom.DIED) in best.problems:
            return _trial_fit(best.mapping)
        if reading.reference and reading.reference[1] == parse_grid(best.mapping.grid)._replace(fit="rounded"):
            return "rounded"
        try:
            if self._trial(best.mapping, "rounded").checks_bounds():
                return "rounded"
        except Died:
            pass
        if reading.is_reference:
            return "exact"
        raise CannotRun(
            "work items beyond the image's edge change its result. If its host launches just as many as it needs, "
            "add --grid exact. If the host rounds up to whole work-groups, this is a fault: add --grid rounded."
        )
