"""Crossings are counted, and come apart by themselves."""

import numpy as np
import pytest
import trimesh
from scenes import VACUUM, WEIGHTLESS, cube, edge_strains, run, scene_of, sheet

from clothsim import Mesh, Simulation, Snapshot, load_scene
from clothsim.geometry.measures import crossings
from clothsim.physics.untangling.untangler import TOP_SPEED

FLOOR = {"shape": "plane"}


def crossed_sheets(turn=(40, 10, 0), shift=(0.01, 0.007, 0), **world):
    cloths = sheet(10, size=0.4), sheet(9, size=0.35, rotate=turn, position=shift)
    return scene_of(*cloths, self_collision=True, **WEIGHTLESS | world)


def crossed(simulation):
    return len(crossings(simulation.positions, simulation.triangles))


def frames_to_come_apart(simulation, most):
    for frame in range(most):
        if not simulation.crossing_count:
            assert not crossed(simulation)
            return frame
        simulation.step()
    pytest.fail(f"{simulation.crossing_count} crossings are left")


@pytest.mark.parametrize("seed", range(4))
def test_the_census_finds_what_the_judge_does(target, seed):
    with Simulation(crossed_sheets(), *target) as simulation:
        points = simulation.positions + np.random.default_rng(seed).normal(0, 0.02, (181, 3))
        simulation.restore(Snapshot(0, points, 0 * points))
        found = crossings(simulation.positions, simulation.triangles)
        assert simulation.crossing_count == len(simulation.crossings) == len(found) > 0
        ends = simulation.positions[found[:, :2]]
        detours = np.linalg.norm(simulation.crossings[:, None, None] - ends, axis=3).sum(axis=2)
        assert (detours - np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)).min(axis=0).max() < 1e-6


def test_a_crossing_that_raised_no_doubt_is_still_found(fastest):
    with Simulation(crossed_sheets(shift=(0, 1, 0), substeps=1), *fastest) as simulation:
        simulation.step()
        engine = simulation._driver.stepper.engine
        state = engine.read("current")
        state[4, 100:] -= 0.993  # Behind the simulation's back.
        engine.write("current", state)
        counts = [simulation.step() or simulation.crossing_count for _ in range(17)]
    assert counts[0] == 0 < max(counts)


@pytest.mark.parametrize("seed", [*range(7), 800])
def test_sheets_through_each_other_part_calmly_and_keep_their_momentum(fastest, seed):
    random = np.random.default_rng(seed)
    turn, shift = random.uniform(10, 170, 3).tolist(), random.uniform(-0.04, 0.04, 3).tolist()
    with Simulation(crossed_sheets(turn, shift), *fastest) as simulation:
        start, triangles = simulation.positions, simulation.triangles
        frames_to_come_apart(simulation, 120)
        velocities = simulation.velocities
    assert np.linalg.norm(velocities, axis=1).mean() < TOP_SPEED
    areas = trimesh.Trimesh(start, triangles, process=False).area_faces
    assert np.abs(areas @ velocities[triangles].mean(axis=1)).max() < 0.01 * areas.sum()


@pytest.mark.slow("numpy")
def test_a_snapshot_resumes_untangling_bit_for_bit(target):
    with Simulation(crossed_sheets(), *target) as simulation:
        simulation.step()
        moment = simulation.snapshot()
        ahead = [simulation.step_and_read().copy() for _ in range(3)]
        assert simulation.crossing_count
        simulation.restore(moment)
        assert np.array_equal(ahead, [simulation.step_and_read().copy() for _ in range(3)])


@pytest.mark.parametrize("fabric", ["cotton", "silk", "leather"])
def test_a_sheet_crushed_to_a_point_recovers(fastest, fabric):
    cloth = sheet(10, size=0.5, fabric=fabric, position=(0, 0.3, 0))
    with Simulation(
        scene_of(cloth, colliders=[FLOOR], self_collision=True), *fastest
    ) as simulation:
        start = simulation.positions
        point = start.mean(axis=0) + np.random.default_rng(0).normal(0, 1e-5, start.shape)
        simulation.restore(Snapshot(0, point, 0 * point))
        for _ in range(240):
            simulation.step()
        assert not crossed(simulation)
        assert np.abs(edge_strains(simulation.positions, start, simulation.triangles)).max() < 0.2


