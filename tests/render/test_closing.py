"""A seam is drawn shut once it has closed, and not before."""

import numpy as np
import pytest
from scenes import sheet

from clothsim import load_scene
from clothsim.model.assembly import assemble
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.closing import Closing
from clothsim.render.scenery.smoothing import Smoothing


def side_by_side(gap):
    cloths = [sheet(4, 5, position=(-0.5 - gap, 0, 0)), sheet(4, 7, position=(0.5, 0, 0))]
    scene = load_scene({"cloth": cloths, "seam": [{"cloths": (0, 1), "sides": ("right", "left")}]})
    return build_scenery(scene, assemble(scene))[0]


@pytest.mark.parametrize("is_smoothed", [False, True])
def test_unequal_sides_of_a_wavy_seam_are_drawn_as_one_line(is_smoothed):
    scenery = side_by_side(0)
    positions = scenery.positions.copy()
    positions[:, 1] = 0.03 * np.sin(9 * positions[:, 2])
    if is_smoothed:
        smoothing = Smoothing(scenery, 50_000)
        scenery, positions = smoothing.scenery, smoothing.positions(positions)
    drawn = Closing(scenery).closed(positions)[0]
    sides = [s.vertices[np.abs(scenery.positions[s.vertices, 0]) < 1e-6] for s in scenery.surfaces]
    one, other = (drawn[side[np.argsort(drawn[side, 2])]] for side in sides)
    assert len(one) < len(other)
    for line, points in ((one, other), (other, one)):
        assert np.interp(points[:, 2], line[:, 2], line[:, 1]) == pytest.approx(
            points[:, 1], abs=1e-6
        )


def test_an_open_seam_is_left_as_it_is():
    scenery = side_by_side(0.5)
    positions, twins = Closing(scenery).closed(scenery.positions)
    assert np.array_equal(positions, scenery.positions) and (twins < 0).all()
