"""The shell's forces against an energy written independently, in float64."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import WEIGHTLESS, dome, fan, run, scene_of

from clothsim import Mesh, Simulation, Snapshot
from clothsim.model.motion import rotation_about
from clothsim.physics.tables.shell_rest import triangle_areas

FABRIC = {"density": 1000, "stretch": (9, 3), "shear": 2, "bending": 3e-3, "damping": 0}


def triangle_frame(mesh, face):
    """Rest corners in (warp, weft) coordinates."""
    corners = mesh.positions[mesh.triangles[face]]
    edges, normal = (corners[1:] - corners[0]).T, np.cross(*(corners[1:] - corners[0]))
    warp = edges @ np.linalg.solve((mesh.uvs[face, 1:] - mesh.uvs[face, 0]).T, (1, 0))
    basis = np.array([warp, np.cross(normal, warp)])
    return corners @ (basis / np.linalg.norm(basis, axis=1, keepdims=True)).T


def fold(points, corner, start, end, beyond):
    edge = (points[end] - points[start]) / np.linalg.norm(points[end] - points[start])
    near, far = (np.cross(edge, points[tip] - points[start]) for tip in (corner, beyond))
    return np.arctan2(np.cross(near, -far) @ edge, near @ -far)


def energy(mesh, points):
    areas = triangle_areas(mesh.positions, mesh.triangles)
    total = 0
    for face, corners in enumerate(mesh.triangles):
        flat = triangle_frame(mesh, face)
        gradient = (points[corners[1:]] - points[corners[0]]).T @ np.linalg.inv(
            (flat[1:] - flat[0]).T
        )
        strain = scipy.linalg.polar(gradient)[1] - np.eye(2)
        total += (
            areas[face]
            * (9 * strain[0, 0] ** 2 + 3 * strain[1, 1] ** 2 + 2 * (2 * strain[0, 1]) ** 2)
            / 2
        )
        curvature, free = np.zeros(4), []
        for k in range(3):
            corner, start, end = np.roll(corners, -k)
            side = flat[(k + 2) % 3] - flat[(k + 1) % 3]
            tensor = np.outer((-side[1], side[0]), (-side[1], side[0])).ravel() / np.linalg.norm(
                side
            )
            sharing = np.isin(mesh.triangles, (start, end)).sum(axis=1) == 2
            others = [other for other in np.flatnonzero(sharing) if other != face]
            if not others:
                free.append(tensor)
                continue
            hinge = corner, start, end, np.setdiff1d(mesh.triangles[others[0]], (start, end))[0]
            angle = fold(points, *hinge) - fold(mesh.positions, *hinge)
            curvature += angle * tensor / (areas[face] + areas[others[0]])
        if free:
            free = np.transpose(free)
            curvature -= free @ np.linalg.lstsq(free, curvature)[0]
        total += 3e-3 * areas[face] * (curvature @ curvature) / 2
    return total


def masses_of(mesh, density):
    thirds = np.repeat(triangle_areas(mesh.positions, mesh.triangles) / 3, 3)
    return density * np.bincount(mesh.triangles.ravel(), thirds)[:, None]


def forces(mesh, target, positions, velocities=None, **fabric):
    """Read off the change of velocity in a frame of one substep; the cloth is heavy enough."""
    cloth = {"mesh": mesh, "fabric": FABRIC | fabric}
    simulation = Simulation(scene_of(cloth, substeps=1, **WEIGHTLESS), *target)
    assert simulation.delivery.stiffness_share == 1
    velocities = np.zeros_like(positions) if velocities is None else velocities
    simulation.restore(Snapshot(0, positions, velocities))
    simulation.step()
    return (simulation.velocities - velocities.astype(np.float32)) * 60 * masses_of(mesh, 1000)


@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
@pytest.mark.slow("vulkan")
def test_forces_are_the_energys_gradient(any_target, seed):
    random, mesh = np.random.default_rng(seed), dome(4)
    points = (mesh.positions * (1.2, 1, 0.95) + random.normal(0, 0.004, (16, 3))) @ rotation_about(
        random.normal(0, 90, 3)
    )
    found = forces(mesh, any_target, points)
    for direction in random.normal(size=(4, 16, 3)):
        slope = (
            energy(mesh, points + 1e-6 * direction) - energy(mesh, points - 1e-6 * direction)
        ) / 2e-6
        assert -np.vdot(found, direction) == pytest.approx(slope, abs=1e-4 * np.linalg.norm(found))


def test_damping_is_the_elastic_force_of_the_velocity_times_its_time(target):
    mesh = dome(4)
    velocities = np.random.default_rng(0).normal(0, 0.01, (16, 3))
    viscous = forces(mesh, target, mesh.positions, velocities, damping=0.2)
    elastic = forces(mesh, target, mesh.positions + 0.002 * velocities) * 100
    assert np.linalg.norm(viscous - elastic) < 0.01 * np.linalg.norm(elastic)


def test_damping_leaves_rigid_motion_alone(target):
    mesh = dome(4)
    points = mesh.positions * (1.3, 0.5, 1) + 0.2 * mesh.positions[:, ::-1]
    spinning = np.cross((0.3, 0.1, -0.2), points) + 0.05
    moving, still = (forces(mesh, target, points, v, damping=0.2) for v in (spinning, None))
    assert np.linalg.norm(moving - still) < 1e-4 * np.linalg.norm(still)


def test_winding_does_not_matter(target):
    mesh = dome(4)
    triangles, uvs = mesh.triangles.copy(), mesh.uvs.copy()
    triangles[::3], uvs[::3] = triangles[::3, ::-1], uvs[::3, ::-1]
    points = mesh.positions * (1.1, 0.3, 1)
    mixed = forces(Mesh(mesh.positions, triangles, uvs), target, points)
    assert mixed == pytest.approx(forces(mesh, target, points), abs=1e-5)


@pytest.mark.parametrize("mesh", [dome(), fan()], ids=["dome", "fan"])
def test_a_free_cloth_keeps_its_momentum(target, mesh):
    simulation = Simulation(scene_of({"mesh": mesh, "fabric": "wool"}, **WEIGHTLESS), *target)
    masses = masses_of(mesh, 0.235)
    velocities = np.random.default_rng(1).normal(0, 0.3, mesh.positions.shape)
    velocities += np.cross((1, 4, 2), mesh.positions) + np.array([0.2, 0, 0.1])
    simulation.restore(Snapshot(0, mesh.positions, velocities))

    def momenta():
        linear = masses * simulation.velocities
        return linear.sum(axis=0), np.cross(simulation.positions, linear).sum(axis=0)

    before = momenta()
    for _ in range(30):
        simulation.step()
    for start, end in zip(before, momenta(), strict=True):
        assert np.linalg.norm(end - start) < 1e-3 * np.linalg.norm(start)


def test_a_curved_mesh_at_rest_stays_at_rest(target):
    cloth = {"mesh": dome(), "rotate": (20, 30, 40), "position": (0.3, 1, 0)}
    path = run(scene_of(cloth, **WEIGHTLESS), target, 30)
    assert np.abs(path - path[0]).max() < 1e-5
