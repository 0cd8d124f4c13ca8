"""Every test, by operation and type, packed for the page's script. As markup they would make the page slow to open."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from clconform.reports.formats.records import FAILING, Report, Result
from clconform.reports.writers.axes import Column, Table, place_of
from clconform.reports.writers.evidence import Link
from clconform.reports.writers.text import clip, error_text, explanation, printable

MAX_NOTE = 200
# What can be said of a test, the gravest first, with the words for it. A cell shows the gravest among its tests.
TAGS = {
    "crash": "crash",
    "timeout": "timeout",
    "build-error": "build-error",
    "fail": "fail",
    "flaky": "flaky",
    "changed": "changed from the baseline",
    "known": "known failure",
    "conflict": "reference conflict",
    "pass": "pass",
    "measured": "only measured",
    "not-run": "not run",
    "not-offloaded": "not-offloaded",
    "unsupported": "unsupported",
}


class Entry(NamedTuple):
    """A test that has a result, or that was to run and has none."""

    id: str
    op: str
    family: str
    type: str
    tags: tuple[str, ...]
    note: str = ""
    result: Result | None = None


def entries(report: Report) -> Iterator[Entry]:
    changes = {change.id: change for change in report.gate or ()}
    for result in report.results:
        tags: list[str] = [result.status]
        notes = [explanation(result)]
        if change := changes.get(result.id):
            tags.append("changed")
            notes.insert(0, change.change)
        elif report.gate is not None and result.status in FAILING:
            tags.append("known")
        if result.no_bound and result.status == "pass":
            tags.append("measured")
        if result.conflict:
            tags.append("conflict")
        yield Entry(
            result.id, result.op, result.family, result.type, tuple(tags), ": ".join(filter(None, notes)), result
        )
    families = {result.op: result.family for result in report.results}
    for name in report.not_run:
        op, _, rest = name.partition("-")
        yield Entry(name, op, families.get(op, "not reached"), rest, ("not-run",))


def count_tags(tests: list[Entry]) -> dict[str, int]:
    counts = Counter(tag for test in tests for tag in test.tags)
    return {tag: counts[tag] for tag in TAGS if counts[tag]}


def script_data(tests: list[Entry], findings: dict[str, int], links: dict[str, list[Link]]) -> dict[str, Any]:
    """What tests.js unpacks. Texts recur a great deal, so a test holds indexes into `texts`.

    `findings` and `links` give a test's finding number and its files, by its id.
    """
    texts: dict[str, int] = {}
    tables: dict[Table, dict[tuple[str, str, str], list[tuple[Column, Entry]]]] = {}
    for test in tests:
        table, row, column = place_of(test.type)
        tables.setdefault(table, {}).setdefault((test.family, test.op, row), []).append((column, test))

    def index(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def packed(test: Entry, column: int) -> list[int]:
        # Most ids are the operation's name and an ending that many share. A star stands for the name.
        name = f"*{test.id[len(test.op) :]}" if test.id.startswith(test.op) else f" {test.id}"
        result = test.result
        error, build, cases = (error_text(result), result.build, result.cases) if result else ("", "", 0)
        fields = name, " ".join(test.tags), error, build, clip(test.note, MAX_NOTE)
        return [column, cases, findings.get(test.id, 0), *map(index, fields)]

    packed_tables = {}
    for table, rows in sorted(tables.items()):
        used = sorted({column for row in rows.values() for column, _ in row})
        numbers = {column: number for number, column in enumerate(used)}
        packed_tables[table.name.lower()] = {
            "columns": [list(map(index, column[1:])) for column in used],
            "rows": [[*map(index, key), [packed(test, numbers[at]) for at, test in rows[key]]] for key in sorted(rows)],
        }
    return {
        "tags": TAGS,
        "failing": FAILING,
        "tables": packed_tables,
        "links": {printable(name): each for name, each in links.items()},
        "texts": list(map(printable, texts)),
    }
