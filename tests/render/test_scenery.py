import numpy as np
import pytest
from scenes import scene_of, sheet

from clothsim import Simulation, load_scene
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution, with_values
from clothsim.render.follow import Follower
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.parts import outline_indices


def in_view(camera, points, aspect):
    x, y, depth = camera.project(points, (aspect, 1)).T
    return bool(((x > 0) & (x < aspect) & (y > 0) & (y < 1) & (depth > 0)).all())


def flat_scene(tmp_path, pins):
    path = tmp_path / "flat.toml"
    path.write_text(f"[[cloth]]\nmodel = 'springs'\ngrid = {{ vertices = 8 }}\n{pins}")
    return load_scene(path)


@pytest.mark.parametrize("aspect", [16 / 9, 0.6])
def test_a_flat_cloth_swings_down_in_view_and_above_the_floor(tmp_path, aspect):
    scene = flat_scene(tmp_path, "pins = [{ vertices = [0, 7] }]")
    with Simulation(scene, backend="numpy") as simulation:
        scenery, camera = build_scenery(scene, simulation.assembly, aspect)
        for _ in range(90):
            simulation.step()
            assert in_view(camera, simulation.positions, aspect)
            assert simulation.positions[:, 1].min() > scenery.floor_height
        assert simulation.positions[:, 1].min() < -0.8


def test_the_follower_rests_until_the_cloth_leaves_then_keeps_up_with_free_fall(tmp_path):
    scene = flat_scene(tmp_path, "")
    scenery, camera = build_scenery(scene, assemble(scene), 1.5)
    follower, eye = Follower(camera, 1.5), camera.eye
    follower.follow(scenery.positions, camera.azimuth)
    np.testing.assert_array_equal(camera.eye, eye)
    for frame in range(300):
        positions = scenery.positions - np.float32([0, 9.81 / 2 * (frame / 60) ** 2, 0])
        follower.follow(positions, camera.azimuth)
        assert in_view(camera, positions, 1.5)
    # Once the cloth lands, the camera has gone with it and has not merely backed away.
    for _ in range(120):
        follower.follow(positions, camera.azimuth)
    assert abs(camera.target[1] - positions[0, 1]) < 0.1 * abs(positions[0, 1])


def test_the_floor_is_the_highest_plane_that_stays_still():
    planes = [{"shape": "plane", "position": (0, height, 0)} for height in (-3, -2, -1)]
    planes[2]["spin"] = (0, 10, 0)
    scene = scene_of(sheet(2), colliders=planes)
    assert build_scenery(scene, assemble(scene))[0].floor_height == -2


def test_the_view_holds_where_a_collider_is_going():
    keyframes = [{"time": 0, "move": (0, 0, 0)}, {"time": 1, "move": (2, 0, 0)}]
    scene = scene_of(sheet(2), colliders=[{"shape": "sphere", "keyframes": keyframes}])
    camera = build_scenery(scene, assemble(scene), 1.0)[1]
    assert in_view(camera, np.array([[0, 0, 0], [2.0, 0, 0]]), 1.0)


def test_a_camera_in_the_scene_is_obeyed():
    wanted = {"target": [1, 2, 3], "distance": 7, "azimuth": 123, "elevation": -11}
    scene = with_values(load_scene(), {"camera": wanted})
    camera = build_scenery(scene, assemble(scene))[1]
    assert (list(camera.target), camera.distance) == ([1, 2, 3], 7)
    assert (camera.azimuth, camera.elevation) == (123, -11)


def test_the_outline_of_a_large_grid_has_its_bounds():
    positions = assemble(with_resolution(load_scene("benchmark"), 256)).positions
    outline = positions[outline_indices(positions)]
    assert len(outline) < 5000
    np.testing.assert_array_equal(np.ptp(outline, axis=0), np.ptp(positions, axis=0))
