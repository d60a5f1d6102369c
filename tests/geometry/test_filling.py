"""Curves enclose what geometry says, and any outline is filled exactly."""

import numpy as np
import pytest

from clothsim.geometry import curves
from clothsim.geometry.filling import fill, find_crossing
from clothsim.geometry.topology import facing_corners


def assert_fills(outline, spacing):
    points, triangles = fill(outline, spacing)
    a, b, c = points[triangles.T]
    areas = curves.cross(b - a, c - a) / 2 * np.sign(curves.enclosed_area(outline))
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(abs(curves.enclosed_area(outline)))
    assert (facing_corners(triangles) < 0).sum() == len(outline)
    assert len(np.unique(triangles)) == len(points)


@pytest.mark.parametrize(("through", "share"), [((0.6, 0.8), 0.25), ((-0.6, -0.8), 0.75)])
def test_an_arc_takes_the_way_round_that_it_is_shown(through, share):
    arc = curves.arc((1, 0), through, (0, 1))
    assert np.linalg.norm(arc, axis=1) == pytest.approx(1)
    assert curves.length_of(arc) == pytest.approx(2 * np.pi * share, rel=1e-4)


def test_few_segments_enclose_as_much_as_a_parabola():
    points = curves.divided(curves.bezier([(1, 0), (0, 2), (-1, 0)]), 3)
    assert curves.enclosed_area(points) == pytest.approx(4 / 3, rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_a_jagged_star_is_filled_exactly(seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False) + random.uniform(0, 0.2, 30)
    corners = random.uniform(0.2, 1, (30, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    sides = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)
    outline = np.vstack([curves.divided(side, random.integers(2, 9))[:-1] for side in sides])
    assert find_crossing(outline, 0.1) is None
    assert_fills(outline[:: 1 if seed % 2 else -1], 0.1)


@pytest.mark.parametrize("points_up", [3, 5])
def test_the_sides_of_a_slit_stay_apart(points_up):
    down = [(0.5, y) for y in np.linspace(1, 0.5, 6)]
    up = [(0.5, y) for y in np.linspace(0.5, 1, points_up + 1)[1:]]
    outline = np.array([(0, 0), (1, 0), (1, 1), *down, *up, (0, 1)], float)
    assert find_crossing(outline, 0.1) is None
    assert_fills(outline, 0.1)
