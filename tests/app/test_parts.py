"""The window's logic that needs no display."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imgui_bundle import imgui
from scipy.spatial.transform import Rotation

from clothsim import Mesh, Simulation, load_scene
from clothsim.app.documents.preferences import Preferences, load_preferences, save_preferences
from clothsim.app.panels import theme
from clothsim.app.tools import edits
from clothsim.app.viewport.picking import Ray, along_line
from clothsim.app.worker.timeline import Timeline
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values
from clothsim.model.motion import transformed

VERSION_1 = """{"version": 1, "window_size": [900, 600], "panels_shown": false, "tab": "looks",
"quality": "low", "record_best": true, "hint_seen": true, "recent": ["/a/b.toml"]}"""


@pytest.fixture
def stored(settings):
    return settings / "window.json"


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[1]", b'{"window_size": [0, 1e99]}', VERSION_1[:50].encode()]
)
def test_damaged_preferences_are_ignored(stored, content):
    stored.write_bytes(content)
    assert load_preferences() == Preferences()


def test_preferences_of_version_1_load_and_an_unwritable_place_is_survived(stored):
    stored.write_text(VERSION_1)
    loaded = load_preferences()
    assert (loaded.window_size, loaded.tab, loaded.recent) == ((900, 600), "looks", ["/a/b.toml"])
    stored.unlink()
    stored.mkdir()
    save_preferences(loaded)
    assert load_preferences() == Preferences()


def test_the_panels_take_missing_glyphs_from_a_font_of_the_system(monkeypatch):
    # Matplotlib brings a font with Hebrew, which the panels' own lacks as it lacks Chinese.
    hebrew = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    for font, found in ((hebrew, True), (Path(__file__), False), (None, False)):
        monkeypatch.setattr(theme, "fallback_font", lambda font=font: font)
        imgui.create_context()
        imgui.get_io().set_ini_filename("")
        theme.apply_theme(1)
        has_it = [each.is_glyph_in_font(ord("א")) for each in imgui.get_io().fonts.fonts]
        imgui.destroy_context()
        assert has_it == [found, found]


def test_the_timeline_keeps_to_its_memory_and_replays_the_substeps_of_before(sheet):
    scene = with_values(load_scene(sheet), {"world.substeps": "auto"})
    timeline = Timeline(most_bytes=10_000)
    with Simulation(scene, "numpy") as simulation:

        def run(limits):
            for limit in limits:
                simulation.substep_limit = timeline.before_step(simulation, limit)
                simulation.step()
                assert timeline.stored_bytes <= 10_000
            return simulation.positions

        ending = run([1, 2] * 125)
        first, last = timeline.span(simulation.frame)
        assert 0 < first < last == 250
        timeline.seek(simulation, 200)
        assert first <= simulation.frame <= 200 and timeline.span(simulation.frame)[1] == 250
        np.testing.assert_array_equal(run([3] * (250 - simulation.frame)), ending)


@given(st.lists(st.integers(0, 80), max_size=6))
def test_toggling_pins_changes_exactly_those_vertices(sheet, vertices):
    scene, expected = load_scene(sheet), set(range(9))
    for vertex in vertices:
        scene = edits.with_pin_toggled(scene, assemble(scene), vertex)
        expected ^= {vertex}
    assert set(assemble(scene).pinned.tolist()) == expected


def test_freeing_one_vertex_of_a_turning_pin_leaves_the_path_of_the_others(sheet):
    scene = with_values(load_scene(sheet), {"cloth.0.pins.0.spin": [0, 200, 0]})
    ends = []
    for each in (scene, edits.with_pin_toggled(scene, assemble(scene), 0)):
        with Simulation(each, "numpy") as simulation:
            for _ in range(5):
                simulation.step()
            ends.append(simulation.positions[1:9])
    np.testing.assert_allclose(*ends, atol=1e-6)


def test_a_moved_collider_takes_its_whole_path_along(sheet):
    ball = {"shape": "sphere", "position": [1, 0, 0], "pivot": [0, 0, 0], "spin": [0, 90, 0]}
    scene = with_values(load_scene(sheet), {"collider": [ball]})
    moved = edits.with_collider_moved(scene, 0, np.array([0.5, 0.25, 0]))
    change = moved.collider[0].pose(0.7) - scene.collider[0].pose(0.7)
    np.testing.assert_allclose(change, np.c_[np.zeros((3, 3)), [0.5, 0.25, 0]], atol=1e-9)


_ANGLES = st.tuples(*[st.sampled_from([0, 90, -90, 180]) | st.floats(-180, 180)] * 3)


@given(_ANGLES, _ANGLES, st.floats(0.1, 10))
def test_a_reshaped_collider_turns_about_its_middle_as_the_world_sees_it(
    sheet, start, turn, factor
):
    corners = np.array([[1.0, 2, 0], [2, 2, 0], [1, 2, 1], [1, 3, 0]])
    mesh = Mesh(corners, [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
    body = {"shape": "mesh", "mesh": mesh, "up": "z", "rotate": start, "spin": [0, 90, 20]}
    scene = with_values(load_scene(sheet), {"collider": [body]})
    edited = edits.with_collider_reshaped(scene, 0, scene.collider[0], np.array(turn), factor, 42)
    before, after = (transformed(corners, each.collider[0].pose(0.7)) for each in (scene, edited))
    middle = before.mean(axis=0)
    expected = middle + factor * Rotation.from_rotvec(turn, degrees=True).apply(before - middle)
    np.testing.assert_allclose(after, expected, atol=1e-3)


@given(st.floats(-3, 3))
def test_a_ray_through_a_point_of_an_axis_finds_that_point(distance):
    origin, start, axis = np.array([1.0, 2, 5]), np.array([0.2, 0.1, 0]), np.array([1.0, 0, 0])
    towards = start + distance * axis - origin
    ray = Ray(origin, towards / np.linalg.norm(towards))
    assert along_line(ray, start, axis) == pytest.approx(distance, abs=1e-9)
