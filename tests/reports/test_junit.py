import re
from xml.etree import ElementTree

import pytest
from sample_reports import AWKWARD, awkward_report, report, result, run

from clconform.reports.formats.records import GateChange
from clconform.reports.writers import junit


def parse(sample):
    return ElementTree.fromstring(junit.render(sample).encode()).find("testsuite")


def outcomes(suite):
    return {
        test.get("name"): [child.tag for child in test if child.tag != "system-out"] for test in suite.iter("testcase")
    }


def properties(element):
    return {each.get("name"): each.get("value") for each in element.find("properties")}


def test_each_status_has_its_element_and_is_counted():
    tags = {
        "pass": [],
        "fail": ["failure"],
        "flaky": ["failure"],
        "crash": ["error"],
        "timeout": ["error"],
        "build-error": ["error"],
        "unsupported": ["skipped"],
        "not-offloaded": ["skipped"],
    }
    suite = parse(report(*(result(f"add-8UC1-{status}", status) for status in tags)))
    assert outcomes(suite) == {f"add-8UC1-{status}": tag for status, tag in tags.items()}
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["8", "2", "3", "2"]
    assert suite.find("*/skipped").get("message") == "unsupported: no doubles"
    assert "got 4, expected 255" in suite.find("*/failure").text


def test_with_a_gate_exactly_its_changes_are_failures():
    results = [
        result("known-8UC1", "crash"),
        result("new-8UC1", "crash"),
        result("mended-8UC1"),
        result("lost-8UC1", "unsupported"),
        result("fine-8UC1"),
    ]
    changed = ["new-8UC1", "mended-8UC1", "lost-8UC1", "missing-8UC1"]
    suite = parse(report(*results, gate=[GateChange(id=name, change="changed") for name in changed]))
    expected = {"known-8UC1": ["skipped"], "fine-8UC1": []} | {name: ["failure"] for name in changed}
    assert outcomes(suite) == expected
    assert "known" in suite.find("*/skipped").get("message")


def test_a_green_gate_is_green_despite_known_failures():
    suite = parse(report(result(status="fail"), gate=[]))
    assert (suite.get("failures"), suite.get("errors")) == ("0", "0")


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (report(result(), complete=False, stopped="interrupted", not_run=["exp-32FC1"]), "interrupted"),
        (report(result(), complete=False, gate=[]), "incomplete"),
        (report(), "nothing ran"),
        (report(result(status="unsupported")), "nothing ran"),
    ],
)
def test_a_run_without_a_verdict_is_an_error(sample, message):
    suite = parse(sample)
    assert suite.get("errors") == "1"
    assert message in suite.find("*/error").get("message")


def test_a_shard_with_an_empty_share_is_skipped_as_its_exit_status_is_0():
    suite = parse(report(run=run(shard=(2, 2)), elsewhere=["add-8UC1"]))
    assert outcomes(suite) == {"nothing ran": ["skipped"]}


def test_properties_describe_the_run_and_passing_tests():
    suite = parse(report(result(worst_error=2, allowed_error=3)))
    wanted = {
        "device": "Acme GPU 9",
        "driver version": "24.1",
        "opencv version": "5.1.0",
        "seed": "7",
        "profile": "quick",
    }
    assert properties(suite).items() >= wanted.items()
    measured = ["status: pass", "cases: 20", "worst error: 2", "allowed error: 3"]
    assert suite.findtext("testcase/system-out").splitlines() == measured


# What Jenkins's junit-10 schema lets each element have: required attributes, other attributes, and children.
SCHEMA = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors", "time skipped timestamp", "properties testcase"),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "time classname", "skipped error failure system-out"),
    "system-out": ("", "", ""),
    **dict.fromkeys(["skipped", "error", "failure"], ("", "type message", "")),
}
SAMPLES = [
    awkward_report(),
    report(),
    report(*(result(f"add-8UC1-{status}", status) for status in ("pass", "fail", "crash", "unsupported"))),
    report(result(), complete=False, gate=[GateChange(id="gone-8UC1", change="missing")]),
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_it_fits_the_schema_of_jenkins(sample):
    for element in ElementTree.fromstring(junit.render(sample).encode()).iter():
        required, optional, children = (set(names.split()) for names in SCHEMA[element.tag])
        assert required <= set(element.attrib) <= required | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))


def test_awkward_text_stays_text():
    suite = parse(awkward_report())
    spelled_out = AWKWARD.replace("\x00\x1b[31m\ufffe\ud800", r"\x00\x1b[31m\ufffe\ud800")
    assert properties(suite)["device"] == spelled_out
    assert suite.find("*/failure").text.startswith(spelled_out)
