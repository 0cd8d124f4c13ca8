"""The gate's rules, and the baseline file."""

from contextlib import suppress

import pytest
import sample_reports
from msgspec import structs

from clconform.reports.errors import CannotRun
from clconform.reports.formats.records import FAILING, CaseGroup, Failure, Result
from clconform.reports.gate import baseline, rules
from clconform.reports.gate.entries import Entry, entry_line, parse_entry
from clconform.reports.gate.identity import identities


def group(digest="aa", kinds=("wrong value",), mask="3", wrong=5, error=1, not_run="0"):
    failing = dict.fromkeys(kinds, mask) if int(mask, 16) else {}
    return CaseGroup(digest=digest, cases=9, failing=failing, wrong=wrong, error=error, not_run=not_run)


NO_FAILURE = {"mask": "0", "wrong": 0, "error": 0}


def result(status, name="add-8UC1", kinds=("wrong value",), drawn=None, **fixed):
    op, label = name.split("-")[:2]
    groups = {"fixed": group(kinds=kinds, **fixed), "drawn": drawn or group("dd", **NO_FAILURE)}
    made = Result(id=name, status=status, cases=9, op=op, family="f", type=label, worst_error=0)
    made.digest = groups["fixed"].digest + groups["drawn"].digest
    failure = Failure(kinds=list(kinds), cause="", message="")
    return structs.replace(made, failure=failure, **groups) if status in FAILING else made


ONLY_DRAWN = result("fail", drawn=group("dd"), **NO_FAILURE)
BOTH = ("crash", "wrong value")


@pytest.mark.parametrize(
    ("before", "now", "change"),
    [
        (None, result("pass"), None),
        (None, result("unsupported"), None),
        (None, result("fail"), "new failure"),
        (result("unsupported"), result("pass"), None),
        (result("unsupported"), result("build-error"), "new failure"),
        (result("pass"), result("crash"), "new failure"),
        (result("pass"), result("unsupported"), "now unsupported"),
        (result("pass"), result("not-offloaded"), "now not-offloaded"),
        (result("pass"), result("flaky"), "flaky"),
        (result("fail"), result("fail"), None),
        (result("fail"), result("fail", wrong=4, mask="1"), None),
        (result("fail"), result("fail", wrong=6), "got worse"),
        (result("fail"), result("fail", error=2), "got worse"),
        (result("fail"), result("fail", wrong=4, mask="5"), "got worse"),
        (result("fail"), result("fail", wrong=600, mask="ff", digest="bb"), "not compared"),
        (result("fail"), result("fail", not_run="10"), "not compared"),
        (result("fail", not_run="10"), result("fail", not_run="10"), None),
        (result("fail"), result("fail", drawn=group("ee", mask="ff", wrong=600)), None),
        (result("fail"), result("fail", drawn=group("dd")), "got worse"),
        (result("fail"), structs.replace(result("fail"), fixed=group(kinds=["never written"], mask="1")), "got worse"),
        (ONLY_DRAWN, result("pass"), "unexpected pass"),
        (ONLY_DRAWN, result("pass", drawn=group("ee")), None),
        (ONLY_DRAWN, result("fail", drawn=group("ee")), "got worse"),
        (result("crash", kinds=BOTH), result("fail"), None),
        (result("fail"), result("fail", kinds=("changed a source", "wrong value"), digest="bb"), "changed kind"),
        (result("fail"), result("crash", kinds=("crash",)), "changed kind"),
        (result("fail"), result("flaky"), "flaky"),
        (result("fail"), result("pass"), "unexpected pass"),
        (result("fail"), result("unsupported"), "now unsupported"),
        (result("flaky"), result("pass"), None),
        (result("flaky"), result("fail", wrong=600), None),
        (result("flaky"), result("crash", kinds=("crash",)), "changed kind"),
    ],
)
def test_what_is_red(before, now, change):
    found = rules.change(now, before and Entry.of(before))
    assert (found and found.change) == change


def test_no_cut_off_line_lets_a_worse_failure_through():
    line, worse = entry_line(Entry.of(result("fail"))), result("fail", wrong=6)
    for length in range(len("add-8UC1 fail"), len(line) + 1):
        with suppress(ValueError):
            assert rules.change(worse, parse_entry(line[:length], 2)), line[:length]


def report(*results, **run):
    made = sample_reports.report(*results)
    return structs.replace(made, run=structs.replace(made.run, **{"profile": "standard", "sampled": False, **run}))


OLD = report(result("pass"), result("pass", "add-8UC3"), result("fail", "exp-32FC1"))


@pytest.mark.parametrize(
    ("run", "missing"),
    [
        ({}, ["add-8UC3", "exp-32FC1"]),
        ({"ops": ["add"]}, ["add-8UC3"]),
        ({"types": ["8UC1"]}, []),
        ({"profile": "quick", "sampled": True}, ["exp-32FC1"]),
    ],
)
def test_a_test_is_missing_only_within_the_runs_selection(run, missing):
    found = rules.changes(report(result("pass"), **run), rules.Section.of(OLD, ""))
    assert [each.id for each in found if each.change == "missing"] == missing


def written(*reports, text=""):
    known = baseline.parse(text, "known.txt") if text else baseline.Baseline()
    known.accept(reports)
    return known.render()


def test_a_baseline_reads_back_however_it_was_saved():
    text = written(OLD)
    assert "\nadd-8UC1 pass\nadd-8UC3 pass\nexp-32FC1 fail kinds=wrong-value " in text
    for saved in (text, text.upper(), text.replace("\n", "  \r\n\r\n").replace(" ", "\t")):
        [expected] = baseline.parse(saved, "known.txt").for_run([OLD.device], "builtin", chosen=False).values()
        assert len(expected.entries) == 3
        assert rules.changes(OLD, expected) == []


def test_updating_keeps_comments_flaky_marks_and_what_the_run_did_not_select():
    text = "# Ours.\n" + written(OLD).replace("add-8UC1 pass", "# a race\nadd-8UC1 flaky  # see the tracker")
    updated = written(report(result("pass"), ops=["add"]), text=text)
    assert updated == text.replace("add-8UC3 pass\n", "")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("add-8UC2 fial", "line 9: expected a test id"),
        ("ADD-8uc1 fail", "twice"),
        ("a fail wrong=x", "line 9"),
        ("a fail failing=crash:-1", "line 9"),
        ("a fail error=nan", "line 9"),
    ],
)
def test_a_damaged_baseline_names_its_line(line, problem):
    with pytest.raises(CannotRun, match=problem):
        baseline.parse(written(OLD) + line, "known.txt")


def test_a_device_keeps_its_identity_across_driver_versions():
    def identity(platform, name):
        return identities([sample_reports.device(platform=platform, name=name)])

    pocl = "Portable Computing Language"
    assert identity(pocl, "pthread-Core i7-8700") == identity(pocl, "cpu-skylake-avx512-Core i7-8700")
    assert identity(pocl, "pthread-Core i7-8700") != identity(pocl, "pthread-Core i5-8700")
    assert identity("rusticl", "llvmpipe (LLVM 15.0.6, 256 bits)") == identity(
        "rusticl", "llvmpipe (LLVM 19, 256 bits)"
    )
