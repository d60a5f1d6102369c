import hashlib

import numpy as np
import pytest
from garments import sheet, together, trimmed, two_panels
from scipy.spatial.transform import Rotation

from clothsim import Mesh
from clothsim.geometry.measures import crossings
from clothsim.geometry.stand_in.building import stand_in_for
from clothsim.geometry.stand_in.carrying import Carrier
from clothsim.geometry.topology import unique_edges


def lengths(mesh):
    return np.linalg.norm(np.subtract(*mesh.positions[unique_edges(mesh.triangles).T]), axis=1)


def smallest_angle(mesh):
    corners = mesh.positions[mesh.triangles]
    sides = np.roll(corners, 1, axis=1) - corners
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    return np.degrees(np.arccos(-(sides * np.roll(sides, 1, axis=1)).sum(axis=2).min()))


def euler(mesh):
    return len(mesh) - len(unique_edges(mesh.triangles)) + len(mesh.triangles)


def carried(mesh, spacing, motion):
    stand_in = stand_in_for(mesh, spacing)
    rest = stand_in.mesh.positions
    carrier = Carrier(stand_in, rest, mesh.positions, mesh.seams, np.zeros(len(rest), bool))
    return carrier.positions(motion(rest).astype(np.float32))


def rolled(points, radius=0.2):
    """Bent round a cylinder without stretching."""
    x, y, z = points.T
    return np.column_stack(
        [(radius + z) * np.sin(x / radius), y, (radius + z) * np.cos(x / radius)]
    )


@pytest.mark.parametrize(
    ("columns", "rows", "seed"), [(2, 2, 0), (60, 3, 1), (50, 50, 2), (9, 90, 3)]
)
def test_slivers_become_even_triangles_within_the_same_outline(columns, rows, seed):
    even = stand_in_for(sheet(columns, rows, seed=seed), 0.06).mesh
    assert 0.03 < lengths(even).min() < lengths(even).max() < 0.09
    assert smallest_angle(even) > 25
    assert even.area == pytest.approx(0.6, rel=1e-9) and euler(even) == 1
    first, second, third = even.positions[even.triangles.T]
    assert (np.cross(second - first, third - first)[:, 2] > 0).all()


def test_a_curved_surface_is_followed_and_keeps_its_weave():
    flat = sheet(81, 21)
    even = stand_in_for(Mesh(rolled(flat.positions), flat.triangles, flat.uvs), 0.06).mesh
    assert np.hypot(*even.positions.T[::2]) == pytest.approx(0.2, abs=2e-4)
    assert even.uvs[..., 1] == pytest.approx(even.positions[even.triangles, 1], abs=1e-5)


def test_the_weave_is_not_smeared_across_a_seam_of_the_uvs():
    flat = sheet()
    is_turned = flat.positions[flat.triangles, 0].mean(axis=1) > 0.5
    uvs = np.where(is_turned[:, None, None], flat.uvs[..., ::-1] + 5, flat.uvs)
    even = stand_in_for(Mesh(flat.positions, flat.triangles, uvs), 0.06).mesh
    corners = even.positions[even.triangles, :2]
    is_turned = corners[..., 0].mean(axis=1) > 0.5
    wanted = np.where(is_turned[:, None, None], corners[..., ::-1] + 5, corners)
    assert even.uvs == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("rows", [3, 31])
def test_every_vertex_along_a_seam_is_stitched_to_the_one_opposite(rows):
    even = stand_in_for(two_panels(rows), 0.06).mesh
    along = np.flatnonzero(np.isclose(abs(even.positions[:, 0] - 0.6), 0.1))
    assert sorted(even.seams.ravel()) == along.tolist() and len(even.seams) == 11
    assert np.subtract(*even.positions[even.seams.T, 1]) == pytest.approx(0)


def test_a_hem_and_a_button_are_carried_and_not_simulated():
    mesh = trimmed()
    even = stand_in_for(mesh, 0.06).mesh
    assert not even.positions[:, 2].any() and euler(even) == 1
    assert even.area == pytest.approx(0.56) and not len(crossings(even.positions, even.triangles))
    button = carried(mesh, 0.06, rolled)[-9:]
    assert np.hypot(*button[0, ::2]) == pytest.approx(0.204, abs=2e-4)
    assert np.linalg.norm(button[8] - button[0]) == pytest.approx(0.015 * 2**0.5, rel=0.02)


