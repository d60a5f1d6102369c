"""What the window shows of crossings."""

import numpy as np
from app.steps import on_screen

_RED = (0xD9, 0x48, 0x4F)


def test_crossings_are_told_counted_and_marked_but_not_recorded(launch, crossed):
    app = launch(str(crossed), "--backend", "numpy")
    app.until("session.frame is not None and session.frame.crossing_count == 0")
    assert app.ask("session.frame.crossings") is None
    assert "at the red dots" not in app.ask("text")
    app.press("space")
    app.until("session.paused")
    app.move(*app.place("timeline", 0.001))
    with app.holding():
        app.until("session.frame.number == 0")

    places = app.ask("session.frame.crossings")
    assert np.allclose(places[:, 1:], (0, 0.013), atol=1e-5)  # Where the two planes meet.
    assert f"starts with {len(places)} crossings" in app.log
    assert f"{len(places)} crossings\nat the red dots" in app.ask("text")
    x, y = on_screen(app, "session.frame.crossings[0]").astype(int)
    assert app.picture().getpixel((x, y)) == _RED
    assert tuple(app.ask("view.picture(view.size)")[y, x, :3]) != _RED
