"""Sewn panels agree on which side is out, and sides with unequal vertex counts leave no holes."""

import numpy as np
import pytest
from pattern_files import normals_of
from scenes import WEIGHTLESS, run, sheet

from clothsim import Mesh, Simulation, load_scene
from clothsim.model.assembly import assemble
from clothsim.model.cuts import cut_assembly
from clothsim.storage.exporting import surfaces_of


def pillow(upper, lower, pressure=30, **world):
    """Two squares that both face up."""
    cloths = [
        sheet(count, size=0.4, position=(0, height, 0), pressure=pressure, fabric="cotton")
        for count, height in ((upper, 0.005), (lower, -0.005))
    ]
    seams = [{"cloths": (0, 1), "sides": (s, s)} for s in ("left", "right", "top", "bottom")]
    world = {"self_collision": False, "drag": 5} | WEIGHTLESS | world
    return load_scene({"world": world, "cloth": cloths, "seam": seams})


def distances_to(line, points):
    steps, offsets = np.diff(line, axis=0), points[:, None] - line[:-1]
    shares = (np.vecdot(offsets, steps) / np.vecdot(steps, steps)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(axis=1)


def test_a_pillow_of_two_like_squares_faces_out_and_swells_in_place(fastest):
    scene = pillow(6, 6)
    with Simulation(scene, *fastest) as simulation:
        start, triangles, assembly = simulation.positions, simulation.triangles, simulation.assembly
        for _ in range(20):
            simulation.step()
        heights = simulation.positions[:, 1]
    assert (normals_of(start, triangles)[:, 1] * start[triangles[:, 0], 1] > 0).all()
    assert heights.max() > 0.05 and heights.min() < -0.05
    assert np.array_equal(surfaces_of(scene, assembly)[1].triangles + 36, triangles[50:])
    assert np.array_equal(cut_assembly(assembly, np.array([[1, 0]])).turned, assembly.turned)


def test_a_turned_face_of_a_mesh_keeps_its_uvs():
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    points = np.vstack([corners - (0, 0, 0.1), corners + np.array([0, 0, 0.1])])
    mesh = Mesh(points, [(0, 1, 2), (3, 4, 5)], points[:, :2], [(0, 3), (1, 4), (2, 5)])
    scene = load_scene({"cloth": [{"mesh": mesh}]})
    (surface,) = surfaces_of(scene, assemble(scene))
    assert surface.triangles.tolist() == [[2, 1, 0], [3, 4, 5]]
    assert np.array_equal(surface.uvs, points[surface.triangles, :2])


@pytest.mark.parametrize("reverse", [False, True])
def test_unequal_sides_of_one_length_are_sewn_without_strain(reverse):
    seam = {"cloths": (0, 1), "sides": ("right", "left"), "reverse": reverse}
    assembly = assemble(load_scene({"cloth": [sheet(3, 17), sheet(3, 21)], "seam": [seam]}))
    one, other = assembly.positions[assembly.seams.T, 2]
    assert one == pytest.approx(-other if reverse else other, abs=1e-6)


@pytest.mark.parametrize("fine", [7, 11])
def test_pressure_opens_no_hole_between_unequal_sides(target, fine):
    path = run(pillow(5, fine, substeps=20), target, 20)
    coarse, other = path[-1, :5], path[-1, 25 : 25 + fine]
    assert np.ptp(path[-1, :, 1]) > 0.05
    assert distances_to(coarse, other).max() < 0.001


def test_a_coarse_cuff_stays_open():
    sides = [{"cloths": (0, 1), "sides": (side, side)} for side in ("left", "right")]
    cloths = [sheet(2, 4), sheet(3, 4, position=(0, 0.1, 0))]
    assert not assemble(load_scene({"cloth": cloths, "seam": sides})).gaps
