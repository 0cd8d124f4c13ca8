"""One kernel, with all that is known about it before it runs."""

from dataclasses import dataclass
from functools import cached_property

from clconform.harness.cases.variant import Variant
from clconform.harness.signatures.binding import Checked
from clconform.harness.signatures.declarations import Declared
from clconform.harness.signatures.meanings import Grid, Meaning, parse_grid, stated_meanings
from clconform.harness.sources.code import Code
from clconform.reference.pixels import Signature
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import KernelMapping


@dataclass(frozen=True)
class Reading:
    checked: Checked
    blank: KernelMapping  # it lacks the arguments and the grid
    declared: list[Declared]
    given: Signature | None  # from --type
    variant: Variant | None = None  # what the kernel must compute, if the catalogue or another kernel says
    is_reference: bool = False
    reference: tuple[Code, Grid] | None = None  # of a reference kernel that takes the same arguments

    @cached_property
    def code(self) -> Code:
        return Code(self.checked.source, str(self.blank.entry))

    @cached_property
    def grid(self) -> Grid:
        return parse_grid(self.checked.spec.grid)

    @cached_property
    def stated(self) -> dict[str, Meaning]:
        """For each argument, what the user said of it."""
        given = stated_meanings(self.checked.spec.args, self.blank.entry)
        return {each.name: given.get(each.name, Meaning()) for each in self.declared}


def ask(questions: list[str]) -> None:
    """Stops at what only the user can know, so that no guess at it becomes a finding."""
    if questions:
        raise CannotRun("\n".join(dict.fromkeys(questions)))
