"""Self-contained HTML: a page for each device, and an index that sets them side by side.

Every list on a page is bounded, so that it opens at once even when every test fails.
"""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import jinja2

from clconform.reports.formats import names
from clconform.reports.formats.records import STATUSES, Report, Result
from clconform.reports.gate.verdict import Finding, count_statuses, describe_scope, findings, verdict
from clconform.reports.writers import caveats, matrix, templating, text
from clconform.reports.writers.search import search_lines

if TYPE_CHECKING:
    from clconform.reports.writers.pictures import Pictures

FINDINGS_IN_FULL = 25
MAX_ROWS = 100


class ShownFinding(NamedTuple):
    finding: Finding
    known: bool  # the baseline expects all of it
    pictures: "Pictures | str"


def render_device(report: Report) -> str:
    red = {change.id for change in report.gate or []}

    def known(finding: Finding) -> bool:
        return report.gate is not None and red.isdisjoint(result.id for result in finding.results)

    found = sorted(findings(report), key=known)
    grid = matrix.arrange(report.results)
    return _render(
        "report.html",
        report=report,
        findings=found,
        in_full=[ShownFinding(each, known(each), _pictures(each)) for each in found[:FINDINGS_IN_FULL]],
        matrix=grid,
        script_data=matrix.script_data(grid, found),
        worst_errors=matrix.worst_errors(grid),
        caveats=caveats.gather(report),
    )


def render_index(reports: list[Report]) -> str:
    # Each has a column for each device.
    families: dict[str, list[list[Result]]] = {}
    statuses: dict[str, list[str]] = {}
    for column, report in enumerate(reports):
        for result in report.results:
            if result.family not in families:
                families[result.family] = [[] for _ in reports]
            families[result.family][column].append(result)
            statuses.setdefault(result.id, [""] * len(reports))[column] = result.status
    differing = [(test_id, row) for test_id, row in statuses.items() if len(set(row)) > 1]
    # Failures are of more interest than a feature that one device lacks.
    differing.sort(key=lambda entry: set(entry[1]) <= {"", "pass", "unsupported", "not-offloaded"})
    return _render("index.html", reports=reports, families=sorted(families.items()), differing=differing)


def _pictures(finding: Finding) -> "Pictures | str":
    failure = finding.results[0].failure
    if not failure or not failure.case:
        return ""
    from clconform.reports.writers import pictures  # only a failure is worth importing NumPy for

    return pictures.draw(failure.case)


def _render(template: str, **values: object) -> str:
    constants = {
        "ERROR_COLUMNS": matrix.ERROR_COLUMNS,
        "MAX_ROWS": MAX_ROWS,
        "NOT_KHRONOS": text.NOT_KHRONOS,
        "STATUSES": STATUSES,
    }
    return _templates().get_template(template, globals=constants).render(values)


def _printable(value: object) -> object:
    # Markup is a subclass of str, and is left as it is.
    return text.printable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    functions = (
        *(text.clip, text.counted, text.error_size, text.replay_command, text.run_facts, text.some_of),
        *(count_statuses, describe_scope, findings, search_lines, verdict),
        *(names.case_file, names.reproducer_file, matrix.state),
    )
    filters = {function.__name__: function for function in functions}
    templates = templating.environment({**filters, "number": "{:,}".format}, _printable)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates
