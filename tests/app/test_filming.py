"""The Film tab and the render dialog."""

import numpy as np
import pytest
from app.desktop import read_video


def test_a_keyed_move_is_previewed_and_rendered_until_it_is_stopped(launch, sheet):
    app = launch(str(sheet), "--backend", "numpy")
    app.until("session.frame is not None")
    app.press("space")
    app.press("r")
    app.until("session.paused and session.frame.number == 0")
    app.click("film")
    app.click("add camera key")
    app.press("period")
    app.until("session.frame.number == 1")
    app.drag((100, 300), (300, 300), button=3)
    turned = app.ask("view.camera.azimuth")
    assert abs(turned) > 20 and not app.ask("director.follows")
    app.click("add camera key")
    app.until("len(session.shown_scene.camera.keyframes) == 2")
    app.press("r")
    app.until("session.frame.number == 0 and view.camera.azimuth == 0")
    app.press("period")
    app.until("session.frame.number == 1")
    assert app.ask("view.camera.azimuth") == pytest.approx(turned, abs=0.01)

    app.click("Plain backdrop")
    app.click("render")
    app.click("fps 25")
    app.ask("vars(rendering.order).update(size=(96, 64), seconds=600)")
    app.click("start rendering")
    app.until("rendering.progress.share > 2 / 15000")
    app.click("Stop")
    app.until("not rendering.running")
    frames, times = read_video(app.folder / "sheet-001.mp4")
    assert f"Saved sheet-001.mp4: {len(frames)} frames" in app.ask("rendering.progress.doing")
    assert frames[0].shape == (64, 96, 3) and np.diff(times) == pytest.approx(1 / 25)
    assert frames[0][0, 0].min() > 245
    face_on, aslant = ((frame[32].min(axis=1) < 200).sum() for frame in frames[:2])
    assert aslant < 0.9 * face_on
