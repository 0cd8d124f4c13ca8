import base64
import html as markup
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from sample_reports import accepted, copy_case, device, full_matrix, report, result, run

from clconform.reports.formats.records import GateChange
from clconform.reports.formats.saved_case import Packed
from clconform.reports.writers import html, matrix, pictures

PIXELS = np.arange(36, dtype="u1").reshape(3, 4, 3)


def section(page, name):
    """The words of one section."""
    inside = re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)[0]
    return " ".join(markup.unescape(re.sub("<[^>]*>", " ", inside)).split())


def decode(picture):
    return cv2.imdecode(np.frombuffer(base64.b64decode(picture.uri.split(",")[1]), "u1"), cv2.IMREAD_UNCHANGED)


def marked(drawn, meaning):
    """Where the difference picture has the colour for `meaning`, counted from the ROI's corner."""
    colour = list(bytes.fromhex(dict(pictures.LEGEND.values())[meaning][1:]))
    found = np.argwhere((decode(drawn.panels[2])[..., 2::-1] == colour).all(axis=-1))
    return [(drawn.rows[y], drawn.cols[x]) for y, x in found]


def setting(index, value):
    return lambda buffers, dst: dst.__setitem__(index, value)


def flipping(buffer, offset):
    return lambda buffers, dst: np.invert.at(buffers[buffer], offset)


@pytest.mark.parametrize(
    ("sample", "word"),
    [
        (report(result(), run=run(profile="qualify")), "Qualified"),
        (report(result(), run=run(profile="qualify", ops=["add"])), "Passed"),
        (report(result(), run=run(profile="qualify"), complete=False), "Incomplete"),
        (report(result(status="flaky")), "Failed"),
        (report(), "Nothing ran"),
    ],
)
def test_the_verdict_comes_first(sample, word):
    for page in (html.render_device(sample), html.render_index([sample])):
        assert re.search("<h[12]>([A-Z].*?)<", page)[1] == word
        assert ("qualified" in page.lower()) == (word == "Qualified")
        assert "not Khronos conformance" in page


def test_the_page_names_the_driver_and_its_settings():
    setup = section(html.render_device(report(result(), run=run(build_options=["-cl-mad-enable"]))), "setup")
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
    gaps = section(html.render_device(sample), "not-covered")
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
    page = html.render_device(report(reserved, allowance_reasons={"angle": "Good to 0.3 degrees."}))
    for remark in ("angle Good to 0.3 degrees. 1 5", "wrap 1 6", "not failures", "add 1 7"):
        assert remark in section(page, "allowances")
    assert "add-8UC3 3, not 4" in section(page, "conflicts")
    assert page.index('id="conflicts"') < page.index('id="results"')
    assert 'id="findings"' not in page


def test_worst_errors_keep_floats_and_integers_apart():
    sample = report(
        result("exp-32FC1", worst_error=1, allowed_error=3),
        result("exp-32FC2", worst_error=2, allowed_error=3),
        result("exp-32FC1-to-8U", type="32FC1-to-8U", worst_error=1, allowed_error=1),
        result("add-8UC1"),
    )
    assert section(html.render_device(sample), "accuracy").endswith("64F types exp 1 / 1 2 / 3")


def test_failures_with_one_cause_are_one_finding_with_its_evidence():
    case = copy_case(PIXELS, damage=setting((0, 0, 0), 9))
    page = html.render_device(report(result("add-8UC1", "fail"), result("add-8UC3", "fail", case=case)))
    assert page.count("<article") == 1
    assert page.count("data:image/png") == 3
    assert "clconform replay cases/add-8UC3.json" in section(page, "findings")
    assert 'href="cases/add-8UC3.c"' in page


def test_new_findings_come_before_those_in_the_baseline():
    known = [result(f"add-8UC{channels}", "fail", cause="old fault") for channels in (1, 2)]
    gate = [GateChange(id="min-8UC1", change="new failure")]
    page = html.render_device(report(*known, result("min-8UC1", "fail", cause="new fault"), gate=gate))
    assert re.search("1. new fault.*2. old fault.*known", section(page, "findings"))
    assert section(page, "findings").count("known") == 1
    assert "min-8UC1 new failure" in section(page, "gate")


@pytest.mark.parametrize(
    ("statuses", "state"),
    [
        (["pass", "pass"], "pass"),
        (["pass", "unsupported"], "partial"),
        (["not-offloaded"], "not-offloaded"),
        (["pass", "flaky", "unsupported"], "flaky"),
        (["fail", "crash"], "crash"),
    ],
)
def test_a_cell_shows_its_gravest_status(statuses, state):
    types = ["8UC3", "8UC3-16S-to-32F", "8UC3"]
    results = [result(status=status, type=label) for status, label in zip(statuses, types, strict=False)]
    (row,) = matrix.arrange(results).rows
    assert {name: matrix.state(cell) for name, cell in row.cells.items()} == {"8UC3": state}


