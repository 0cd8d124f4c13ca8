"""A finding's pictures: values round the fault, and the map of all its errors."""

import base64
import re

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from sample_pages import device_page, section
from sample_reports import accepted, copy_case, report, result

from clconform.reports.formats.pattern import Mark
from clconform.reports.formats.saved_case import Packed
from clconform.reports.writers import pattern_map, pictures
from clconform.reports.writers.damage import PATTERN_COLS, PATTERN_ROWS, find_damage

PIXELS = np.arange(36, dtype="u1").reshape(3, 4, 3)


def draw(case, **changes):
    return pictures.draw(replace(result(status="fail", case=case).failure, **changes))


def marked(drawn, mark):
    cells = [(y, x) for y, row in enumerate(drawn.after) for x, cell in enumerate(row) if cell.mark is mark]
    return [(drawn.rows[y], drawn.cols[x]) for y, x in cells]


def texts_at_the_fault(drawn):
    y, x = drawn.rows.index(drawn.first.row), drawn.cols.index(drawn.first.col)
    return [panel[y][x].text for panel in (drawn.before, drawn.expected, drawn.after)]


def dots(pattern, mark):
    """Where the map's picture has a mark's colour, counted from the ROI's corner."""
    png = base64.b64decode(pattern_map.draw(pattern).uri.split(",")[1])
    picture = cv2.imdecode(np.frombuffer(png, "u1"), cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]]
    found = np.argwhere((picture == list(bytes.fromhex(pattern_map.COLOURS[mark][1:]))).all(axis=-1))
    return [(pattern.top + y, pattern.left + x) for y, x in found]


def setting(index, value):
    return lambda buffers, dst: dst.__setitem__(index, value)


def flipping(buffer, offset):
    return lambda buffers, dst: np.invert.at(buffers[buffer], offset)


@pytest.mark.parametrize("channel", range(4))
def test_the_channel_that_is_wrong_is_the_one_drawn(channel):
    pixels = np.arange(48, dtype="u1").reshape(3, 4, 4)
    drawn = draw(copy_case(pixels, damage=setting((1, 2, channel), 200)))
    assert (drawn.first, marked(drawn, Mark.WRONG)) == ((1, 2, channel), [(1, 2)])
    assert texts_at_the_fault(drawn) == ["90", str(24 + channel), "200"]
    assert (drawn.whole, drawn.other_channels) == (None, [])


@pytest.mark.parametrize(("right", "got"), [(1, np.nextafter(1, 2)), (0.0, -0.0), (5e-324, 0), (np.inf, np.nan)])
def test_values_that_would_be_the_same_grey_are_told_apart(right, got):
    drawn = draw(copy_case(np.full((1, 1, 1), right, "f8"), damage=setting(..., got)))
    assert texts_at_the_fault(drawn)[1:] == [str(float(right)), str(float(got))]


def test_an_element_never_written_does_not_read_as_a_value():
    case = copy_case(PIXELS, damage=setting((0, [1, 2], 1), [90, 91]))
    drawn = draw(case)
    assert (marked(drawn, Mark.NEVER_WRITTEN), marked(drawn, Mark.WRONG)) == ([(0, 1)], [(0, 2)])
    after = section(device_page(report(result(status="fail", case=case))), "findings").partition("After the run")[2]
    assert " 1 never written 91 10 " in after


def test_a_destination_whose_first_value_counts_is_not_called_never_written():
    case = copy_case(PIXELS, damage=setting((0, 1, 1), 90))
    assert marked(draw(replace(case, destinations=[replace(case.destinations[0], in_out=True)])), Mark.WRONG) == [
        (0, 1)
    ]


