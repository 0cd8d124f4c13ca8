"""Faults of real kernels, from the run to the page."""

import re

import numpy as np
from sample_pages import section
from support import ADD, DEVICE, ROOT, check, clconform

from clconform.reports.formats.layout import unpack
from clconform.reports.formats.pattern import Mark
from clconform.reports.formats.storage import load_reports


def test_text_and_pictures_put_a_stray_write_in_one_place(tmp_path):
    kernel = ROOT / "examples/roi_offsets/gray_broken.cl"
    finished = clconform("check", kernel, "--op", "bgr2gray", "--type", "8UC3", "--device", DEVICE, cwd=tmp_path)
    page, junit, summary = (next(tmp_path.rglob(name)).read_text() for name in ("report.html", "junit.xml", "*.md"))
    shown = section(page, "findings")
    [place] = re.findall(r"framed element is at (row -?\d+, column -?\d+, channel 0): stray write", shown)
    assert all(f"buffer, at {place} of its 1 x 1 ROI" in text for text in (finished.text, shown, junit, summary))
    assert "never written" in shown.partition("After the run")[2].partition("the ROI")[0]


def test_stripes_show_on_the_full_size_case(tmp_path):
    finished = check(ADD.replace("x >= cols", "x >= cols || x % 8 == 7"), cwd=tmp_path)
    assert "channel 0 still holds its value from before the run" in finished.text
    [failed] = load_reports(tmp_path / "clconform-report")[0].results
    pattern, [shrunk] = failed.failure.pattern, failed.failure.case.destinations
    assert (shrunk.rows, shrunk.cols, failed.error_unit) == (1, 8, "integer")
    assert min(pattern.image.rows, pattern.image.cols) >= 150
    rows, cols = np.nonzero(unpack(pattern.marks).reshape(pattern.rows, pattern.cols) == Mark.NEVER_WRITTEN)
    assert set(cols + pattern.left) == set(range(7, min(pattern.image.cols, pattern.left + pattern.cols), 8))
    assert len(set(rows)) >= 150
    assert "on a full-size case" in next(tmp_path.rglob("report.html")).read_text()


def test_an_error_is_counted_in_the_unit_of_the_destination(tmp_path):
    finished = clconform("run", "--op", "convert_scale_abs", "--type", "32FC1", "--device", DEVICE, cwd=tmp_path)
    assert {each["error_unit"] for each in finished.results().values() if each["worst_error"]} == {"integer"}
    assert "error unit: integer steps" in next(tmp_path.rglob("junit.xml")).read_text()
