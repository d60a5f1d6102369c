"""An animated body in the window."""

import numpy as np
import pytest

from clothsim.resources import ASSETS

MIDDLE = "view.shapes[0].mean(axis=0)"


def test_a_clip_is_chosen_followed_picked_and_undone(launch, tmp_path):
    # A scrap that flies along over its head stands for a garment, which would take far longer.
    (tmp_path / "body.toml").write_text(
        f"""
        world = {{ gravity = [0, 0, 0], air_density = 0, substeps = 1, self_collision = false }}
        camera = {{ azimuth = 90, elevation = 0, target = [0, 1, 0], distance = 4 }}
        [[cloth]]
        grid = {{ size = [0.3, 0.3], vertices = 2 }}
        position = [0, 2, 0]
        pins = [{{ vertices = [0, 1, 2, 3], keyframes = [{{ time = 30, move = [0, 0, 30] }}] }}]
        [[collider]]
        shape = "mesh"
        mesh = '{ASSETS / "meshes" / "mannequin.glb"}'
        lead_in = 0.1
        """
    )
    app = launch("body.toml", "--backend", "warp", "--device", "cpu", backends=("warp",))
    app.until("session.frame is not None")
    start = app.ask("view.camera.target")
    app.click("Clip")
    app.click("clip 0")
    app.until("session.shown_scene.collider[0].animation == 'Walk'")
    assert app.ask("session.scene.collider[0].loop")
    app.press("r")
    app.until("view.shapes and view.tracker.travel[2] > 1")
    app.press("space")
    app.until("session.paused and session.frame.simulation_seconds is not None")
    middle = app.ask(MIDDLE)
    assert app.ask("view.camera.target") - start == pytest.approx(middle * (1, 0, 1), abs=0.3)

    # It is drawn and picked where it has got to, in the ivory of its file.
    chest = f"view.camera.project({MIDDLE} * (1, 0, 1) + (0, 1.05, 0), view.size)[:2]"
    x, y = app.ask(chest).astype(int)
    red, _, blue = app.ask("view.picture(view.size)")[y, x, :3].astype(int)
    assert red > 120 and red > blue
    app.press("c")
    app.move(x, y)
    with app.holding():
        app.until("view.selected_collider == 0")
    arrow = app.ask("handles()")["move", 1]
    assert np.abs(arrow[0, 0] - x) < 30

    app.press("ctrl+z")
    app.until("session.shown_scene.collider[0].animation is None")
    app.press("r")
    app.until("session.frame.number == 0")
    assert app.ask("view.camera.target") == pytest.approx(start)
