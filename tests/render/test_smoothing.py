"""Subdivision is checked against the shapes that the coarse grids were sampled from."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from clothsim.geometry.mesh import Mesh
from clothsim.geometry.topology import facing_corners
from clothsim.model.assembly import assemble
from clothsim.model.validation import validate_scene
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.smoothing import Smoothing


def smoothed(*cloths):
    scene = validate_scene({"cloth": cloths})
    scenery = build_scenery(scene, assemble(scene))[0]
    return scenery, Smoothing(scenery, 50_000)


def face_normals(corners):
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(2, 7), st.integers(2, 7))
def test_a_flat_sheet_keeps_its_area_side_and_print_and_gains_no_crack(columns, rows):
    fine = smoothed({"grid": {"vertices": [columns, rows], "size": [1, 1]}})[1].scenery
    areas = face_normals(fine.positions[fine.triangles])[:, 1] / 2
    assert len(areas) == 32 * (columns - 1) * (rows - 1) and areas.min() > 0
    np.testing.assert_allclose(areas.sum(), 1, rtol=1e-5)
    assert (facing_corners(fine.triangles) < 0).sum() == 8 * (columns + rows - 2)
    (surface,) = fine.surfaces
    np.testing.assert_allclose(surface.weave, fine.positions[surface.vertices, ::2], atol=1e-6)


def test_a_roll_is_rounder_than_its_facets_and_its_pin_stays():
    scenery, smoothing = smoothed({"grid": {"vertices": 13}, "pins": [{"vertices": [84]}]})
    x, _, z = scenery.positions.T
    rolled = np.column_stack([0.2 * np.sin(x / 0.2), 0.2 * np.cos(x / 0.2), z]).astype("f4")
    (surface,) = smoothing.scenery.surfaces
    points = smoothing.positions(rolled)[surface.vertices]
    errors = np.hypot(points[:, 0], points[:, 1]) - 0.2
    sag_of_a_facet = 0.2 * (1 - np.cos(1 / 12 / 0.2 / 2))
    assert np.abs(errors[np.abs(surface.weave[:, 0]) < 0.35]).max() < sag_of_a_facet / 2
    np.testing.assert_allclose(points[84], rolled[84], atol=1e-6)


def test_a_table_does_not_poke_through_a_sharp_fold():
    scenery, smoothing = smoothed({"grid": {"vertices": 21}})
    x, _, z = scenery.positions.T
    # The table fills x < 0 and y < 0, and the cloth rests half its thickness of 4 mm from it.
    folded = np.column_stack([0.002 + np.minimum(x, 0), 0.002 - np.maximum(x, 0), z])
    points = smoothing.positions(folded.astype("f4"))[smoothing.scenery.surfaces[0].vertices]
    assert points[:, :2].max(axis=1).min() > 0


def test_a_mesh_and_a_fine_grid_are_drawn_as_they_are():
    tent = Mesh([[0, 1, 0], [1, 1, 0], [0, 2, 1], [0, 2, -1]], [[0, 1, 2], [1, 0, 3]])
    scenery, smoothing = smoothed({"mesh": tent}, {"grid": {"vertices": 3}})
    fine = smoothing.scenery
    np.testing.assert_array_equal(
        fine.positions[fine.triangles[:2]], scenery.positions[scenery.triangles[:2]]
    )
    assert Smoothing.depth(scenery, 4 * len(scenery.positions) - 1) == 0
