"""Subdivision is checked against the shapes that the coarse grids were sampled from."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clothsim import Simulation
from clothsim.geometry.mesh import Mesh
from clothsim.geometry.topology import facing_corners
from clothsim.model.assembly import assemble
from clothsim.model.validation import validate_scene
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.edging import Edge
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


def test_a_meshs_crease_stays_sharp_and_a_fine_grid_is_left_alone():
    tent = Mesh([[0, 1, 0], [1, 1, 0], [0, 2, 1], [0, 2, -1]], [[0, 1, 2], [1, 0, 3]])
    scenery, smoothing = smoothed({"mesh": tent})
    _, y, z = smoothing.scenery.positions.T
    np.testing.assert_allclose(y - 1, np.abs(z), atol=1e-6)
    assert len(y) == 25 and Smoothing.depth(scenery, 4 * len(scenery.positions) - 1) == 0


def test_an_irregular_tube_is_rounded_with_no_crack_where_its_uvs_part():
    random = np.random.default_rng(0)
    rows, columns = np.mgrid[:9, :12] + random.uniform(-0.2, 0.2, (2, 9, 12))
    angles, here = columns.ravel() * np.pi / 6, np.arange(96).reshape(8, 12)
    points = np.column_stack([0.1 * np.sin(angles), 0.05 * rows.ravel(), 0.1 * np.cos(angles)])
    quads = np.stack([here, np.roll(here, -1, 1), np.roll(here, -1, 1) + 12, here + 12], -1)
    quads = np.array([np.roll(quad, random.integers(2)) for quad in quads.reshape(-1, 4)])
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    uvs = np.dstack([np.unwrap(angles[faces]) / 10, points[faces, 1]])
    fine = smoothed({"mesh": Mesh(points, faces, uvs)})[1].scenery
    assert (facing_corners(fine.triangles) < 0).sum() == len(fine.edging) == 2 * 12 * 4
    (surface,) = fine.surfaces
    x, y, z = fine.positions[surface.vertices].T
    middles = points[faces].mean(axis=1)
    sag_of_a_facet = 0.1 - np.hypot(middles[:, 0], middles[:, 2]).mean()
    assert np.abs(np.hypot(x, z) - 0.1).mean() < 0.6 * sag_of_a_facet
    assert np.median(np.abs(surface.uvs[:, 1] - y)) < 1e-5  # Its print is not warped.


def lengths_by_kind(scenery):
    ends = scenery.positions[scenery.edging[:, :2]]
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    return [lengths[scenery.edging[:, 2] == kind].sum() for kind in Edge]


def test_a_dart_is_stitched_to_its_tip_and_the_rest_is_hem():
    darted = {"start": [0, 0], "darts": [{"width": 0.06, "depth": 0.04}]}
    outline = [darted, [0.3, 0], [0.3, 0.2], [0, 0.2]]
    scenery, smoothing = smoothed({"panels": [{"name": "a", "outline": outline}], "spacing": 0.025})
    for each in (scenery, smoothing.scenery):
        assert lengths_by_kind(each) == pytest.approx([0.94, 0.1, 0], abs=0.01)


def test_a_slanting_cut_loses_its_steps():
    scene = validate_scene({"cloth": [{"grid": {"vertices": 21}, "model": "springs"}]})
    lips = []
    for slant in (1, -1):  # One of them goes across the grid's diagonals.
        with Simulation(scene, "numpy") as simulation:
            simulation.cut((0, 2, 0), [(-0.6, 0, 0.02 - 0.6 * slant), (0.6, 0, 0.02 + 0.6 * slant)])
            scenery = build_scenery(scene, simulation.assembly)[0]
        assert lengths_by_kind(scenery)[:2] == pytest.approx([4, 0])
        fine = Smoothing(scenery, 50_000).scenery
        lips.append([lengths_by_kind(each)[2] / (2 * 2**0.5) for each in (scenery, fine)])
    stepped, smooth = max(lips)
    assert stepped > 1.1 and smooth < 1.02
