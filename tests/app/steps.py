"""Things that many tests do with the window."""


def open_sheet(launch, sheet, *, small=False, **options):
    app = launch(str(sheet), "--backend", "numpy", **options)
    app.until("session.frame is not None")
    if small:
        resize(app, 800, 480)
    return app


def resize(app, width, height):
    app.xdotool("windowsize", app.window, width, height)
    app.until(f"view.size[1] == {height}")


def positions(app):
    return app.ask("session.frame.positions")


def pause(app):
    """Pause, and return the frame at which the worker came to a halt."""
    app.press("space")
    app.until("session.paused")
    # The worker answers in order, so after its answer to an edit no step is on its way.
    # With no wind, gusts change nothing else.
    app.click("gusts", 0.2 if app.ask("session.scene.world.gusts") > 0.5 else 0.8)
    app.until("session.frame.simulation_seconds is None")
    return app.ask("session.frame.number")


def step(app):
    number = app.ask("session.frame.number")
    app.press("period")
    app.until(f"session.frame.number == {number + 1}")


def on_screen(app, expression):
    return app.ask(f"view.camera.project({expression}, view.size)[:2]")


def click_at(app, place):
    app.move(*place)
    with app.holding():
        pass
