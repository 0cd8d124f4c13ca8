"""What a device's page says, in each state that a run can end in."""

import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from sample_pages import device_page, section
from sample_reports import copy_case, device, full_matrix, report, result, run
from support import ROOT

from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.records import GateChange
from clconform.reports.formats.storage import load_report
from clconform.reports.writers import files, html

CASE = copy_case(np.ones((3, 4, 3), "u1"), damage=lambda buffers, dst: dst[0, 0].fill(9))


@pytest.mark.parametrize(
    ("sample", "word"),
    [
        (report(result(), result("cl_cos-float"), run=run(profile="qualify")), "Qualified"),
        (report(result("cl_cos-float"), run=run(profile="qualify", ops=["add"])), "Passed"),
        (report(result(), run=run(profile="qualify"), complete=False), "Incomplete"),
        (report(result(status="flaky")), "Failed"),
        (report(), "Nothing ran"),
    ],
)
def test_the_verdict_comes_first(sample, word):
    for page in (device_page(sample), html.render_index([sample])):
        assert re.search("<h[12]>([A-Z].*?)<", page)[1] == word
        assert ("qualified" in page.lower()) == (word == "Qualified")
        assert "not Khronos conformance" in page


def test_the_page_names_the_driver_and_its_settings():
    setup = section(device_page(report(result(), run=run(build_options=["-cl-mad-enable"]))), "setup")
    for fact in ("libacme.so.1", "5e" * 32, "-cl-mad-enable", "ACME_FAST=1", "opencv version 5.1.0"):
        assert fact in setup


def test_the_page_says_what_was_not_covered():
    sample = report(
        result("add-64FC1", "unsupported"),
        result("add-64FC2", "unsupported"),
        result("min-8UC1", "not-offloaded", reason="ran on the CPU"),
        result("log-32FC1", untested=["in-place use"], unchecked=1234),
        run=run(types=["32FC1"], sampled=True),
        complete=False,
        not_run=["exp-32FC1"],
    )
    gaps = section(device_page(sample), "not-covered")
    for gap in (
        "unsupported: no doubles 2",
        "not-offloaded: ran on the CPU 1",
        "in-place use 1",
        "log 1 1,234",
        "did not run: exp-32FC1",
        "profile was quick",
        "some types of each operation",
        "types were selected: 32FC1",
    ):
        assert gap in gaps


def test_reservations_are_shown_and_are_not_findings():
    reserved = result(allowances={"angle": 5}, reference_allowances={"wrap": 6}, deviations=7, conflict="3, not 4")
    page = device_page(report(reserved, allowance_reasons={"angle": "Good to 0.3 degrees."}))
    for remark in ("angle Good to 0.3 degrees. 1 5", "wrap 1 6", "not failures", "add 1 7"):
        assert remark in section(page, "allowances")
    assert "add-8UC3 3, not 4" in section(page, "conflicts")
    assert page.index('id="conflicts"') < page.index('id="results"')
    assert 'id="findings"' not in page


def test_importing_the_writer_does_not_import_numpy():
    check = f"import sys, {html.__name__}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parent).returncode == 0


def test_an_error_has_the_unit_of_its_result_and_not_of_its_source():
    sample = report(
        result("exp-32FC1", worst_error=1, allowed_error=3, error_unit="float"),
        result("exp-32FC2", worst_error=2, allowed_error=3, error_unit="float"),
        result("to_bytes-32FC1", worst_error=1, allowed_error=1, error_unit="integer"),
        result("add-8UC1"),
    )
    page = device_page(sample)
    assert section(page, "accuracy").endswith("in steps Float results, in ULP exp 2 / 3 to_bytes 1 / 1")
    assert re.search(r">to_bytes\s*<td><span.*1 / 1</span>\s*<td>\s*</table>", page, re.DOTALL)


@pytest.mark.parametrize(
    ("status", "worst", "bar", "said"),
    [
        ("pass", 2, "within", "2 / 3"),
        ("pass", 5, "excused", "5 / 3 passed by an allowance"),
        ("fail", 5, "failed", "5 / 3 failed"),
        ("fail", 2, "failed", "failed at another element than its worst error"),
        ("flaky", 0, "failed", "failed with no distance to measure, as with a NaN"),
    ],
)
def test_only_a_pass_within_its_bound_has_a_green_bar(status, worst, bar, said):
    tested = result("exp-32FC1", status, worst_error=worst, allowed_error=3, error_unit="float")
    if tested.failure:
        tested.failure.wrong_elements = 1
    passing = result("exp-32FC2", worst_error=1, allowed_error=3, error_unit="float")
    page = device_page(report(tested, passing))
    assert re.findall('class="bar (\\w+)', page) == [bar]
    assert section(page, "accuracy").endswith(f"exp {said}")


