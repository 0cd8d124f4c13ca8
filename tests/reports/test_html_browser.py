"""The pages in Chromium, used as a person would use them."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from sample_pages import device_page
from sample_reports import DEPTHS, awkward_report, copy_case, device, report, result

from clconform.reports.formats.folder import OutFolder
from clconform.reports.formats.records import GateChange
from clconform.reports.writers import files, html
from clconform.reports.writers.damage import find_damage

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DESKTOP, PHONE = {"width": 1200, "height": 600}, {"width": 360, "height": 640}
PROBES = ("cl_cos-float", "cl_cos-float16", "cl_hadd-short4", "cl_convert-float4-int4-rte", "cl_read_image-RG-FLOAT")
ALL = "845 of 845 tests"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


def sample_results():
    case = copy_case(np.ones((3, 12, 3), "u1"), damage=lambda buffers, dst: dst[1:].fill(0))
    pattern = find_damage(case, None).pattern()
    for op in ("abs", "absdiff", *(f"op{number:02}" for number in range(27))):
        yield from (result(f"{op}-{depth}C{channels}") for depth in DEPTHS for channels in "1234")
    for depth in DEPTHS:
        failed = result(f"abs-{depth}C2-vec4", "fail", "overflow", case=case, worst_error=9, error_unit="integer")
        failed.failure.pattern = pattern
        yield failed
        yield result(f"op03-{depth}C4-vec8", "unsupported")
        yield from (
            result(f"other-{depth}C1{path}", "crash", f"fault in {depth}", family="rest") for path in ("", "-a")
        )
    yield from (result(name, type=name.partition("-")[2], family="probes") for name in PROBES)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    reports = [report(*sample_results()), report(result("abs-8UC2-vec4"), device=device(folder="b", name="Other"))]
    with closing(OutFolder(tmp_path_factory.mktemp("out"))) as folder:
        for each in reports[0].failures:
            files.write_evidence(folder, reports[0], each)
        files.write_reports(folder, reports)
    return folder.root


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, with a list of its script errors and its requests for anything but a local page."""
    with sync_playwright() as playwright:
        page, problems = (
            playwright.chromium.launch(executable_path=CHROMIUM, args=[*OFFLINE, "--disable-gpu"]).new_page(),
            [],
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        yield page, problems


@pytest.fixture
def blank(tab):
    page, problems = tab
    problems.clear()
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
    yield page
    assert not problems


@pytest.fixture
def page(blank, out):
    blank.goto((out / "acme-gpu/report.html").as_uri())
    return blank


def show(page, text, folder):
    (folder / "page.html").write_text(text, encoding="utf-8")
    page.goto((folder / "page.html").as_uri())


def counts(page, text):
    expect(page.locator("output")).to_have_text(text)


def search(page, text):
    page.fill("[name=q]", text)
    page.press("[name=q]", "Enter")
    return page.locator("#matching .ids:visible").all_inner_texts()


def cells(page):
    return page.locator(".matrix td[class]").evaluate_all("cells => cells.map(cell => cell.className)")


def test_a_difference_in_the_index_leads_to_its_test_and_back(blank, out):
    blank.goto((out / "index.html").as_uri())
    blank.click("#differences .fail")
    counts(blank, "1 of 845 tests")
    blank.click("text=All devices")
    assert blank.inner_text("h1") == "2 devices"


def test_the_search_takes_words_in_any_order_and_spelling(page):
    for text in ("abs 32SC2", "32sc2,  ABS", "CV_32SC2 abs", "abs*32SC2"):
        assert search(page, text) == ["abs-32SC2-vec4", "abs-32SC2", "absdiff-32SC2"]
    assert search(page, "cos float") == ["cl_cos-float", "cl_cos-float16"]
    assert search(page, "overflow 8U") == ["abs-8UC2-vec4"]
    assert search(page, "no such (thing") == []
    counts(page, "No test matches.")
    page.fill("[name=q]", "hadd")
    counts(page, "1 of 845 tests")


def test_a_cell_takes_its_colour_from_the_tests_that_match(page):
    search(page, "abs- 8UC2")
    assert cells(page) == ["fail"]
    page.select_option("[name=status]", "pass")
    assert cells(page) == ["pass"]
    page.click("[name=clear]")
    counts(page, ALL)
    page.select_option("[name=family]", "arithmetic")
    page.select_option("[name=status]", "failing")
    assert cells(page) == ["fail"] * 7


def test_the_filter_and_the_tables_agree_after_back_forward_and_reload(page):
    def state():
        return page.input_value("[name=status]"), page.input_value("[name=finding]"), set(cells(page))

    page.select_option("[name=status]", "crash")
    page.click("#finding-1 [data-filter]")
    assert state() == ("", "1", {"fail"})
    page.go_back()
    counts(page, "14 of 845 tests")
    assert state() == ("crash", "", {"crash"})
    page.go_forward()
    page.click("text=All devices")
    page.go_back()
    assert state() == ("", "1", {"fail"})
    page.reload()
    assert state() == ("", "1", {"fail"})


def test_the_keyboard_alone_reaches_a_cell_its_tests_and_their_reproducers(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.ariaLabel")

    page.focus("[name=clear]")
    terms = ["Tab"] * page.locator("#results .legend a").count()
    assert press(*terms, "Tab") == "other: 14 crash"  # failures come first
    assert press("ArrowDown") == "abs: 7 fail, 28 pass"
    assert press("End", "ArrowDown").startswith("absdiff 64FC4 (64-bit float, 4 channels)")
    assert press("ArrowUp", "Home", "ArrowRight", "ArrowRight").endswith("2 channels): 1 fail, 1 pass")
    press("Enter")
    first = page.locator("dialog tbody tr").first
    assert " ".join(first.inner_text().split()).startswith("abs-8UC2-vec4 fail 20 9 steps, 0 allowed batch of 64")
    assert first.get_by_text("Reproducer").get_attribute("href") == "cases/abs-8UC2-vec4.c"
    assert press("Escape").startswith("abs 8UC2")
    assert press("Tab") == "cl_convert: 1 pass"


def test_probes_have_tables_of_their_own_with_types_and_widths(page):
    tables = [page.locator(f"#matrix-{name} th[scope]").all_inner_texts() for name in ("floats", "integers", "others")]
    assert tables == [
        ["float", "1", "4", "16", "cl_convert", "cl_cos"],
        ["short", "4", "cl_hadd"],
        ["", "FLOAT", "cl_read_image RG"],
    ]


def test_a_test_leads_to_its_finding_among_hundreds(blank, tmp_path):
    results = (
        result(f"op{number:03}-8UC1", "timeout", f"fault {number:03}", f"text {number}") for number in range(300)
    )
    show(blank, device_page(report(*results)), tmp_path)
    assert blank.locator(".finding:visible").count() == 15
    blank.locator(".matrix td").last.click()
    blank.click("dialog >> text=fault 299")
    expect(blank.get_by_text("text 299")).to_be_in_viewport()
    expect(blank.locator("dialog")).to_be_hidden()


def test_a_long_list_comes_a_part_at_a_time(page):
    assert len(search(page, "8U")) == 100
    page.click("#matching button")
    assert page.locator("#matching tbody tr").count() == 29 * 4 + 4
    expect(page.locator("#matching button")).to_be_hidden()


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_headings_stay_in_view_and_nothing_widens_the_page(page, out, size):
    page.set_viewport_size(size)
    box = page.locator("#matrix-pixels .scroll")
    box.evaluate("box => { box.scrollTo(9999, 9999); box.scrollIntoView(); scrollBy(0, 200); }")
    page.wait_for_function("() => document.querySelector('.matrix thead').getBoundingClientRect().top >= 43")
    for heading in ("64F", "op26"):
        expect(page.locator("#matrix-pixels th", has_text=heading)).to_be_in_viewport(ratio=0.95)
    search(page, "abs")
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    page.goto((out / "index.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_can_be_read_in_light_and_dark(page, scheme):
    page.emulate_media(color_scheme=scheme)
    pairs = page.locator("h1, h3, pre, a, .quiet, .tag, .values td, th").evaluate_all(
        """elements => [...new Set(elements.map((element) => {
            let behind = element;
            while (getComputedStyle(behind).backgroundColor.startsWith("rgba")) behind = behind.parentElement;
            return (getComputedStyle(element).color + getComputedStyle(behind).backgroundColor).match(/\\d+/g).join();
        }))]"""
    )
    levels = np.array([pair.split(",") for pair in pairs], float).reshape(-1, 2, 3) / 255
    # Luminance and the least contrast are those of the Web Content Accessibility Guidelines.
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    assert ((light.max(axis=1) + 0.05) / (light.min(axis=1) + 0.05)).min() >= 4.5
    assert (np.median(light[:, 1]) < 0.1) == (scheme == "dark")


def test_the_outline_on_a_map_lies_round_the_roi(page):
    picture, outline = (
        page.locator(f"#finding-1 {tag}").first.evaluate("shape => shape.getBoundingClientRect()")
        for tag in ("image", "rect")
    )
    box = outline["x"] - picture["x"], outline["y"] - picture["y"], outline["width"], outline["height"]
    assert [length * 16 / picture["width"] for length in box] == pytest.approx([2, 1, 12, 3], abs=0.2)


def test_a_cell_is_green_only_if_nothing_else_can_be_said_of_it(blank, tmp_path):
    results = [
        *(result(f"add-{depth}C1") for depth in DEPTHS),
        result("add-8UC1-a", "unsupported"),
        result("cl_mad-float", no_bound=True),
        result("add-16UC1-a", conflict="3, not 4"),
        *(result(f"add-{depth}C1-a", "flaky") for depth in ("16S", "32S")),
    ]
    gate = [GateChange(id="add-32SC1-a", change="flaky"), GateChange(id="add-32FC1", change="unexpected pass")]
    sample = report(*results, gate=gate, complete=False, not_run=["add-8SC1-a", "exp-8UC1"])
    show(blank, device_page(sample), tmp_path)
    assert cells(blank) == [
        "partial",
        "partial",
        "conflict",
        "known",
        "flaky",
        "changed",
        "pass",
        "not-run",
        "measured",
    ]
    blank.select_option("[name=status]", "changed")
    assert blank.locator("#matching .notes").all_inner_texts() == ["flaky: wrong value", "unexpected pass"]


def test_a_report_with_no_test_opens(blank, tmp_path):
    show(blank, device_page(report()), tmp_path)
    counts(blank, "0 of 0 tests")


def test_awkward_text_stays_text(blank, tmp_path):
    sample = awkward_report()
    for text in (html.render_index([sample, report(result())]), device_page(sample)):
        show(blank, text, tmp_path)
        assert blank.locator("img").count() == 0
        assert blank.locator(".device").first.inner_text().startswith("</script><img src=x")
    blank.click(".matrix td.fail")
    assert blank.inner_text("dialog .ids").startswith("</script><img src=x")
    assert blank.locator("img").count() == 0
