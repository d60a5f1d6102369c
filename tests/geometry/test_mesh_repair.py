"""Repair gives back the surface that the file was meant to hold, and says what it did."""

import itertools
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from mesh_files import dirty_patch, halves, obj_text, patch
from scipy.spatial import KDTree

from clothsim import ClothsimError
from clothsim.geometry.repair import load_mesh
from clothsim.geometry.triangulation import triangulate

POSITIONS, QUADS, UVS = patch()
TRIANGLES = halves(QUADS)
seeds = st.integers(0, 2**32)


@pytest.fixture
def repaired(tmp_path):
    def load(*parts, **more):
        (tmp_path / "a.obj").write_text(obj_text(*parts, **more))
        return load_mesh(tmp_path / "a.obj")

    return load


def surface(mesh):
    return trimesh.Trimesh(mesh.positions, mesh.triangles, process=False)


@given(seed=seeds)
def test_a_clean_mesh_keeps_its_order_and_has_nothing_to_report(repaired, seed):
    order = np.random.default_rng(seed).permutation(len(POSITIONS))
    positions, triangles = POSITIONS[order], np.argsort(order)[TRIANGLES]
    mesh = repaired(positions, triangles)
    np.testing.assert_array_equal(mesh.positions, positions)
    np.testing.assert_array_equal(mesh.triangles, triangles)
    assert mesh.source.report == ()


@given(seed=seeds, scale=st.sampled_from([1e-3, 1, 1e3]), crack=st.sampled_from([0, 1e-7]))
def test_a_shuffled_soup_of_triangles_becomes_the_ball_it_was(repaired, seed, scale, crack):
    random, ball = np.random.default_rng(seed), trimesh.creation.icosphere(1, scale)
    corners = ball.triangles[random.permutation(80)]
    corners[:20] = corners[:20, ::-1]
    corners = np.concatenate([corners, corners[-3:, ::-1], corners[:5, [0, 1, 1]]])
    positions = np.vstack([corners.reshape(-1, 3), [9 * scale] * 3])
    positions += crack * scale * random.uniform(-1, 1, positions.shape)
    mesh = repaired(positions, np.arange(len(positions) - 1).reshape(-1, 3))
    assert (len(mesh), len(mesh.triangles)) == (42, 80)
    assert surface(mesh).is_watertight and surface(mesh).is_winding_consistent
    assert surface(mesh).volume == pytest.approx(ball.volume, rel=1e-5)
    followed = mesh.positions[mesh.source.vertices]
    np.testing.assert_allclose(followed[:-1], positions[:-1], atol=1e-6 * scale)
    assert mesh.source.report == (
        "welded 222 split vertices",
        "dropped 5 degenerate faces",
        "dropped 3 doubled faces",
        "turned over 20 faces",
        "dropped 1 unused vertex",
    )


