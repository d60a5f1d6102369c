"""Pins that ride on a collider."""

import numpy as np
import pytest
from rigged_files import Figure, box, walker, write_pc2
from scenes import WEIGHTLESS, scene_of, sheet
from scipy.spatial.transform import Rotation

from clothsim import ClothsimError, Mesh, Simulation
from clothsim.app.editing.items import Item
from clothsim.app.editing.objects import without

POST = walker()
TOP = POST.vertices()[:, 1] == 1  # These follow the upper joint alone.
RIDING = {"box": [(-9, -9, -9), (9, 9, 9)], "attach": 0}


def hat(**keys):
    """A small sheet 3 cm above the post, all of it pinned."""
    return sheet(3, size=0.1, position=(0.01, 1.03, 0.02), pins=[RIDING]) | keys


def carried(points, before, after):
    """Where the rigid motion from `before` to `after` takes the points."""
    centres = before.mean(axis=0), after.mean(axis=0)
    turn = Rotation.align_vectors(after - centres[1], before - centres[0])[0]
    return turn.apply(points - centres[0]) + centres[1]


def assert_rides(run, frames, part=TOP, offset=(0, 0, 0)):
    start, before = run.positions.astype(float), run.collider_vertices(0)[part]
    for _ in range(frames):
        run.step()
    wanted = carried(start, before, run.collider_vertices(0)[part]) + offset
    assert np.abs(wanted - start).max() > 0.01
    np.testing.assert_allclose(run.positions, wanted, atol=1e-4)


@pytest.fixture
def post(tmp_path):
    return {"shape": "mesh", "mesh": POST.save(tmp_path / "post.gltf"), "loop": True}


def test_on_a_solid_that_spins_and_is_dragged(target):
    ball = {"shape": "sphere", "spin": (0, 0, 300), "keyframes": [{"time": 1, "move": (1, 0, 0)}]}
    with Simulation(scene_of(hat(), colliders=[ball], substeps=1), *target) as run:
        start = run.positions
        run.move_collider(0, (0, 0, 0.1))
        for _ in range(6):
            run.step()
        wanted = Rotation.from_euler("z", 30, degrees=True).apply(start) + np.array([0.1, 0, 0.1])
        np.testing.assert_allclose(run.positions, wanted, atol=1e-5)


def test_on_a_skinned_body_with_a_drag_of_their_own(post, target):
    scene = scene_of(hat(), colliders=[post | {"animation": "Veer", "lead_in": 0.05}], substeps=1)
    with Simulation(scene, *target) as run:
        run.move_pin(0, (0, 0.05, 0))
        assert_rides(run, 8, offset=(0, 0.05, 0))


def test_through_changes_between_clips_caches_and_given_vertices(tmp_path, post, fastest):
    cache = write_pc2(tmp_path / "bow.pc2", [POST.vertices(1, k / 30) for k in range(15)])
    with Simulation(
        scene_of(hat(), colliders=[post | {"loop": False}], substeps=1), *fastest
    ) as run:
        run.set_collider_vertices(0, POST.vertices(1, 0.2))
        assert_rides(run, 1)
        for animation in ("Walk", cache, "Bow", None):
            run.set("collider.0.animation", animation)
            assert_rides(run, 35)


def test_on_a_morph_target_and_on_a_plain_mesh(tmp_path):
    figure, (points, faces) = Figure(), box(0.2, 2, 0.2)
    figure.node(mesh=figure.mesh(points, faces, targets=[np.outer(points[:, 1], (0.1, 0.2, 0))]))
    figure.clip("Grow", (0, "weights", [0, 0.1], [0, 1]))
    growing = {"mesh": figure.save(tmp_path / "a.gltf"), "animation": 0, "lead_in": 0}
    for keys in (growing, {"mesh": Mesh(points, faces), "spin": (100, 0, 0)}):
        with Simulation(
            scene_of(hat(), colliders=[{"shape": "mesh"} | keys], substeps=1), "numpy"
        ) as run:
            assert_rides(run, 4, points[:, 1] == 1)


def test_a_pin_added_later_takes_hold_where_the_cloth_is_and_survives_a_cut(post, fastest):
    lifted = hat(pins=[], position=(0, 1.05, 0.4))
    colliders = [post | {"animation": "Walk", "lead_in": 0}]
    with Simulation(
        scene_of(lifted, colliders=colliders, substeps=1, **WEIGHTLESS), *fastest
    ) as run:
        for _ in range(10):
            run.step()
        run.set("cloth.0.pins", [RIDING])
        assert run.frame == 10
        assert_rides(run, 10)
        middle = run.positions.mean(axis=0)
        stroke = middle + np.outer([-1, 1], (0.3, 0, 0))
        assert run.cut(middle + np.array([0, 1, 0]), stroke)
        assert_rides(run, 10)


def test_a_pin_needs_a_collider_that_it_can_follow():
    for pin, collider, words in (
        ({"attach": 1}, {}, r"pins\.0\.attach: there is no collider 1"),
        ({}, {"mass": 1}, "free ball"),
        ({"spin": (1, 0, 0)}, {}, "follows its collider"),
    ):
        with pytest.raises(ClothsimError, match=words):
            scene_of(hat(pins=[RIDING | pin]), colliders=[{"shape": "sphere"} | collider])


def test_removing_a_collider_renumbers_the_pins():
    pins = [RIDING | {"attach": number} for number in range(3)]
    scene = without(scene_of(hat(pins=pins), colliders=[{"shape": "box"}] * 3), Item("collider", 1))
    assert [pin.attach for pin in scene.cloth[0].pins] == [0, None, 1]
