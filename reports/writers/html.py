"""Self-contained HTML: a page for each device, and an index that sets them side by side.

Every list on a page is bounded, so that it opens at once even when every test fails.
"""

from collections.abc import Callable
from functools import cache

import jinja2

from clconform.reports.formats import names
from clconform.reports.formats.pattern import Mark
from clconform.reports.formats.records import Report
from clconform.reports.gate.rules import NEEDS_RENEWAL
from clconform.reports.gate.verdict import count_statuses, describe_scope, findings, verdict
from clconform.reports.writers import accuracy, caveats, comparison, evidence, matrix, templating, text
from clconform.reports.writers.search import search_lines

MAX_ROWS = 100


def render_device(report: Report, exists: Callable[[str], bool], among_others: bool = False) -> str:
    """`exists` says whether there is a file at a path from the device's folder. The page links to no other."""
    found, links = evidence.in_order(report), evidence.links(report, exists)
    numbers = {result.id: number for number, each in enumerate(found, 1) for result in each.finding.results}
    tests = list(matrix.entries(report))
    return _render(
        "report.html",
        report=report,
        among_others=among_others,
        findings=found,
        finding_numbers=numbers,
        links=links,
        tags=matrix.count_tags(tests),
        script_data=matrix.script_data(tests, numbers, links),
        accuracy=accuracy.tables(report.results),
        caveats=caveats.gather(report),
    )


def render_index(reports: list[Report]) -> str:
    return _render("index.html", reports=reports, comparison=comparison.compare(reports))


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _printable(value: object) -> object:
    # Markup is a subclass of str, and is left as it is.
    return text.printable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    functions = (
        *(text.clip, text.counted, text.error_size, text.printable, text.replay_command, text.run_facts, text.some_of),
        *(count_statuses, describe_scope, findings, names.case_file, search_lines, verdict),
    )
    filters = {function.__name__: function for function in functions}
    templates = templating.environment({**filters, "number": "{:,}".format}, _printable)
    templates.tests["probe"] = text.is_probe
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.globals.update(
        ERROR_HEADINGS=accuracy.HEADINGS,
        FINDINGS_PICTURED=evidence.FINDINGS_PICTURED,
        FINDINGS_SHOWN=evidence.FINDINGS_SHOWN,
        Kind=comparison.Kind,
        Mark=Mark,
        MAX_ROWS=MAX_ROWS,
        NEEDS_RENEWAL=NEEDS_RENEWAL,
        NOT_KHRONOS=text.NOT_KHRONOS,
        TAGS=matrix.TAGS,
    )
    return templates
