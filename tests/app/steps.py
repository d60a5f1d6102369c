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


def enter(app, *pairs):
    """Type into the inspector: a field's name, then its text; several go to the next by Tab."""
    for field, text in zip(pairs[::2], pairs[1::2], strict=True):
        app.click(field)
        app.until("imgui.get_io().want_text_input")
        first, *others = map(str, text if isinstance(text, tuple) else [text])
        app.xdotool("windowfocus", app.window, "type", "--", first)
        for each in others:
            active = app.ask("imgui.internal.get_active_id()")
            app.press("Tab")
            app.until(f"imgui.internal.get_active_id() not in (0, {active})")
            app.xdotool("type", "--", each)
        app.press("Return")
        app.until("not imgui.get_io().want_text_input and session.caught_up")


def add(app, name, path=None):
    """From the Build tab's menu, and wait until it is on show."""
    count = "len(session.shown_scene.cloth + session.shown_scene.collider)"
    before = app.ask(count)
    app.click("add")
    app.click(name)
    if path:
        name_file(app, path)
    app.until(f"{count} > {before} and session.caught_up")


def name_file(app, path):
    app.until("dialog is not None and imgui.get_io().want_text_input")
    app.press("ctrl+a")
    app.xdotool("type", "--delay", 2, "--", path)
    app.press("Return")
    app.until("dialog is None and not imgui.get_io().want_text_input")
