"""The Build tab and its tools, through real input events."""

import numpy as np
import pytest
from app.steps import click_at, enter, name_file, on_screen, open_sheet, positions

from clothsim import load_scene


def test_cloth_is_chosen_turned_hidden_copied_and_undone(launch, sheet):
    sheet.write_text(
        'description = "Old words"\n'
        + sheet.read_text().replace("azimuth = 0", "azimuth = 20\ndistance = 4")
        + '[[collider]]\nshape = "box"\nsize = 0.3\nposition = [0.1, -0.3, -0.4]\n'
        + '[[collider]]\nshape = "plane"\nposition = [0, -1, 0]\n'
    )
    app = open_sheet(launch, sheet, pixels=False)
    first = app.ask("session.scene")
    app.drag(place := on_screen(app, [0, 0, 0]), place + 5)
    assert "Drag the cloth" not in app.ask("text") and app.ask("was_shown('Drag the cloth')")
    app.click("File")
    app.until("'export' in widgets")
    app.press("Escape")
    app.until("'export' not in widgets")
    app.drag((300, 600), (300, 100), button=3)
    assert -1 < app.ask("view.camera.eye[1]") < -0.8
    app.drag((300, 100), (300, 170), button=3)

    # A second click goes through the cloth.
    app.press("c")
    for kind in ("cloth", "collider"):
        click_at(app, on_screen(app, [0.1, -0.3, -0.4]))
        app.until(f"view.selection[:2] == ({kind!r}, 0)")
    app.press("Escape")
    app.until("view.selection is None")
    app.click("cloth.0")

    # A turn shows at once, and the pins go along.
    ring, eye = app.until("handles()")["turn", 2], app.ask("view.camera.eye")
    app.move(*ring[6])
    with app.holding():
        app.move(*ring[11])
        shown = app.until("view.preview and view.positions().tolist()")
        assert app.ask("session.scene") == first and abs(shown[0][1] - shown[8][1]) > 0.3
    app.until("session.caught_up and session.shown_scene.cloth[0].rotate[2]")
    np.testing.assert_allclose(positions(app), shown, atol=1e-4)
    assert app.ask("session.mesh.assembly.pinned.tolist()") == list(range(9))

    enter(app, "position y", "half")
    assert "'half' is not a number" in app.log
    enter(app, "position y", "0,25")
    assert app.ask("session.shown_scene.cloth[0].position[1]") == 0.25
    np.testing.assert_array_equal(app.ask("view.camera.eye"), eye)
    enter(app, "position z", -0.4)  # The box is in the way, which the dots show with no notice.
    app.until("session.frame.crossing_count")
    assert "starts with" not in app.log
    app.click("hide cloth.0")
    app.until("view.scenery.looks[0].hidden")
    app.click("duplicate")
    app.until("len(session.shown_scene.cloth) == 2")
    app.click("delete")
    app.until("len(session.shown_scene.cloth) == 1")
    app.click("cloth.0")
    app.press("Delete")
    app.until("was_shown('A scene needs a cloth')")

    # Saving under a new name is no step, and every edit is one.
    app.press("ctrl+s")
    name_file(app, "new")
    saved = load_scene(app.folder / "new.toml")
    assert (saved.name, saved.description) == ("new", "")
    assert saved.camera.elevation == pytest.approx(app.ask("view.camera.elevation"), abs=0.01)
    for _ in range(6):
        assert app.ask("history.can_undo")
        app.click("undo")
    assert app.ask("session.scene.cloth, session.scene.name") == (first.cloth, "new")
    assert not app.ask("history.can_undo") and "Traceback" not in app.log


def test_pins_in_a_box_and_a_collider_get_keyframes(launch, sheet):
    sheet.write_text(
        sheet.read_text().replace("azimuth = 0", "azimuth = 0\ndistance = 4")
        + '[[collider]]\nshape = "sphere"\nradius = 0.1\nposition = [0, 0.8, -0.5]\n'
    )
    app = open_sheet(launch, sheet, pixels=False)
    app.simulate(5)
    app.press("space")
    app.press("p")
    app.drag(
        *(on_screen(app, f"session.frame.positions[{v}]") + 8 * s for v, s in ((72, -1), (74, 1)))
    )
    app.until("session.caught_up and view.selection == ('pin', 0, 1, 0)")
    assert app.ask("session.mesh.assembly.parts[0].pins[1].tolist()") == [72, 73, 74]

    for row in ("cloth.0.pins.1", "collider.0"):
        app.click(row)
        app.click("keyframe")
        table = "view.selection.table(session.scene)"
        app.until(f"{table}.keyframes")
        frame = app.ask("session.frame.number")
        assert app.ask(f"{table}.keyframes[0].time") == pytest.approx(frame / 60, abs=1e-3)
        start, tip = app.until("handles()")["move", 0]
        app.drag((start + tip) / 2, tip)
        app.until(f"{table}.keyframes[0].move[0] > 0.1 and session.caught_up")
    enter(app, "move x", 0.3)
    pin, ball = app.ask("session.scene.cloth[0].pins[1], session.scene.collider[0]")
    assert ball.position == (0, 0.8, -0.5) and pin.keyframes[0].move[1:] == (0, 0)

    # Space plays it from the start.
    assert "again from its start" in app.ask("text")
    app.press("space")
    app.until(f"not session.replays and session.frame.number > {frame + 1}")
    assert app.ask("session.frame.timeline[0]") == 0
    np.testing.assert_allclose(app.ask("session.frame.poses[0, :, 3]"), (0.3, 0.8, -0.5), atol=1e-5)
    np.testing.assert_allclose(
        positions(app)[72], np.add((-0.5, -0.5, 0), pin.keyframes[0].move), atol=1e-3
    )
    assert "Traceback" not in app.log
