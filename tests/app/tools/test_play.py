"""The scissors, the fan, the ball and pressure, through real input events."""

from app.steps import click_at, on_screen, open_sheet, positions

LOWEST = "session.frame.positions[:, 1].min()"
FARTHEST = "session.frame.positions[:, 2].min()"


def test_the_fan_the_scissors_a_ball_and_pressure(launch, sheet):
    sheet.write_text(sheet.read_text() + "pressure = 0")
    app = open_sheet(launch, sheet, small=True)
    app.click("Got it")
    middle = on_screen(app, [0, -0.1, 0])

    app.press("a")
    app.move(*middle)
    with app.holding():
        app.until(f"{FARTHEST} < -0.15")
    app.until(f"{FARTHEST} > -0.03")

    # The lower part of a cut sheet falls, and the timeline goes back to before the cut.
    app.press("x")
    app.drag(on_screen(app, [0.6, 0, 0]), on_screen(app, [-0.6, 0, 0]))
    app.until(f"{LOWEST} < -1")
    assert len(positions(app)) == 81 + 9
    assert (positions(app)[:, 1] > -0.2).sum() in (36, 45, 54)
    assert len(app.ask("session.last_state()").hidden["cuts"])
    app.click("timeline", 0.02)
    app.until(f"len(session.frame.positions) == 81 and {LOWEST} > -0.8")
    app.press("space")
    app.press("r")
    app.until(f"{FARTHEST} > -0.01")

    app.press("o")
    click_at(app, middle)
    app.until(f"len(session.frame.poses) == 1 and {FARTHEST} < -0.08")
    app.press("ctrl+z")
    app.until("not len(session.frame.poses)")

    app.click("pressure", 0.9)
    app.until("session.frame.positions[:, 2].max() > 0.45")
    assert "Traceback" not in app.log