def test_each_test_of_a_finding_links_to_its_own_reproducer():
    failures = [result("add-8UC1", "fail"), *(result(f"add-8UC{n}", "fail", case=CASE) for n in (2, 3))]
    page = device_page(report(*failures))
    assert page.count('<details id="finding-') == 1
    assert "clconform replay cases/add-8UC2.json" in section(page, "findings")
    assert re.findall(r'href="cases/(.*?)\.c"', page) == ["add-8UC2", "add-8UC3"]


def test_what_is_new_comes_before_what_the_baseline_expects():
    known = [result(f"add-8UC{channels}", "fail", cause="old fault") for channels in (1, 2, 3)]
    mixed = [result(f"min-8UC{channels}", "fail", cause="spreading fault") for channels in (1, 2)]
    gate = [GateChange(id="max-8UC1", change="unexpected pass"), GateChange(id="min-8UC2", change="new failure")]
    page = device_page(report(*known, *mixed, result("max-8UC1"), gate=gate))
    assert re.search("1. spreading fault 2 fail min-8UC2 :.*2. old fault 3 fail known", section(page, "findings"))
    said = "4 known failures did not change.*min-8UC2 new failure Finding 1 max-8UC1 unexpected pass .*out of date"
    assert re.search(said, section(page, "gate"))


@pytest.mark.parametrize(("status", "said"), [("flaky", "did not fail every time"), ("crash", "killed the process")])
def test_a_finding_explains_its_status(status, said):
    assert said in section(device_page(report(result(status=status))), "findings")


def test_the_page_stays_small_when_every_test_fails_in_its_own_way():
    page = device_page(full_matrix(lambda name: {"status": "fail", "cause": name, "message": "x" * 9000}))
    assert len(page) < 2_000_000
    assert "11,820 more findings are not listed here" in page


def test_every_link_leads_to_something_that_is_there(tmp_path):
    many = [result(f"op{n}-8UC1", "fail", cause=f"fault {n}") for n in range(510)]
    hosted = result("host-8UC1", "fail", case=copy_case(np.ones((1, 1, 1), "u1"), kernel=None))
    kept, lost = (result(name, "fail", case=CASE, conflict="3, not 4") for name in ("add-8UC1", "lost-8UC1"))
    gate = [GateChange(id=each.id, change="new failure") for each in (*many, kept)]
    reports = [
        report(kept, lost, hosted, *many, gate=gate),
        report(result("add-8UC1"), device=device(folder="second")),
        load_report(ROOT / "tests/stored/v1/report.json"),
    ]
    with closing(OutFolder(tmp_path)) as folder:
        for each in reports:
            for failure in (failure for failure in each.failures if failure is not lost):
                files.write_evidence(folder, each, failure)
        files.write_reports(folder, reports)
    texts = {path: path.read_text() for path in tmp_path.rglob("*.html")}
    followed = set()
    for path, text in texts.items():
        for link in map(urlsplit, re.findall(r'<a [^>]*href="(.*?)"', text)):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.is_file(), link
            assert not link.fragment or f'id="{link.fragment}"' in texts[target], link
            followed.add(target.name)
    assert followed == {"index.html", "report.html", "add-8UC1.c", "add-8UC1.json", "host-8UC1.json"}
    assert "cases/lost" not in texts[tmp_path / "acme-gpu/report.html"]


def test_a_report_of_version_1_has_its_pictures_and_claims_no_unit():
    page = device_page(load_report(ROOT / "tests/stored/v1/report.json"))
    assert re.search("row 0, column 0, channel 0: wrong value.*Expected 0 0 255 After", section(page, "findings"))
    assert section(page, "accuracy").endswith("Unit not recorded add 255 / 0 failed")


def probe(name, status="pass", **changes):
    return result(name, status, family="cl_maths", **changes)


def test_probes_have_their_own_accuracy_table_and_no_bar_without_a_bound():
    exact = probe("cl_hadd-int", "fail")
    exact.failure.wrong_elements = 1
    sample = report(
        exact,
        probe("cl_cos-float", worst_error=1.5, allowed_error=4, error_unit="float"),
        probe("cl_mix-float", worst_error=0.25, allowed_error=1, error_unit="bound"),
        probe("cl_native_cos-float", worst_error=900, no_bound=True, error_unit="float"),
    )
    page = device_page(sample)
    assert section(page, "accuracy").endswith(
        "Probes Operation Float results, in ULP In multiples of an absolute bound "
        "cl_cos 1.5 / 4 cl_mix 0.25 / 1 cl_native_cos 900 only measured: it has no bound"
    )
    assert page.count('class="bar ') == 2
    assert all(f'"{text}"' in page for text in ("1.5 ULP, 4 allowed", "0.25 times the bound", "900 ULP, no bound"))


def test_a_probes_finding_names_the_operations_that_it_breaks():
    failures = [probe("cl_cos-float2", "fail"), *(result(f"polar-32FC{n}", "fail") for n in (2, 3))]
    assert "fail because of it: polar ." in section(device_page(report(*failures)), "findings")