def test_a_patch_is_carried_but_a_piece_that_lies_apart_is_simulated():
    piece = sheet(5, 5, (0.2, 0.2))
    mesh = together((sheet(), 0), (piece, (0.1, 0.1, 0.003)), (piece, (0.5, 0.1, 0.2)))
    assert set(stand_in_for(mesh, 0.06).mesh.positions[:, 2].round(6)) == {0, 0.2}


def test_a_small_hole_is_closed_and_a_large_one_stays():
    flat = sheet()
    centres = flat.positions[flat.triangles, :2].mean(axis=1)
    is_gone = (abs(centres - (0.7, 0.3)) < 0.1).all(axis=1)
    is_gone[410] = True
    even = stand_in_for(Mesh(flat.positions, flat.triangles[~is_gone]), 0.06).mesh
    assert euler(even) == 0 and even.area == pytest.approx(0.56)


def test_a_rigid_motion_is_carried_exactly():
    mesh, turn = trimmed(), Rotation.from_rotvec([1, -2, 0.5])
    moved = carried(mesh, 0.06, lambda points: turn.apply(points.copy()) + 3)
    assert moved == pytest.approx(turn.apply(mesh.positions.copy()) + 3, abs=5e-6)


def test_a_bend_is_carried_without_the_facets():
    radii = np.hypot(*carried(sheet(), 0.06, rolled).T[::2]).reshape(31, 41)[4:-4, 4:-4]
    sag_of_a_facet = 0.06**2 / (8 * 0.2)
    assert abs(radii - 0.2).max() < sag_of_a_facet / 5


def test_a_closed_seam_is_carried_without_a_crack():
    mesh = two_panels()

    def sewn(points):
        x, y = points[:, 0] - 0.2 * (points[:, 0] > 0.6) - 0.5, points[:, 1]
        return np.column_stack([x, y, 0.05 * np.sin(20 * y) * (1 + 9 * x) + abs(x)])

    assert np.subtract(*carried(mesh, 0.06, sewn)[mesh.seams.T]) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_any_mesh_at_any_spacing_gives_a_sound_one(seed):
    random, flat = np.random.default_rng(seed), sheet(12, 10, seed=seed)
    points = rolled(flat.positions) + random.normal(0, 0.004 * (seed % 3), flat.positions.shape)
    kept = flat.triangles[random.random(len(flat.triangles)) > 0.1 * (seed % 4)]
    used, triangles = np.unique(kept, return_inverse=True)
    seams = random.integers(len(used), size=(seed % 5, 2))
    mesh = Mesh(points[used], triangles.reshape(-1, 3), flat.positions[used, :2], seams)
    spacing = 0.07 * 40 ** random.random() ** 2
    even = stand_in_for(mesh, spacing).mesh
    assert len(np.unique(np.sort(even.triangles), axis=0)) == len(even.triangles)
    assert len(np.unique(even.triangles)) == len(even) and lengths(even).min() > 0
    assert carried(mesh, spacing, lambda rest: rest) == pytest.approx(mesh.positions, abs=1e-5)


def test_the_bits_are_the_same_everywhere():
    """A change here changes what every saved scene with a `spacing` simulates."""
    flat = sheet()
    x, y, _ = flat.positions.T
    even = stand_in_for(Mesh(np.column_stack([x, y, x * x * y]), flat.triangles), 0.06).mesh
    digest = hashlib.sha256(even.positions.tobytes() + even.triangles.tobytes()).hexdigest()
    assert digest[:16] == "4960fcf51c061a07"


@pytest.mark.parametrize(
    ("name", "spacing"), [("tshirt", 0.5), ("tshirt-dirty", 0.05), ("flag", 15)]
)
def test_published_meshes_keep_their_openings_and_gain_no_crossing(shared, name, spacing):
    from clothsim.geometry.repair import load_mesh

    mesh = load_mesh(shared / "meshes" / f"{name}.obj")
    even = stand_in_for(mesh, spacing).mesh
    assert euler(even) == euler(mesh) and even.area == pytest.approx(mesh.area, rel=0.01)
    assert smallest_angle(even) > 20 and not len(crossings(even.positions, even.triangles))
