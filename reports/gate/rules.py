"""The gate: pure functions from results and what was expected of them to what changed."""

from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import reduce
from operator import or_

from clconform.reports.formats.records import FAILING, Fault, GateChange, Report, Result, Run
from clconform.reports.gate.entries import Entry, Tally, kind_word
from clconform.reports.gate.scope import matches_op, matches_type
from clconform.reports.gate.search import usual_part

BREADTHS = ("quick", "quick, every type", "standard", "qualify")


class Change(StrEnum):
    NEW_FAILURE = "new failure"
    FLAKY = "flaky"
    CHANGED_KIND = "changed kind"
    GOT_WORSE = "got worse"
    NOT_COMPARED = "not compared"
    MISSING = "missing"
    UNEXPECTED_PASS = "unexpected pass"


# These say that the baseline is out of date, and not that anything broke.
NEEDS_RENEWAL = (Change.NOT_COMPARED, Change.MISSING, Change.UNEXPECTED_PASS)


@dataclass
class Section:
    """What is expected of one target on one device."""

    device: str
    target: str
    breadth: str = BREADTHS[0]
    entries: dict[str, Entry] = field(default_factory=dict)  # by lower-case id

    @classmethod
    def of(cls, report: Report, device: str) -> "Section":
        entries = {result.id.lower(): Entry.of(result) for result in report.results}
        return cls(device, report.run.target, breadth(report.run), entries)


def breadth(run: Run) -> str:
    return BREADTHS[1] if run.profile == "quick" and not run.sampled else run.profile


def change(result: Result, entry: Entry | None) -> GateChange | None:
    """None if the gate is green for this result."""
    found = _usual_change(usual_part(result), entry) or _new_in_search(result, entry)
    return GateChange(id=result.id, change=str(found[0]), detail=found[1]) if found else None


def _new_in_search(result: Result, entry: Entry | None) -> tuple[str, str] | None:
    new = [name for name in result.search.faults if not (entry and name in entry.search)] if result.search else []
    return (Change.NEW_FAILURE, f"--fuzz found {', '.join(new)}") if new else None


def _usual_change(result: Result, entry: Entry | None) -> tuple[str, str] | None:
    if entry is None or entry.status not in FAILING:
        return _from_passing(result, entry)
    if result.status == "pass":
        return None if _may_pass(result, entry) else (Change.UNEXPECTED_PASS, "")
    if result.status not in FAILING:
        return f"now {result.status}", result.reason
    return _from_failing(Entry.of(result), entry)


def _from_passing(result: Result, entry: Entry | None) -> tuple[str, str] | None:
    if result.failure:
        return Change.FLAKY if result.status == "flaky" else Change.NEW_FAILURE, result.failure.cause
    if entry is None or entry.status != "pass":
        return None
    if result.status != "pass":
        return f"now {result.status}", result.reason
    now, before = result.fixed, entry.fixed
    if now is None or not now.declined:
        return None
    if before is None:
        return Change.GOT_WORSE, f"the target declined {now.declined} cases, and none before"
    if before.digest != now.digest:
        return Change.NOT_COMPARED, "the baseline was made from other cases"
    if before.cases is not None and now.cases < before.cases:
        return Change.GOT_WORSE, f"{now.cases} cases ran, down from {before.cases}"
    return None


def _may_pass(result: Result, entry: Entry) -> bool:
    """A failure that no fixed case showed is expected again only from the very cases that showed it."""
    if entry.status == "flaky":
        return True
    if entry.fixed is None or entry.fixed.failing is None or entry.fixed.failing:
        return False
    drawn = entry.drawn
    return not (drawn and drawn.failing and result.digest == entry.fixed.digest + drawn.digest)


def new_kinds(now: Entry, entry: Entry) -> set[str]:
    # Whether a wrong element happens to hold what it held before is a matter of which case is drawn.
    alike = {kind_word(Fault.NEVER_WRITTEN), kind_word(Fault.WRONG_VALUE)}
    listed = set(entry.kinds)
    return set(now.kinds) - (listed | alike if listed & alike else listed) if listed else set()


