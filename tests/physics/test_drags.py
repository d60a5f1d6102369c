"""Pins and colliders that a program or the mouse takes from their scripted paths."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import WEIGHTLESS, cube, scene_of, sheet
from scipy.spatial.transform import Rotation

from clothsim import Mesh, Simulation, load_snapshot, save_snapshot
from clothsim.geometry.measures import crossings
from clothsim.model.editing import with_values
from clothsim.model.motion import transformed
from clothsim.storage.opening import open_source

PLATE, BLADE = (0.4, 0.7, 0.004), (0.1, 0.002, 0.2)


def slab(size):
    return Mesh(cube(1).positions * size, cube(1).triangles)


def curtain(collider):
    """It hangs in the plane z = 0, with the collider 15 cm in front of it."""
    cloth = sheet(13, rotate=(90, 0, 0), pins=[{"box": [(-1, 0.49, -1), (1, 1, 1)]}])
    return scene_of(cloth, colliders=[{"position": (0.013, -0.1, 0.15)} | collider])


def stepped(simulation, frames):
    for _ in range(frames):
        simulation.step()
    return simulation.positions


@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize(
    ("size", "change"),
    [
        (PLATE, {"rotate": (80, 20, 0)}),
        ((0.4, 0.7, 0.1), {"rotate": (57, 30, 0)}),
        (BLADE, {"scale": 3}),
    ],
    ids=["thin-turned", "thick-turned", "thin-grown"],
)
def test_a_reshaped_collider_pushes_cloth_and_never_crosses_it(fastest, shape, size, change):
    mesh = slab(size)
    collider = {"shape": shape} | ({"size": size} if shape == "box" else {"mesh": mesh})
    with Simulation(curtain(collider), *fastest) as simulation:
        simulation.move_collider(0, (0, 0, 0), **change)
        count = len(simulation.positions)
        triangles = np.vstack([simulation.triangles, mesh.triangles + count])
        for _ in range(30):
            cloth, (pose,) = stepped(simulation, 1), simulation.collider_poses
            found = crossings(np.vstack([cloth, transformed(mesh.positions, pose)]), triangles)
            assert not (found >= count).any()
            local = np.linalg.solve(pose[:, :3], (cloth - pose[:, 3]).T).T
            assert not (np.abs(local) < np.divide(size, 2)).all(axis=1).any()
    assert cloth[:, 2].min() < -0.1
    turn = Rotation.from_euler("xyz", change.get("rotate", (0, 0, 0)), degrees=True).as_matrix()
    np.testing.assert_allclose(pose[:, :3], change.get("scale", 1) * turn, atol=1e-9)


@pytest.mark.parametrize(
    ("radius", "scale", "degrees"),
    [(0.02, 1.05, 10), (1, 1 + 1 / 60, np.degrees(3 / 61))],
    ids=["by-share", "by-speed"],
)
def test_a_collider_turns_and_grows_at_the_stated_rates(fastest, radius, scale, degrees):
    sphere = {"shape": "sphere", "radius": radius, "position": (0, 0, 2)}
    with Simulation(curtain(sphere), *fastest) as simulation:
        simulation.move_collider(0, (0, 0, 0), rotate=(0, 270, 0), scale=2)
        simulation.step()
        turn = Rotation.from_euler("y", -degrees, degrees=True).as_matrix()  # The shorter way.
        np.testing.assert_allclose(simulation.collider_poses[0, :, :3], scale * turn, atol=1e-6)


def test_a_grown_solid_is_the_solid_of_that_size(target):
    """Down to the speed of its surface, with which it carries cloth round."""
    speeds = []
    for scale, factor in ((2, 1), (1, 2)):
        table = {"shape": "box", "size": (1, 0.1, 1), "scale": scale, "friction": 10}
        cloth = sheet(2, size=0.1, position=(0.3, 0.102, 0))
        scene = scene_of(cloth, colliders=[table | {"spin": (0, 30, 0)}], **WEIGHTLESS, substeps=4)
        with Simulation(scene, *target) as simulation:
            simulation.move_collider(0, (0, 0, 0), scale=factor)
            stepped(simulation, 0 if factor == 1 else 70)
            simulation.set("world.gravity", (0, -10, 0))
            start = simulation.assembly.positions
            simulation.restore(replace(simulation.snapshot(), positions=start))
            assert stepped(simulation, 6)[:, 1] == pytest.approx(0.102, abs=1e-4)
            speeds.append(np.linalg.norm(simulation.velocities.mean(axis=0)))
    assert speeds == pytest.approx([0.3 * np.radians(30)] * 2, rel=0.02)


def test_a_turn_under_way_resumes_with_the_same_bits_and_reset_undoes_it(fastest, tmp_path):
    scene = curtain({"shape": "capsule", "radius": 0.03, "length": 0.6})
    with Simulation(scene, *fastest) as simulation, Simulation(scene, *fastest) as resumed:
        untouched = stepped(simulation, 5)
        simulation.move_collider(0, (0, 0, -0.1), rotate=(90, 0, 0), scale=2)
        stepped(simulation, 5)
        save_snapshot(scene, simulation.snapshot(), tmp_path / "a.snapshot")
        resumed.restore(load_snapshot(tmp_path / "a.snapshot")[1])
        np.testing.assert_array_equal(stepped(resumed, 8), stepped(simulation, 8))
        assert simulation.contact_count
        simulation.reset()
        np.testing.assert_array_equal(stepped(simulation, 5), untouched)


def test_a_snapshot_with_offsets_alone_drags_on():
    simulation = Simulation(curtain({"shape": "sphere", "radius": 0.05}), "numpy")
    drags = np.array([[(0, 0, 0.5)], [(0, 0, 1.0)]])
    simulation.substep_limit = 1
    simulation.restore(replace(simulation.snapshot(), hidden={"collider_drags": drags}))
    simulation.step()
    expected = np.column_stack([np.eye(3), (0.013, -0.1, 0.15 + 0.5 + 3 / 60)])
    np.testing.assert_allclose(simulation.collider_poses[0], expected)


@pytest.fixture
def fallen(fastest):
    """A sheet that has swung down from one corner, which has been lifted by 5 cm."""
    with Simulation(scene_of(sheet(4, pins=[{"vertices": [0]}])), *fastest) as simulation:
        simulation.move_pin(0, (0, 0.05, 0))
        assert stepped(simulation, 20)[15, 1] < -0.3
        yield simulation


def test_a_new_pin_moves_from_where_it_took_hold_and_the_others_stay(fallen):
    before = fallen.positions
    fallen.set("cloth.0.pins", [{"vertices": [6, 15]}, {"vertices": [0]}])
    fallen.move_pin(0, (0, 0.01, 0))
    fallen.move_pin(1, (0, 0.05, 0))
    moved = (stepped(fallen, 3) - before)[[6, 15, 0]]
    np.testing.assert_allclose(moved, [(0, 0.01, 0), (0, 0.01, 0), (0, 0, 0)], atol=1e-6)

    assert fallen.cut((0, 0, 5), [(-2, before[15, 1] / 2, 0), (2, before[15, 1] / 2, 0)])
    moment, later = fallen.snapshot(), stepped(fallen, 2)
    np.testing.assert_allclose(later[15], before[15] + (0, 0.01, 0), atol=1e-6)
    fallen.reset()
    fallen.move_pin(0, (0, 0.01, 0))
    np.testing.assert_allclose(stepped(fallen, 1)[15], (0.5, 0.01, 0.5), atol=1e-6)
    fallen.restore(moment)
    np.testing.assert_array_equal(stepped(fallen, 2), later)


def test_a_pin_that_replaces_a_dragged_one_inherits_nothing(fallen):
    before = fallen.positions[15]
    fallen.set("cloth.0.pins", [{"vertices": [15]}])
    np.testing.assert_allclose(stepped(fallen, 2)[15], before, atol=1e-6)
    fallen.move_pin(0, (0.01, 0, 0))
    np.testing.assert_allclose(stepped(fallen, 2)[15] - before, (0.01, 0, 0), atol=1e-6)


def test_a_new_pin_with_keyframes_starts_from_where_it_took_hold(fallen):
    before = fallen.positions[[14, 15]]
    fallen.restart_clock()
    turn = {"time": 0.1, "move": (0, 0.1, 0), "rotate": (0, 180, 0)}
    fallen.set("cloth.0.pins", [{"vertices": [14, 15], "keyframes": [turn]}])
    centre = before.mean(axis=0)
    expected = centre + (0, 0.1, 0) + (before - centre) * (-1, 1, -1)
    np.testing.assert_allclose(stepped(fallen, 6)[[14, 15]], expected, atol=1e-5)


def test_edits_on_opening_a_snapshot_leave_what_was_dragged_or_thrown(fastest, tmp_path):
    scene, path = curtain({"shape": "box", "size": 0.1}), tmp_path / "a.snapshot"
    ball = {"shape": "sphere", "radius": 0.05, "mass": 1, "position": (3, 0, 0)}
    scene = with_values(scene, {"collider": [*scene.collider, ball]})
    with Simulation(scene, *fastest) as simulation:
        simulation.move_collider(0, (0, 0, 0.1), rotate=(0, 10, 0))
        stepped(simulation, 4)
        save_snapshot(scene, simulation.snapshot(), path)
        poses = simulation.collider_poses
    opened = open_source(path, {"collider": [ball | {"position": (4, 0, 0)}, *scene.collider]})
    with Simulation(opened.scene, *fastest) as simulation:
        simulation.restore(opened.snapshot)
        np.testing.assert_allclose(simulation.collider_poses[1:], poses)
