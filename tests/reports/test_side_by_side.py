"""Several devices' reports, compared."""

import re

import pytest
from sample_pages import section, words
from sample_reports import device, report, result, run

from clconform.reports.writers import html, markdown, terminal


def second(*results, **changes):
    return report(*results, device=device(folder="second", driver_version="2"), **changes)


def summaries(reports):
    return [words(html.render_index(reports)), markdown.render(reports), terminal.summary(reports, "out")]


def test_a_pass_on_fewer_tests_is_not_shown_as_the_better_result():
    wide = report(result("add-8UC1"), result("add-8UC2", "fail"), result("exp-32FC1", family="maths"))
    reports = [wide, second(result("add-8UC1"))]
    page = html.render_index(reports)
    assert re.search(r'narrow">\s*<h2>Passed, on 1 of 3 tests<', page)
    assert "2 not tested Another device fails 1 of those" in words(page)
    assert "The 1 test that all have 1 pass 1 pass" in section(page, "scopes")
    assert section(page, "families").endswith("arithmetic 1 pass 1 fail 1 pass 1 not tested maths 1 pass 1 not tested")
    assert re.search("No test passes on one.*no other device ran: 1 .*not tested$", section(page, "differences"))
    for text in summaries(reports):
        assert re.search("scopes differ.*device has a result for 1 of 3 tests", text)


@pytest.mark.parametrize(
    ("changes", "said"),
    [({"seed": 8}, "Seed 7 8"), ({"target": "k.cl"}, "Target builtin k.cl"), ({"allow": ["a"]}, "Allowances none a")],
)
def test_the_same_tests_with_other_settings_are_another_scope(changes, said):
    reports = [report(result()), second(result(), run=run(**changes))]
    assert section(html.render_index(reports), "scopes").endswith(said)
    assert all("scopes differ" in text for text in summaries(reports))


def test_like_runs_get_no_warning():
    reports = [report(result()), second(result(status="fail"), run=run(started="2026-02-02T00:00:00"))]
    assert not any("scopes differ" in text or "not tested" in text for text in summaries(reports))


def test_real_differences_come_first_and_like_ones_share_a_row():
    outcomes = {
        "a-64FC1": ("pass", "unsupported"),
        "b-8UC1": ("fail", "unsupported"),
        "c-8UC1": ("fail", "fail"),
        "d-8UC1": ("fail", "crash"),
        "e-8UC1": ("pass", "pass"),
        "f-8UC1": ("crash", "pass"),
        "g-8UC1": ("pass", "fail"),
        "g-8UC2": ("pass", "fail"),
    }
    ours, theirs = ([result(name, pair[side]) for name, pair in outcomes.items()] for side in (0, 1))
    theirs[5].digest = "other"
    said = section(html.render_index([report(*ours), second(*theirs)]), "differences")
    assert re.findall(r"\b(\w)-\w+C", said) == list("ggfdcba")
    assert "g-8UC1, g-8UC2 pass fail wrong value f-8UC1 The devices ran different cases. crash" in said
