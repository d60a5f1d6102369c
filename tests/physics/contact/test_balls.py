import numpy as np
import pytest
from scenes import VACUUM, WEIGHTLESS, cube, scene_of, sheet

from clothsim import ClothsimError, Simulation

SOFT = {"density": 1.0, "stretch": 100, "shear": 50}
ASIDE = sheet(2, size=0.2, position=(5, 1, 0), fabric=SOFT, pins=[{"vertices": [0, 1, 2, 3]}])


def ball(position, velocity=(0, 0, 0), mass=0.2):
    keys = {"position": position, "velocity": velocity, "mass": mass}
    return {"shape": "sphere", "radius": 0.1} | keys


def flight(simulation, frames):
    """(frames, colliders, 3)."""
    path = []
    for _ in range(frames):
        simulation.step()
        path.append(simulation.collider_poses[:, :, 3])
    return np.array(path)


def test_a_ball_and_a_sheet_share_their_momentum(target):
    thrown = ball((0.01, 0.15, 0.02), (0, -2, 0))
    scene = scene_of(sheet(6, size=0.5, fabric=SOFT), colliders=[thrown], **WEIGHTLESS)
    with Simulation(scene, *target) as simulation:
        path = flight(simulation, 10)
        speed = simulation.snapshot().hidden["balls"][0, 7]
        corners = simulation.velocities[simulation.triangles]
        assert -1.5 < speed < 0
        assert 0.2 * speed + 0.25 * corners[..., 1].mean() == pytest.approx(-0.4, rel=0.02)
        assert np.linalg.norm(simulation.positions - path[-1], axis=1).min() > 0.1


@pytest.mark.parametrize("substeps", ["auto", 2])
def test_a_held_sheet_catches_a_fast_heavy_ball(fastest, substeps):
    pins = [{"box": [(x - 0.01, -1, -1), (x + 0.01, 1, 1)]} for x in (-0.5, 0.5)]
    cloth = sheet(10, fabric={"stretch": 400, "shear": 100}, pins=pins)
    scene = scene_of(cloth, colliders=[ball((0, 0.3, 0), (0, -6, 0), 0.5)], substeps=substeps)
    with Simulation(scene, *fastest) as simulation:
        assert -0.6 < flight(simulation, 25)[:, 0, 1].min() < 0.1


def test_a_ball_falls_bounces_and_rests_on_the_floor(fastest):
    colliders = [{"shape": "plane"}, ball((0, 1.1, 0))]
    with Simulation(scene_of(ASIDE, colliders=colliders, substeps=40), *fastest) as simulation:
        heights = flight(simulation, 150)[:, 1, 1] - 0.1
    assert heights[17] == pytest.approx(1 - 9.81 / 2 * 0.3**2, abs=0.002)
    assert heights[30:].max() == pytest.approx(0.55**2, rel=0.05)
    assert heights[-1] == pytest.approx(0, abs=1e-3)


def test_a_ball_rests_on_a_mesh(fastest):
    colliders = [{"shape": "mesh", "mesh": cube(1)}, ball((0.1, 0.8, 0))]
    with Simulation(scene_of(ASIDE, colliders=colliders, substeps=40), *fastest) as simulation:
        assert flight(simulation, 40)[-1, 1, 1] == pytest.approx(0.6, abs=0.003)


def test_balls_collide_as_newton_says(fastest):
    colliders = [ball((-0.2, 0, 0), (2, 0, 0), mass=1), ball((0.2, 0, 0), mass=3)]
    with Simulation(scene_of(ASIDE, colliders=colliders, **WEIGHTLESS), *fastest) as simulation:
        speeds = 60 * np.diff(flight(simulation, 12)[-2:, :, 0], axis=0)[0]
    assert speeds == pytest.approx([0.5 - 0.75 * 1.1, 0.5 + 0.25 * 1.1], abs=1e-3)


def test_a_ball_resumes_exactly_flies_on_through_edits_and_is_thrown_again_by_reset(fastest):
    first = ball((0, 0.15, 0), (0, -2, 0))
    scene = scene_of(sheet(6, size=0.5, fabric=SOFT), colliders=[first], **VACUUM)
    with Simulation(scene, *fastest) as simulation:
        start = flight(simulation, 4)
        moment, path = simulation.snapshot(), flight(simulation, 5)
        simulation.restore(moment)
        assert np.array_equal(simulation.collider_poses[:, :, 3], start[-1])
        assert np.array_equal(flight(simulation, 5), path)
        simulation.set("collider", [ball((2, 0, 0)), first])
        assert np.array_equal(simulation.collider_poses[:, :, 3], [(2, 0, 0), path[-1, 0]])
        simulation.reset()
        assert flight(simulation, 4)[:, 1] == pytest.approx(start[:, 0], abs=1e-4)
        with pytest.raises(ClothsimError, match="free ball"):
            simulation.move_collider(0, (1, 0, 0))


@pytest.mark.parametrize(
    "keys", [{"shape": "box", "mass": 1}, {"shape": "sphere", "velocity": (1, 0, 0)}]
)
def test_only_a_sphere_with_mass_is_a_ball(keys):
    with pytest.raises(ClothsimError, match="`mass`"):
        scene_of(sheet(2), colliders=[keys])