@pytest.mark.parametrize(
    ("buffer", "offset", "image", "position"),
    [(1, 33 + 13, "dst", (0, 4, 1)), (1, 0, "dst", (-1, -2, 0)), (1, -1, "dst", (3, 6, 2)), (0, 33, "a", (0, 0, 0))],
)
def test_stray_writes_are_shown(buffer, offset, image, position):
    drawn = draw(copy_case(PIXELS, damage=flipping(buffer, offset)))
    assert (drawn.image.view.name, drawn.first, marked(drawn, Mark.STRAY)) == (image, position, [position[:2]])


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({}, (0, 0, 0)),
        ({"kinds": ["wrote outside the ROI"]}, (3, 6, 2)),
        ({"fault_at": (1, 33 + 27 + 4)}, (1, 1, 1)),
        ({"fault_at": (7, 0)}, (0, 0, 0)),
        ({"fault_at": (1, -5)}, (0, 0, 0)),
    ],
)
def test_the_frame_is_on_the_fault_that_the_text_names(changes, first):
    def damage(buffers, dst):
        dst[:] += 100
        buffers[1][-1] ^= 1

    assert draw(copy_case(PIXELS, damage=damage), **changes).first == first


def test_a_stray_write_in_padding_that_is_less_than_an_element_is_given_as_bytes():
    pixels = PIXELS[:1].astype("u2")
    case = copy_case(pixels, padding=0)
    view = replace(case.destinations[0], offset=0, step=25)
    buffers, after = ([case.buffers[0], Packed.of(pixels.tobytes() + last)] for last in (b"\0", b"\1"))
    drawn = draw(replace(case, destinations=[view], buffers=buffers, after=after))
    assert (marked(drawn, Mark.STRAY), texts_at_the_fault(drawn)) == ([(0, 4)], ["0x00", "0x00", "0x01"])


def test_a_masked_off_pixel_may_not_change_even_to_the_right_value():
    mask = np.eye(3, 4, dtype="u1")[..., None]
    drawn = draw(copy_case(PIXELS, mask=mask, damage=setting((0, 1), PIXELS[0, 1])))
    assert marked(drawn, Mark.STRAY) == [(0, 1)]
    assert marked(drawn, Mark.IDEAL) == [(0, 0), (1, 1), (2, 2)]


def test_tolerated_errors_are_told_from_wrong_values():
    ideal = np.array([1, 0, np.nan, 1e308], "f8").reshape(1, 4, 1)
    got = np.array([1.5, -0.0, -np.nan, -1e308]).reshape(ideal.shape)
    ranges = [accepted(ideal, ideal * 1.5, np.isnan(ideal))]
    pattern = draw(copy_case(ideal, ranges=ranges, damage=setting(..., got))).whole
    assert (dots(pattern, Mark.TOLERATED), dots(pattern, Mark.WRONG)) == ([(0, 0), (0, 2)], [(0, 1), (0, 3)])


def test_a_large_image_is_cropped_round_the_first_fault_and_keeps_its_stripes():
    drawn = draw(copy_case(np.zeros((500, 700, 1), "u1"), damage=setting(np.s_[400, 600::2], 1)))
    assert marked(drawn, Mark.WRONG) == [(400, 600), (400, 602)]
    assert (drawn.whole.rows, drawn.whole.cols, drawn.whole.bad_pixels) == (PATTERN_ROWS, PATTERN_COLS, 50)
    assert dots(drawn.whole, Mark.WRONG) == [(400, col) for col in range(600, 700, 2)]
    assert pattern_map.draw(drawn.whole).cropped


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
    page = device_page(report(result(status="crash", case=copy_case(PIXELS, **changes))))
    assert re.search(f"No pictures: .*{why}", section(page, "findings"))


@pytest.mark.parametrize(
    "changes", [{"rows": 0}, {"cols": 2**30}, {"marks": Packed(size=40, data=b"?")}, {"marks": Packed.of(b"\xff" * 40)}]
)
def test_a_damaged_pattern_costs_only_its_map(changes):
    failed = result(status="fail", case=copy_case(PIXELS, damage=setting((0, 0, 0), 9)))
    failed.failure.pattern = replace(find_damage(failed.failure.case, None).pattern(), **changes)
    assert re.search(
        "After the run.*No map: the saved case is damaged", section(device_page(report(failed)), "findings")
    )