def tube(radius, length, around=14, along=12):
    angles, heights = np.meshgrid(np.arange(around) * 2 * np.pi / around, np.linspace(0, 1, along))
    points = np.stack([radius * np.cos(angles), length * (heights - 0.5), radius * np.sin(angles)])
    here = np.arange(around * (along - 1))
    onward = here - here % around + (here + 1) % around
    faces = [(here, here + around, onward), (onward, here + around, onward + around)]
    return Mesh(points.reshape(3, -1).T, np.hstack(faces).T)


def test_a_tube_through_both_walls_of_another_is_drawn_out(fastest):
    sleeve = {"mesh": tube(0.04, 0.5, 8), "rotate": (0, 0, 90), "position": (0.1, 0.01, 0.003)}
    scene = scene_of({"mesh": tube(0.1, 0.4)}, sleeve, self_collision=True, drag=2, **WEIGHTLESS)
    with Simulation(scene, *fastest) as simulation:
        assert frames_to_come_apart(simulation, 180) > 0


@pytest.mark.slow
def test_a_real_shirt_with_a_sleeve_through_its_body_recovers(fastest, shared):
    scene = load_scene(shared / "meshes" / "tshirt.obj")
    with Simulation(scene, *fastest) as simulation:
        points = simulation.positions
        centre, reach = points.mean(axis=0), points[:, 0].max() - points[:, 0].mean()
        out = np.maximum(points[:, 0] - centre[0] - 0.55 * reach, 0)
        points += np.outer(out, (-2.0, -1.0, 0.9))
        simulation.restore(Snapshot(0, points, 0 * points))
        assert simulation.crossing_count > 50
        frames_to_come_apart(simulation, 300)


def bodies():
    """Each is a ball of radius 0.15 m, as far as its top goes."""
    ball = trimesh.creation.icosphere(2, 0.15)
    points, faces = np.array(ball.vertices), np.array(ball.faces)
    both = np.vstack([points, 0.9 * points + (0.02, 0.01, 0)])
    return {
        "closed": Mesh(points, faces),
        "flipped": Mesh(points, faces[:, ::-1]),
        "open": Mesh(points, faces[points[faces, 1].mean(axis=1) > -0.11]),
        "overlapping": Mesh(both, np.vstack([faces, faces[:, ::-1] + len(points)])),
    }


@pytest.mark.parametrize("kind", bodies())
def test_cloth_that_is_mostly_in_a_body_comes_out_on_the_near_side(fastest, kind):
    """The larger region is the wrong one, so only the body's inside can tell."""
    body = {"shape": "mesh", "mesh": bodies()[kind]}
    scene = scene_of(sheet(11, size=0.2, position=(0, 0.1, 0)), colliders=[body], drag=5)
    end = run(scene, fastest, 60)[-1]
    assert np.linalg.norm(end, axis=1).min() > 0.145
    assert end[:, 1].max() == pytest.approx(0.155, abs=0.01)


@pytest.mark.parametrize("side", [1, -1])
def test_a_sheet_that_cuts_a_body_in_two_leaves_by_the_nearer_end_against_gravity(fastest, side):
    cloth = sheet(14, size=0.3, position=(0.003, 0.08 * side, 0.007))
    table = {"shape": "mesh", "mesh": cube(0.2)}
    scene = scene_of(cloth, colliders=[table], gravity=(0, -9.8 * side, 0), drag=5)
    with Simulation(scene, *fastest) as simulation:
        assert frames_to_come_apart(simulation, 30) > 0
        assert (side * simulation.positions[:, 1]).max() > 0.1


def test_cloth_in_a_hollow_box_stays_there(fastest):
    box = {"shape": "mesh", "mesh": cube(0.5)}
    end = run(scene_of(sheet(5, size=0.3), colliders=[box], **VACUUM), fastest, 40)[-1]
    assert end[:, 1] == pytest.approx(-0.248, abs=5e-4)


def test_cloth_through_a_thin_mesh_goes_to_the_side_of_its_larger_part(fastest):
    plate = Mesh([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)], [(0, 1, 2), (0, 2, 3)])
    for side in (1, -1):
        cloth = sheet(8, size=0.3, rotate=(20, 0, 0), position=(0, 0.02 * side, 0))
        scene = scene_of(cloth, colliders=[{"shape": "mesh", "mesh": plate}], drag=5, **WEIGHTLESS)
        assert (side * run(scene, fastest, 40)[-1, :, 1] > 0).all()