def test_the_page_stays_small_when_every_test_fails_in_its_own_way():
    case = copy_case(PIXELS, damage=setting((0, 0, 0), 9))
    sample = full_matrix(lambda name: {"status": "fail", "cause": name, "message": "x" * 9000, "case": case})
    assert len(html.render_device(sample)) < 1_000_000


def test_the_index_sets_devices_side_by_side():
    first = report(result("add-8UC1"), result("add-8UC3"))
    second = report(result("add-8UC1"), result("add-8UC3", "crash"), device=device(folder="second"))
    page = html.render_index([first, second])
    assert 'href="./acme-gpu/report.html"' in page
    assert 'href="./second/report.html"' in page
    assert section(page, "families").endswith("arithmetic 2 pass 1 pass 1 crash")
    assert section(page, "differences").endswith("Test acme-gpu second add-8UC3 pass crash")


def test_importing_the_writer_does_not_import_numpy():
    check = f"import sys, {html.__name__}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parent).returncode == 0


def test_pictures_show_the_pixels_and_the_wrong_one():
    drawn = pictures.draw(copy_case(PIXELS, damage=setting((1, 2, 0), 200)))
    top, left = drawn.rows.index(0), drawn.cols.index(0)
    expected, actual = (decode(panel)[top : top + 3, left : left + 4, :3] for panel in drawn.panels[:2])
    assert (expected == PIXELS).all()
    assert np.argwhere(actual != PIXELS).tolist() == [[1, 2, 0]]
    assert marked(drawn, "wrong") == [drawn.first] == [(1, 2)]
    assert [panel.value for panel in drawn.panels] == ["18, 19, 20", "200, 19, 20", "wrong"]
    assert not drawn.cropped


@pytest.mark.parametrize(
    ("buffer", "offset", "image", "position"),
    [(1, 33 + 12, "dst", (0, 4)), (1, 0, "dst", (-1, -2)), (1, -1, "dst", (3, 6)), (0, 33, "a", (0, 0))],
)
def test_pictures_show_stray_writes(buffer, offset, image, position):
    drawn = pictures.draw(copy_case(PIXELS, damage=flipping(buffer, offset)))
    assert (drawn.image.view.name, marked(drawn, "stray write")) == (image, [position])


def test_pictures_show_a_stray_write_in_padding_that_is_less_than_a_pixel():
    case = copy_case(PIXELS[:1], padding=0)
    view = replace(case.destinations[0], offset=0, step=13)
    before = PIXELS[:1].tobytes() + b"\0"
    buffers, after = ([case.buffers[0], Packed.of(data)] for data in (before, before[:-1] + b"\1"))
    drawn = pictures.draw(replace(case, destinations=[view], buffers=buffers, after=after))
    assert marked(drawn, "stray write") == [(0, 4)]


def test_a_masked_off_pixel_may_not_change_even_to_the_right_value():
    mask = np.eye(3, 4, dtype="u1")[..., None]
    drawn = pictures.draw(copy_case(PIXELS, mask=mask, damage=setting((0, 1), PIXELS[0, 1])))
    assert marked(drawn, "stray write") == [(0, 1)]
    assert marked(drawn, "right") == [(0, 0), (1, 1), (2, 2)]


def test_pictures_tell_tolerated_errors_from_wrong_values():
    ideal = np.array([1, 0, np.nan, 1e308], "f8").reshape(1, 4, 1)
    got = np.array([1.5, -0.0, -np.nan, -1e308]).reshape(ideal.shape)
    ranges = [accepted(ideal, ideal * 1.5, np.isnan(ideal))]
    drawn = pictures.draw(copy_case(ideal, ranges=ranges, damage=setting(..., got)))
    assert marked(drawn, "within the allowed error") == [(0, 0), (0, 2)]
    assert marked(drawn, "wrong") == [(0, 1), (0, 3)]


def test_a_large_image_is_cropped_round_the_first_damage():
    drawn = pictures.draw(copy_case(np.zeros((900, 1200, 1), "u2"), damage=setting((700, 1100), 1)))
    assert drawn.cropped
    assert decode(drawn.panels[0]).shape[:2] == (pictures.MAX_ROWS, pictures.MAX_COLS)
    assert marked(drawn, "wrong") == [(700, 1100)]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({}, "no trace"),
        ({"after": []}, "no pixels back"),
        ({"after": [Packed(size=135, data=b"not zlib")] * 2}, "damaged"),
        ({"buffers": [Packed(size=2**31 - 1, data=b"")]}, "too large"),
    ],
)
def test_a_finding_says_why_it_has_no_pictures(changes, why):
    page = html.render_device(report(result(status="crash", case=copy_case(PIXELS, **changes))))
    assert re.search(f"No pictures: .*{why}", section(page, "findings"))
