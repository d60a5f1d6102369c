"""What the tools do to a scene, with no window."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clothsim import Mesh, Simulation, load_scene
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.pins import with_pin_toggled
from clothsim.app.tools import edits
from clothsim.model.assembly import assemble
from clothsim.model.collider import Displacement
from clothsim.model.editing import with_values
from clothsim.model.motion import transformed


def test_a_thrown_ball_meets_its_target_and_the_seventh_replaces_the_first(sheet):
    scene, eye = load_scene(sheet), np.array([0, 0, 3.0])
    for across in range(7):
        earlier = scene.collider
        scene = edits.with_ball_thrown(scene, eye, np.array([across / 10, 0.2, 0]), 1.0)
    assert scene.collider[:-1] == earlier[1:] and len(earlier) == 6
    start, velocity = np.array([scene.collider[-1].position, scene.collider[-1].velocity])
    flight = -start[2] / velocity[2]
    place = start + velocity * flight + np.array([0, -9.81, 0]) * flight**2 / 2
    assert place == pytest.approx([0.6, 0.2, 0], abs=1e-3)


@given(st.lists(st.integers(0, 80), max_size=6))
def test_toggling_pins_changes_exactly_those_vertices(sheet, vertices):
    scene, expected = load_scene(sheet), set(range(9))
    for vertex in vertices:
        scene = with_pin_toggled(scene, Layout(scene), vertex)
        expected ^= {vertex}
    assert set(assemble(scene).pinned.tolist()) == expected


def test_freeing_one_vertex_of_a_turning_pin_leaves_the_path_of_the_others(sheet):
    scene = with_values(load_scene(sheet), {"cloth.0.pins.0.spin": [0, 200, 0]})
    ends = []
    for each in (scene, with_pin_toggled(scene, Layout(scene), 0)):
        with Simulation(each, "numpy") as simulation:
            for _ in range(5):
                simulation.step()
            ends.append(simulation.positions[1:9])
    np.testing.assert_allclose(*ends, atol=1e-6)


def test_a_moved_collider_takes_its_whole_path_along(sheet):
    ball = {"shape": "sphere", "position": [1, 0, 0], "pivot": [0, 0, 0], "spin": [0, 90, 0]}
    scene = with_values(load_scene(sheet), {"collider": [ball]})
    moved = edits.with_collider_displaced(scene, 0, Displacement(np.array([0.5, 0.25, 0])))
    change = moved.collider[0].pose(0.7) - scene.collider[0].pose(0.7)
    np.testing.assert_allclose(change, np.c_[np.zeros((3, 3)), [0.5, 0.25, 0]], atol=1e-9)


_ANGLES = st.tuples(*[st.sampled_from([0, 90, -90, 180]) | st.floats(-180, 180)] * 3)


@given(_ANGLES, _ANGLES, st.floats(0.1, 10))
def test_a_displaced_collider_is_where_the_simulation_had_it(sheet, start, turn, factor):
    corners = np.array([[1.0, 2, 0], [2, 2, 0], [1, 2, 1], [1, 3, 0]])
    mesh = Mesh(corners, [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
    body = {"shape": "mesh", "mesh": mesh, "up": "z", "rotate": start, "spin": [0, 90, 20]}
    scene = with_values(load_scene(sheet), {"collider": [body]})
    (collider,), by = scene.collider, Displacement(np.array([0.1, 0, 2]), np.array(turn), factor)
    before, after = (transformed(corners, collider.pose(0, each)) for each in (None, by))
    middle, rotation = before.mean(axis=0), Rotation.from_euler("xyz", turn, degrees=True)
    expected = middle + by.offset + factor * rotation.apply(before - middle)
    np.testing.assert_allclose(after, expected, atol=1e-9)
    later = collider.pose(0.7, by)
    found = collider.displacement(0.7, later)
    edited = edits.with_collider_displaced(scene, 0, found)
    np.testing.assert_allclose(edited.collider[0].pose(0.7), later, atol=1e-3)