@given(seed=seeds, corners=st.integers(4, 14))
def test_a_concave_polygon_is_covered_exactly_once(repaired, seed, corners):
    random = np.random.default_rng(seed)
    angles = (np.arange(corners) + random.uniform(0, 0.8, corners)) * 2 * np.pi / corners
    x, y = random.uniform(0.1, 1, corners) * [np.cos(angles), np.sin(angles)]
    across, up = np.linalg.qr(random.normal(size=(3, 2)))[0].T
    mesh = repaired(np.outer(x, across) + np.outer(y, up), [range(corners)])
    assert len(mesh.triangles) == corners - 2
    assert surface(mesh).area == pytest.approx((x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2)
    np.testing.assert_allclose(surface(mesh).face_normals @ np.cross(across, up), 1)


def test_a_corner_on_a_straight_side_stays_joined_to_its_neighbour(repaired):
    outline = [(0, 0), (1, 0), (2, 0), (2, 2), (0, 2), (1, -1)]
    mesh = repaired([(x, y, 0) for x, y in outline], [range(5), (1, 0, 5), (2, 1, 5)])
    assert len(mesh.triangles) == 5 and surface(mesh).area == pytest.approx(5)
    assert surface(mesh).euler_number == 1


def outline(steps):
    """An L of area 3, with this many corners along each of its six sides."""
    turns = np.array([(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)])
    sides = np.linspace(turns, np.roll(turns, -1, axis=0), steps, endpoint=False, axis=1)
    return sides.reshape(-1, 3), [range(6 * steps)]


@pytest.mark.parametrize("steps", [2, 3, 64])
def test_every_corner_along_the_sides_of_a_concave_polygon_is_used(repaired, steps):
    mesh = repaired(*outline(steps))
    assert (len(mesh), len(mesh.triangles)) == (6 * steps, 6 * steps - 2)
    assert surface(mesh).area == pytest.approx(3) and surface(mesh).euler_number == 1


def test_the_work_on_a_concave_polygon_grows_with_its_corners():
    def lines_run(steps):
        count = itertools.count()

        def trace(*_):
            next(count)
            return trace

        positions, earlier = outline(steps)[0], sys.gettrace()
        sys.settrace(trace)
        try:
            triangulate(positions, np.arange(6 * steps), np.array([6 * steps]))
        finally:
            sys.settrace(earlier)
        return next(count)

    assert lines_run(256) < 6 * lines_run(64)


def test_a_concave_polygon_past_the_limit_is_refused(repaired):
    with pytest.raises(ClothsimError, match=r"a\.obj: a face has 50,004 corners"):
        repaired(*outline(8334))


def test_welding_keeps_the_uvs_on_both_sides_of_a_seam(tmp_path):
    path, _, uvs = dirty_patch(tmp_path)
    mesh = load_mesh(path)
    np.testing.assert_array_equal(mesh.triangles, TRIANGLES)
    np.testing.assert_array_equal(mesh.uvs, uvs)


def test_a_turned_face_takes_its_uvs_along(repaired):
    triangles = TRIANGLES.copy()
    triangles[3] = triangles[3, ::-1]
    np.testing.assert_array_equal(repaired(POSITIONS, triangles, UVS).uvs, UVS[TRIANGLES])


@pytest.mark.parametrize(("inward", "faces_out"), [(5, True), (50, True), (63, False), (64, False)])
def test_a_sleeve_faces_out_unless_nearly_all_its_faces_say_otherwise(repaired, inward, faces_out):
    tube = trimesh.creation.cylinder(0.1, 0.3, 32)
    walls = tube.faces[np.abs(tube.face_normals[:, 2]) < 0.5]
    walls[:inward] = walls[:inward, ::-1]
    sleeve = surface(repaired(tube.vertices + 7, walls))
    outward = ((sleeve.triangles_center - 7) * sleeve.face_normals).sum(axis=1) > 0
    assert outward.tolist() == [faces_out] * 64


def test_parts_that_touch_at_a_point_stay_apart(repaired):
    positions = np.vstack([POSITIONS, -POSITIONS])
    assert surface(repaired(positions, [*TRIANGLES, *TRIANGLES + 12])).body_count == 2


def test_panels_that_are_sewn_together_are_not_welded(repaired):
    positions = np.vstack([POSITIONS, POSITIONS * [-1, 1, 1]])
    mesh = repaired(positions, [*TRIANGLES, *TRIANGLES + 12], lines=[(0, 12), (3, 15)])
    assert len(mesh) == 24 and mesh.seams.tolist() == [[0, 12], [3, 15]]


def test_only_loose_edges_are_sewn_and_a_thread_joins_its_ends(repaired):
    positions = np.vstack([(0, 1, 0), (0, 2, 0), POSITIONS])
    mesh = repaired(positions, TRIANGLES + 2, lines=[(2, 3), (2, 13), (13, 2), (5, 0, 1, 10)])
    assert np.sort(mesh.seams).tolist() == [[0, 11], [3, 8]]


def test_a_dropped_vertex_follows_the_nearest_that_is_kept(repaired):
    mesh = repaired(np.vstack([POSITIONS, POSITIONS[6] + 0.01]), TRIANGLES)
    assert mesh.source.vertices.tolist() == [*range(12), 6]


def test_a_fin_and_a_sliver_are_kept_and_reported(repaired):
    positions = np.vstack([POSITIONS, (0.1, 0.5, 0.1), (-1e-4, 0, 0.06)])
    mesh = repaired(positions, [*TRIANGLES, (5, 6, 12), (4, 0, 13)])
    assert len(mesh.triangles) == 14
    assert mesh.source.report == ("kept 1 non-manifold edge", "kept 1 sliver")


def test_a_one_sided_strip_is_left_as_it_is(repaired):
    positions = np.random.default_rng(0).random((5, 3))
    strip = [[k, (k + 1) % 5, (k + 2) % 5] for k in range(5)]
    assert repaired(positions, strip).triangles.tolist() == strip


@pytest.mark.parametrize(
    ("name", "vertices", "triangles", "pieces"),
    [
        ("tshirt", 1426, 2745, 1),
        ("tshirt-dirty", 588 - 44, 1106 - 88, 1),
        ("flag", 540, 1026, 1),
        ("dress-panels", 15656, 29456, 14),
        ("body-quads", 6890, 13776, 1),
    ],
)
def test_other_peoples_garments(shared, name, vertices, triangles, pieces):
    mesh = load_mesh(shared / "meshes" / f"{name}.obj")
    assert (len(mesh), len(mesh.triangles)) == (vertices, triangles)
    assert surface(mesh).body_count == pieces and surface(mesh).is_winding_consistent
    if name.startswith("tshirt"):
        assert surface(mesh).apply_translation(-mesh.positions.mean(axis=0)).volume > 0
    # One of the dress's 827 lines is also the edge of a face.
    assert len(mesh.seams) == (826 if name == "dress-panels" else 0)


def test_a_heap_of_unused_vertices_is_searched_for_once(repaired, monkeypatch):
    searched = []

    class CountingTree(KDTree):
        def query(self, points):
            searched.append(len(points))
            return super().query(points)

    monkeypatch.setattr("clothsim.geometry.repair.KDTree", CountingTree)
    followed = [7, 2] * 50
    mesh = repaired(np.vstack([POSITIONS, POSITIONS[followed] + 1e-3]), TRIANGLES)
    assert mesh.source.vertices[len(POSITIONS) :].tolist() == followed
    assert searched == [2]
