"""What the `cl_device` fixture gives a test: a way to run one case in the supervised process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

import pytest

from clconform.harness.bindings.subject import Subject, Unsupported
from clconform.harness.cases.case import Case, describe_case
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parameters import params_from
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.assignment import Assignment
from clconform.harness.checking.checker import Checker, death_of
from clconform.harness.checking.making_checkers import describe
from clconform.harness.checking.supervisor import short_timeout
from clconform.harness.devices.child import Died
from clconform.harness.devices.process import BuildFailed
from clconform.harness.plan.tests import Test
from clconform.harness.properties.editable_case import EditableCase
from clconform.harness.references.unjudged import UnjudgedRun, run_unjudged
from clconform.reference.depths import Array
from clconform.reports.errors import CannotRun
from clconform.reports.formats import records
from clconform.reports.formats.records import Fault
from clconform.reports.gate.scope import matches_type
from clconform.reports.writers.text import printable


class CaseRunner:
    def __init__(self, record: records.Device, assign: Callable[[Test], Assignment]) -> None:
        self.record, self._assign = record, assign
        self._checkers: dict[tuple[Subject, Variant], tuple[Checker, Checker | None]] = {}
        self._hung: set[Subject] = set()

    def __repr__(self) -> str:
        return f"<device {self.record.title}>"

    def run(self, binding: Subject, case: EditableCase) -> Array | tuple[Array, ...]:
        """The destination's pixels, or a tuple if there are several. A crash or a stray access fails the test."""
        __tracebackhide__ = True
        with self._prepared(binding, case) as (ran, checker, _, timeout):
            try:
                [run] = run_unjudged(checker.runner, [ran], timeout)
            except Died as death:
                run = UnjudgedRun(ran, [], death_of(death).faults)
            if run.declined:
                raise Unsupported(run.declined)
        if run.faults:
            self._fail(binding, ran, list(run.faults), f"{describe_case(ran)}\n{run.first_fault()}")
        return run.images[0] if len(run.images) == 1 else tuple(run.images)

    def assert_conforms(self, binding: Subject, case: EditableCase) -> None:
        """Judges the case as a conformance test does."""
        __tracebackhide__ = True
        with self._prepared(binding, case) as (ran, checker, second, timeout):
            observation = checker.observe(ran, timeout)
        if kinds := observation.judgement.kinds:
            self._fail(binding, ran, kinds, describe(observation, kinds[0], "device", checker, second))

    @contextmanager
    def _prepared(self, binding: Subject, case: EditableCase) -> Iterator[tuple[Case, Checker, Checker | None, float]]:
        """Gives the case as the kernel can take it, the two checkers and the time limit."""
        __tracebackhide__ = True
        variant = _variant_for(binding, case)
        try:
            if (binding, variant) not in self._checkers:
                self._checkers[binding, variant] = self._assign(Test(binding, variant)).checkers()
            checker, second = self._checkers[binding, variant]
            checker.runner.process.turn_to(binding)
            # After a hang the limit is short, or shrinking would take hours.
            timeout = short_timeout(checker.timeout) if binding in self._hung else checker.timeout
            yield _within(checker.runner.limits, variant, case), checker, second, timeout
        except Unsupported as reason:
            _pass_over(f"{variant.id} is unsupported on {self.record.title}: {reason}")
        except (BuildFailed, Died) as error:
            raise AssertionError(printable(f"{variant.id} does not build on {self.record.title}\n{error}")) from None

    def _fail(self, binding: Subject, case: Case, kinds: Sequence[Fault], finding: str) -> NoReturn:
        __tracebackhide__ = True
        self._hung |= {binding} if Fault.TIMEOUT in kinds else set()
        raise AssertionError(printable(f"{case.variant.id} on {self.record.title}: {', '.join(kinds)}\n{finding}"))


def _pass_over(reason: str) -> NoReturn:
    from hypothesis import currently_in_test_context, event, reject

    if not currently_in_test_context():
        pytest.skip(reason)
    event(reason)
    reject()


def _variant_for(binding: Subject, case: EditableCase) -> Variant:
    if not isinstance(binding, Subject) or not isinstance(case, EditableCase):
        raise CannotRun(
            f"give a binding, and then a case from cases() or case_of(), not {binding!r:.80} and {case!r:.80}"
        )
    drawn = case.variant
    if drawn.operation is not binding.operation:
        raise CannotRun(f"the case is of {drawn.operation.name}, and the binding of {binding.operation.name}")
    if binding.types is not None and not matches_type(drawn.signature.label, binding.types):
        raise CannotRun(f"the binding does not take {drawn.signature.label}: draw from cases(binding)")
    plain = Variant(drawn.operation, drawn.signature, "", drawn.fixed)
    paths = binding.paths_of(plain)
    return binding.on_path(plain, drawn.path if drawn.path in paths else paths[0])


def _within(limits: Limits, variant: Variant, case: EditableCase) -> Case:
    """The same pixels, laid out as the kernel can take them."""
    recipe, aliases = case.recipe, limits.aliases(variant)
    geometry, size = recipe.geometry, recipe.geometry[:2]
    if limits.size_from(*size) != size:
        raise CannotRun("the binding does not take {} x {} pixels: draw from cases(binding)".format(*size))
    alias = geometry.alias if geometry.alias in aliases else aliases[0] if limits.in_place == "only" else None
    margins = (*geometry.margins, *[Margins()] * len(variant.operands))[: len(variant.operands)]
    params = params_from(variant, limits, size, lambda param, _: recipe.params[param.name])
    geometry = geometry._replace(alias=alias, margins=margins)
    return replace(recipe, variant=variant, limits=limits, geometry=geometry, params=params).case()