def _from_failing(now: Entry, entry: Entry) -> tuple[str, str] | None:
    if now.status == "flaky" != entry.status:
        return Change.FLAKY, f"was {entry.status}, is flaky"
    if new_kinds(now, entry):
        return Change.CHANGED_KIND, f"was {', '.join(entry.kinds)}; is {', '.join(now.kinds)}"
    if not entry.kinds and now.status not in (entry.status, "fail" if entry.status == "flaky" else None):
        return Change.CHANGED_KIND, f"was {entry.status}, is {now.status}"
    if entry.status == "flaky":
        return None
    if now.fixed is None:  # no case ran, since the program did not build
        return (Change.CHANGED_KIND, "the program no longer builds") if entry.fixed else None
    if entry.fixed is None or not entry.fixed.can_judge(now.fixed):
        return Change.NOT_COMPARED, "the baseline holds no record of these cases"
    if worse := _worse(entry.fixed, now.fixed):
        return worse
    if entry.drawn and now.drawn and entry.drawn.can_judge(now.drawn):
        return _worse(entry.drawn, now.drawn)
    return None


def _worse(before: Tally, now: Tally) -> tuple[str, str] | None:
    if newly := before.newly_failing(now):
        count = reduce(or_, newly.values()).bit_count()
        return Change.GOT_WORSE, f"{count} cases fail in a way that they did not"
    if before.not_run != now.not_run:
        counts = f"{now.not_run.bit_count()} did not, and {before.not_run.bit_count()} before"
        return Change.NOT_COMPARED, f"other cases ran than in the baseline: {counts}"
    if before.cases is not None and (now.cases or 0) < before.cases:
        return Change.GOT_WORSE, f"{now.cases} cases ran, down from {before.cases}"
    if before.wrong is not None and (now.wrong or 0) > before.wrong:
        return Change.GOT_WORSE, f"{now.wrong} wrong elements, up from {before.wrong}"
    if before.error is not None and (now.error or 0) > before.error:
        return Change.GOT_WORSE, f"worst error {now.error:g}, up from {before.error:g}"
    return None


def was_collected(file: str, paths: list[str] | None, ignored: list[str]) -> bool:
    """Whether pytest was asked for all of a module. A test whose module is not on record may be in any folder."""
    if paths is None:
        return True
    if not file:
        return any(path.endswith("/") for path in paths)
    given = any(file == path or path == "./" or (path.endswith("/") and file.startswith(path)) for path in paths)
    return given and not any(fnmatchcase(file, pattern) for pattern in ignored)


def absent(report: Report, expected: Section) -> list[Entry]:
    """Entries within the run's selection for which it has no test."""
    run = report.run
    planned = {name.lower() for name in (*(result.id for result in report.results), *report.not_run, *report.elsewhere)}
    operations = {name.partition("-")[0] for name in planned}
    # A narrower profile leaves out tests of its own accord, but never a whole operation. Profiles do not
    # choose among a user's kernels.
    narrower = run.target in ("builtin", "opencv") and BREADTHS.index(breadth(run)) < BREADTHS.index(expected.breadth)
    types = [each.lower() for each in run.types]

    def selected(name: str, entry: Entry) -> bool:
        operation, _, rest = name.partition("-")
        chosen = (not run.ops or matches_op(operation, run.ops)) and (not types or matches_type(rest, types))
        left_out = (narrower and operation in operations) or not was_collected(entry.file, run.paths, run.ignored)
        return chosen and not left_out

    return [entry for name, entry in expected.entries.items() if name not in planned and selected(name, entry)]


def changes(report: Report, expected: Section) -> list[GateChange]:
    found = [change(result, expected.entries.get(result.id.lower())) for result in report.results]
    gone = [entry for entry in absent(report, expected) if entry.status in ("pass", *FAILING)]
    found += [GateChange(id=entry.id, change=Change.MISSING.value, detail=f"was {entry.status}") for entry in gone]
    return sorted(filter(None, found), key=lambda each: each.id)
