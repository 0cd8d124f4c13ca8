"""JUnit XML for CI servers, in Jenkins's junit-10 schema. It is red whenever the exit status is not 0."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from clconform.reports.formats.records import FAILING, GateChange, Report, Result
from clconform.reports.gate.verdict import verdict
from clconform.reports.writers.text import clip, explanation, printable, run_facts, some_of, ways_to_rerun

MAX_MESSAGE = 4000
_WRONG_RESULT = ("fail", "flaky")  # JUnit's failures; the other failing statuses are its errors


def render(report: Report) -> str:
    root = Element("testsuites", name="clconform")
    suite = _add(root, "testsuite", name=report.device.title, timestamp=report.run.started)
    outcome = verdict(report)
    environment = {f"environment {name}": value for name, value in report.device.environment.items()}
    _add_properties(suite, {"verdict": outcome.word} | run_facts(report) | environment)

    changes: dict[str, list[GateChange]] = {}
    for change in report.gate or []:
        changes.setdefault(change.id, []).append(change)
    for result in report.results:
        _add_result(suite, report, result, changes.pop(result.id, []))
    for test_id, without_result in changes.items():
        _add_gate_failure(_add_test(suite, report, "baseline", test_id), without_result, "")
    if outcome.word in ("incomplete", "nothing ran"):
        _add_run_problem(suite, report)

    totals = {
        "tests": len(suite) - 1,  # all but the properties
        "failures": sum(1 for _ in suite.iter("failure")),
        "errors": sum(1 for _ in suite.iter("error")),
        "skipped": sum(1 for _ in suite.iter("skipped")),
        "time": f"{sum(result.seconds for result in report.results):.3f}",
    }
    suite.attrib |= {name: str(total) for name, total in totals.items()}
    root.attrib |= {name: str(total) for name, total in totals.items() if name != "skipped"}  # as the schema has it
    for element in suite:
        element.tail = "\n"
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _add_result(suite: Element, report: Report, result: Result, changes: list[GateChange]) -> None:
    test = _add_test(suite, report, result.family, result.id, result.seconds)
    measured = {
        "status": result.status,
        "cases": str(result.cases),
        "worst error": f"{result.worst_error:g}",
        "allowed error": "no bound" if result.no_bound else f"{result.allowed_error:g}",
    }
    if unit := result.error_unit:
        measured["error unit"] = {"integer": "integer steps", "bound": "the bound"}.get(unit, f"ULP of a {unit}")
    measured |= {"values": result.comparison} if result.comparison else {}
    measured |= {"notes": "; ".join(result.notes)} if result.notes else {}
    measured |= {"reference conflict": result.conflict} if result.conflict else {}
    _add_outcome(test, report, result, changes)
    # The schema allows no properties on a test. Servers show its output instead.
    _add(test, "system-out", "\n".join(f"{name}: {value}" for name, value in measured.items()))


def _add_outcome(test: Element, report: Report, result: Result, changes: list[GateChange]) -> None:
    if result.status == "pass" and not changes:
        return
    summary = f"{result.status}: {explanation(result)}"
    if changes:
        _add_gate_failure(test, changes, _details(result))
    elif result.status not in FAILING:
        _add(test, "skipped", message=summary)
    elif report.gate is not None:
        _add(test, "skipped", message=f"known failure, in the baseline ({summary})")
    else:
        tag = "failure" if result.status in _WRONG_RESULT else "error"
        _add(test, tag, _details(result), type=result.status, message=summary)


def _add_gate_failure(test: Element, changes: list[GateChange], details: str) -> None:
    message = "; ".join(f"{each.change}: {each.detail}" if each.detail else each.change for each in changes)
    _add(test, "failure", details or message, type=changes[0].change, message=message)


def _add_run_problem(suite: Element, report: Report) -> None:
    outcome = verdict(report)
    test = _add_test(suite, report, "run", outcome.word)
    not_run = f"Not run: {some_of(report.not_run, 50)}" if report.not_run else ""
    # A shard whose share is empty is no error: the merged report settles that.
    tag = "error" if outcome.exit_status else "skipped"
    _add(test, tag, not_run, message=f"{outcome.word}: {outcome.detail}")


def _details(result: Result) -> str:
    if not result.failure:
        return result.reason
    message = clip(result.failure.message, MAX_MESSAGE)
    return f"{message}\n\n{ways_to_rerun(result)}" if result.failure.case else message


def _add_test(suite: Element, report: Report, group: str, name: str, seconds: float = 0) -> Element:
    # Servers merge tests by class and name, so the class keeps devices apart.
    classname = f"{report.device.folder}.{group}"
    return _add(suite, "testcase", classname=classname, name=name, time=f"{seconds:.3f}")


def _add_properties(parent: Element, values: dict[str, str]) -> None:
    properties = ElementTree.SubElement(parent, "properties")
    for name, value in values.items():
        _add(properties, "property", name=name, value=value)


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    # ElementTree escapes markup, but would write control characters that no parser accepts.
    cleaned = {name: printable(value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, cleaned)
    element.text = printable(text) if text else None
    return element
