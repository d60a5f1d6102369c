"""The window's logic that needs no display."""

import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imgui_bundle import imgui
from platformdirs.macos import MacOS
from platformdirs.unix import Unix
from platformdirs.windows import Windows
from scipy.spatial.transform import Rotation

from clothsim import Mesh, Simulation, load_scene
from clothsim.app.documents.drafts import Draft
from clothsim.app.documents.preferences import (
    Preferences,
    load_preferences,
    preferences_path,
    save_preferences,
)
from clothsim.app.notices import Notices
from clothsim.app.panels import theme
from clothsim.app.timings import Timings
from clothsim.app.tools import edits
from clothsim.app.viewport.picking import Ray, along_line
from clothsim.app.worker.timeline import Timeline
from clothsim.model.assembly import assemble
from clothsim.model.collider import Displacement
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


@pytest.mark.skipif(sys.platform == "win32", reason="it plays the other systems with POSIX paths")
@pytest.mark.parametrize(
    ("system", "xdg", "folder"),
    [
        (Unix, "", "/home/me/.config"),
        (Unix, "/xdg", "/xdg"),
        (MacOS, "", "/home/me/Library/Application Support"),
        (MacOS, "/xdg", "/xdg"),
        (Windows, "/xdg", "/CSIDL_APPDATA"),
    ],
)
def test_the_settings_are_where_the_first_release_kept_them(monkeypatch, system, xdg, folder):
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.setenv("XDG_CONFIG_HOME", xdg)
    monkeypatch.setattr("platformdirs.PlatformDirs", system)
    monkeypatch.setattr("platformdirs.windows.get_win_folder", lambda name: f"/{name}")
    assert preferences_path() == Path(folder, "clothsim", "window.json")


def test_a_user_with_no_home_folder_gets_the_defaults(monkeypatch):
    pytest.importorskip("pwd")
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    save_preferences(Preferences(tab="looks"))
    assert load_preferences() == Preferences() and Draft.abandoned() is None


def test_the_recent_files_are_the_last_eight_and_each_is_listed_once(tmp_path):
    preferences = Preferences()
    for name in "abcdefghijg":
        preferences.remember(tmp_path / name)
    assert "".join(Path(name).name for name in preferences.recent) == "gjihfedc"


def test_news_goes_before_a_problem_does(monkeypatch):
    notices, clock = Notices(), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("clothsim.app.notices.time", clock)
    notices.tell("news")
    notices.warn("problem")
    for now, shown in ((1, ["news", "problem"]), (10, ["problem"]), (60, [])):
        clock.monotonic = lambda now=now: now
        assert [notice.text for notice in notices.current()] == shown


def test_timings_are_shown_in_milliseconds():
    timings = Timings()
    timings.drawing_seconds = 0.003
    for seconds in (0.001, 0.9, 0.002):
        timings.add_frame(seconds, 0.0005)
    assert timings.typical() == pytest.approx([2, 0.5, 3])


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
        # After an edit, the frames ahead are new ones and take the substeps of now.
        timeline.seek(simulation, 200)
        timeline.diverge()
        assert timeline.before_step(simulation, 3) == 3


def test_the_timeline_reaches_back_ten_seconds(sheet):
    timeline = Timeline()
    with Simulation(load_scene(sheet), "numpy") as simulation:
        for simulation.frame in range(0, 1201, 60):
            timeline.before_step(simulation, 1)
    assert timeline.span(1200) == (600, 1200)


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


@given(st.floats(-3, 3))
def test_a_ray_through_a_point_of_an_axis_finds_that_point(distance):
    origin, start, axis = np.array([1.0, 2, 5]), np.array([0.2, 0.1, 0]), np.array([1.0, 0, 0])
    towards = start + distance * axis - origin
    ray = Ray(origin, towards / np.linalg.norm(towards))
    assert along_line(ray, start, axis) == pytest.approx(distance, abs=1e-9)
