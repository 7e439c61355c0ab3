"""Boxes for a specification sheet, and the parts of a difference."""

import itertools

import colour
import numpy as np
import pytest

from spdkernel.color import Ellipsoids, ciede2000_metric, cmc_metric
from tests.reference.color import random_colors
from tests.reference.inputs import random_spd

close = np.testing.assert_allclose


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("axes", ["LCH", "Lab"])
@pytest.mark.parametrize("p", [2, 3])
def test_boxes_touch_the_surface_from_inside_and_outside(rng, p, axes):
    centers = random_colors(rng, 50)[:, -p:]
    batch = Ellipsoids(centers, random_spd(rng, 50, p), rng.uniform(0.5, 2, 50))
    hue = np.arctan2(centers[:, -1], centers[:, -2]) * (axes == "LCH")
    frames = np.tile(np.eye(p), (50, 1, 1))
    frames[:, -2:, -2:] = np.array([[np.cos(hue), -np.sin(hue)], [np.sin(hue), np.cos(hue)]]).T

    signs = np.array(list(itertools.product([-1, 1], repeat=p)))
    corners = centers[:, None] + (signs * batch.box("inscribed", axes)[:, None]) @ frames
    close(batch[:, None].distance(corners).max(1), batch.radius)

    surface = batch.boundary(121).reshape(50, -1, p) - centers[:, None]
    close(batch.box("bounding", axes), np.abs(surface @ frames.mT).max(1), rtol=1e-3)


def test_the_boxes_of_a_cmc_tolerance():
    tolerance = Ellipsoids([60, 30, 20], cmc_metric([60, 30, 20]), 1.2)
    close(tolerance.box("bounding"), tolerance.tolerances())
    close(tolerance.box(), tolerance.tolerances() / 3**0.5)


def test_components_are_the_cies(rng):
    standards = random_colors(rng, 500) * [1, 0.1, 0.1]
    samples = standards + rng.normal(0, 3, (500, 3))
    (L1, C1, h1), (L2, C2, h2) = colour.Lab_to_LCHab([standards, samples]).mT
    turn = np.radians((h2 - h1 + 180) % 360 - 180)
    expected = np.c_[L2 - L1, C2 - C1, 2 * np.sqrt(C1 * C2) * np.sin(turn / 2)]
    batch = Ellipsoids(standards, np.eye(3))
    close(batch.components(samples), expected, atol=1e-12)
    close(batch.section().components(samples[:, 1:]), expected[:, 1:], atol=1e-12)


@pytest.mark.parametrize(
    ("standard", "step", "letter"),
    [
        ([50, 60, 0], [1.2, 3, 0], "L"),  # The largest part in CIELAB is not the worst.
        ([50, 60, 0], [0.5, 3, 0], "C"),
        ([50, 0, 60], [0.5, 2, 3], "H"),
        ([50, 0, 0], [0.5, 0, 1], "C"),  # A grey has no hue to lose.
        ([50, 0, 0], [1, 0, 0.8], "L"),
        ([50, 0, 0], [1, 0.8, 0], "C"),
        ([50, 9, 9], [0, 0, 0], ""),
    ],
)
def test_blame(standard, step, letter):
    tolerance, sample = Ellipsoids(standard, ciede2000_metric(standard)), np.add(standard, step)
    assert tolerance.blame(sample) == letter
    assert tolerance[None].blame([[sample]] * 2).tolist() == [[letter]] * 2
