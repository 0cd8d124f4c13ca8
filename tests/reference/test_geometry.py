"""Flips and borders."""

from itertools import product

import numpy as np
import pytest

from clconform.reference.accuracy.traits import IEEE
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operands import Border, Region
from clconform.reference.operation import Maths
from tests.reference.helpers import model, signature_for

PAD_MODES = {"replicate": "edge", "reflect": "symmetric", "reflect101": "reflect", "wrap": "wrap"}


def ramp(rows, cols, channels=3):
    return np.arange(rows * cols * channels, dtype=np.uint8).reshape(rows, cols, channels)


@pytest.mark.parametrize(
    ("name", "wanted"), [("rows", [[2, 3], [0, 1]]), ("cols", [[1, 0], [3, 2]]), ("both", [[3, 2], [1, 0]])]
)
def test_flips(name, wanted):
    assert model(f"flip_{name}", ramp(2, 2, 1)).lo[..., 0].tolist() == wanted


@pytest.mark.parametrize("mode", PAD_MODES)
def test_borders_equal_numpy_pad(mode):
    for rows, cols, width in product((1, 2, 5), (1, 2, 3), (0, 1, 4, 17)):
        image = ramp(rows, cols)
        accepted = model(f"border_{mode}", image, top=width, bottom=2, left=3, right=width)
        np.testing.assert_array_equal(accepted.lo, np.pad(image, [(width, 2), (3, width), (0, 0)], PAD_MODES[mode]))


def test_a_constant_border_is_rounded_and_saturated_for_each_channel():
    accepted = model("border_constant", ramp(1, 1), top=0, bottom=0, left=1, right=0, scalar=(2.5, -1, 3e9))
    assert accepted.lo.tolist() == [[[2, 0, 255], [0, 1, 2]]]


@pytest.mark.parametrize("mode", PAD_MODES)
def test_a_border_shows_the_parent_as_far_as_there_is_one(mode):
    parent = ramp(6, 7)
    operation, widths = CATALOGUE[f"border_{mode}_parent"], {"top": 1, "bottom": 4, "left": 5, "right": 0}
    maths = Maths.of(signature_for(operation.name, [parent.dtype], 3), IEEE)
    [accepted] = operation.accepted(maths, [Region(parent, Border(3, 1, 2, 2))], widths)
    np.testing.assert_array_equal(accepted.lo, np.pad(parent[2:, :5], [(0, 3), (3, 0), (0, 0)], PAD_MODES[mode]))
