"""A short summary for a CI job's page. Its length is bounded, however much failed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from clconform.reports.formats.records import GateChange, Report, Result
from clconform.reports.gate.verdict import Finding, count_statuses, describe_scope, findings, verdict
from clconform.reports.writers.caveats import comparison_lines
from clconform.reports.writers.comparison import scope_warning
from clconform.reports.writers.search import search_lines
from clconform.reports.writers.text import NOT_KHRONOS, clip, counted, printable, some_of, ways_to_rerun

MAX_FINDINGS = 5
MAX_CHANGES = 20
MAX_CELL = 300
MAX_MESSAGE = 1200

# Markup, and what job pages turn into links, mentions and emoji. An underscore inside a word is harmless.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")


def render(reports: list[Report]) -> str:
    verdicts = [(report.device.title, *verdict(report)[:2]) for report in reports]
    rows = [(_text(title), f"**{word}**", _text(detail)) for title, word, detail in verdicts]
    blocks = ["## clconform", _table(("Device", "Verdict", "Results"), rows) if rows else "**Nothing ran.**"]
    if warning := scope_warning(reports):
        blocks.append(_text(warning))
    for report in reports:
        blocks += _device_blocks(report)
    return "\n\n".join([*blocks, NOT_KHRONOS]) + "\n"


def _device_blocks(report: Report) -> Iterator[str]:
    yield f"### {_text(report.device.title)}"
    yield f"Scope: {_text(describe_scope(report))}. {_text(report.device.note)}".rstrip()
    if lines := comparison_lines(report, MAX_FINDINGS):
        yield "\n".join(f"- {_text(line)}" for line in lines)
    if report.results:
        yield _family_table(report)
    if lines := search_lines(report):
        yield "\n".join(f"- {_text(line)}" for line in lines)
    if report.gate:
        yield from _gate_blocks(report.gate)
    if conflicts := [result for result in report.results if result.conflict]:
        yield f"#### {counted(len(conflicts), 'reference conflict')}"
        yield "CPU OpenCV and the model disagree here. The device is not to blame for that."
        yield f"Tests: {_text(some_of([result.id for result in conflicts], 8))}. The first:"
        yield _code_block(clip(conflicts[0].conflict, MAX_MESSAGE))
    if found := findings(report):
        yield f"#### {counted(len(found), 'finding')}"
        for number, finding in enumerate(found[:MAX_FINDINGS], 1):
            yield from _finding_blocks(number, finding, report.device.folder)
        if len(found) > MAX_FINDINGS:
            yield f"The HTML report has {len(found) - MAX_FINDINGS:,} more."


def _family_table(report: Report) -> str:
    families: dict[str, list[Result]] = {}
    for result in report.results:
        families.setdefault(result.family, []).append(result)
    statuses = list(count_statuses(report.results))
    rows = []
    for family, results in families.items():
        counts = count_statuses(results)
        rows.append([_text(family), *(f"{counts.get(status, 0):,}" for status in statuses)])
    return _table(("Family", *statuses), rows)


def _finding_blocks(number: int, finding: Finding, folder: str) -> Iterator[str]:
    first, ids = finding.results[0], [result.id for result in finding.results]
    assert first.failure
    tests = f"{counted(len(ids), 'test')}: {_text(some_of(ids, 4))}"
    yield f"**Finding {number}:** {_text(finding.cause)} ({tests})"
    message = clip(first.failure.message, MAX_MESSAGE)
    yield _code_block(f"{message}\n\n{ways_to_rerun(first, folder)}" if first.failure.case else message)


def _gate_blocks(changes: list[GateChange]) -> Iterator[str]:
    yield f"#### {counted(len(changes), 'change')} from the baseline"
    rows = [(_text(each.id), _text(each.change), _text(each.detail)) for each in changes[:MAX_CHANGES]]
    yield _table(("Test", "Change", "Detail"), rows)
    if len(changes) > MAX_CHANGES:
        yield f"And {len(changes) - MAX_CHANGES:,} more."


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _text(text: str) -> str:
    """One line that renders as itself, in a table too."""
    return _SPECIAL.sub(r"\\\g<0>", clip(" ".join(printable(text).split()), MAX_CELL))


def _code_block(text: str) -> str:
    # A fence longer than any run of backticks inside cannot be closed early.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"
