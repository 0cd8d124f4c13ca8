"""Reads the files of a check, and refuses options that are wrong whatever the kernel is."""

from collections.abc import Sequence

from clconform.harness.cases.picture_files import load_picture
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.signatures.binding import Checked, reference_file
from clconform.harness.signatures.meanings import parse_grid, parse_meaning, stated_meanings
from clconform.harness.signatures.operations import values_of
from clconform.harness.signatures.programs import read_kernel_file
from clconform.reports.errors import CannotRun
from clconform.reports.formats.saved_case import KernelFile
from clconform.reports.formats.storage import require_utf8


def read_checked(spec: KernelFile) -> Checked:
    other = reference_file(spec)
    return Checked(spec, read_kernel_file(spec), read_kernel_file(other) if other else "")


def require_valid(spec: KernelFile, ops: Sequence[str]) -> None:
    require_utf8(spec.against, spec.values, spec.grid, *spec.args, *spec.args.values(), *spec.images)
    if ops and spec.against is not None:
        raise CannotRun("give --op or --against, not both: each says what is right")
    if Tolerance.stated(spec.atol, spec.rtol, spec.ulps) and ops:
        raise CannotRun("a tolerance is for a reference of your own: with --op, the bounds are derived")
    if spec.values not in (None, "any"):
        if spec.values.count("..") != 1 or ":" in spec.values:
            raise CannotRun(f"--values must be LOW..HIGH or `any`, not {spec.values!r}")
        values_of(parse_meaning(spec.values))
    stated_meanings(spec.args, None)
    parse_grid(spec.grid)
    for path in spec.images:
        load_picture(path)
