"""The question before edits are lost, and their return after a crash, through real input events."""

import signal

from app.desktop import PATIENCE, wait_for
from app.steps import open_sheet

from clothsim import load_scene

ASKED = "'Save your edits to' in text"
OFFERED = "'Restore your edits to sheet?' in text"


def edit(app, along):
    """Click the gravity slider, and return the scene that results."""
    before = app.ask("session.scene.world.gravity")
    app.click("gravity", along)
    app.until(f"session.scene.world.gravity != {before} and window.caption[0] == '*'")
    return app.ask("session.scene")


def drafts(app):
    return list(app.folder.glob("config/clothsim/unsaved/*/scene.npz"))


def test_every_way_out_of_an_edited_scene_asks_first(launch, sheet):
    other = sheet.with_name("other.toml")
    other.write_text(sheet.read_text())
    app = open_sheet(launch, sheet, small=True, pixels=False)
    assert app.ask("window.caption") == "sheet – clothsim"
    edited = edit(app, 0.7)
    assert app.ask("window.caption") == "*sheet – clothsim"

    for way_out in (
        lambda: app.press("ctrl+q"),
        app.close_window,
        lambda: app.press("n"),
        lambda: (app.press("l"), app.click("benchmark")),
        lambda: (app.press("ctrl+o"), app.click("other.toml"), app.click("other.toml")),
        lambda: app.drop(other),
    ):
        way_out()
        app.until(ASKED)
        app.press("Escape")
        app.until("dialog is None")
        assert app.ask("session.scene") == edited

    # Calling off the save calls off the quit too.
    app.press("ctrl+q")
    app.click("Save…")
    app.until("'Save the scene' in text")
    app.click("Cancel")

    # Edits that were given up are unsaved again when undo brings them back, and no further.
    app.drop(other)
    app.until(ASKED)
    app.press("d")
    app.until("window.caption == 'other – clothsim'")
    app.press("ctrl+z")
    app.until("window.caption == '*sheet – clothsim'")
    app.press("ctrl+z")
    app.until("window.caption == 'sheet – clothsim'")
    app.press("ctrl+y")
    app.until("window.caption == '*sheet – clothsim'")

    # An Enter that is held down answers one question, and does not go on to replace the file.
    original = sheet.read_text()
    app.drop(other)
    app.until(ASKED)
    app.xdotool("keydown", "Return")
    held = app.until("imgui.get_io().want_text_input and imgui.get_time()")
    app.until(f"imgui.get_time() > {held} + 0.6")
    assert not any(app.ask("dialog is None or dialog.problem") for _ in range(8))
    app.xdotool("keyup", "Return")
    # pyglet takes a release and a press that arrive together for a repeat.
    app.until("not imgui.is_key_down(imgui.Key.enter) and imgui.is_any_item_active()")
    app.until("imgui.get_io().want_text_input")  # A field ignores Enter in its first two frames.
    assert sheet.read_text() == original
    app.press("Return")
    app.until("'sheet.toml exists' in text")
    app.click("confirm")
    app.until("window.caption == 'other – clothsim'")
    assert load_scene(sheet) == edited.model_copy(update={"camera": load_scene(sheet).camera})

    # The file now has the edit, so it is the scene before the edit that is unsaved.
    app.press("ctrl+z")
    app.until("window.caption == 'sheet – clothsim'")
    app.press("ctrl+z")
    app.until("window.caption == '*sheet – clothsim'")
    wait_for(lambda: drafts(app), "a draft")
    app.close_window()
    app.click("Don't save")
    assert app.process.wait(PATIENCE) == 0
    assert not list(app.folder.glob("config/clothsim/unsaved/*"))
    assert "Traceback" not in app.log


def test_edits_come_back_after_a_kill_and_after_a_request_to_stop(launch, sheet):
    app = open_sheet(launch, sheet, small=True, pixels=False)
    edited = edit(app, 0.7)
    wait_for(lambda: drafts(app), "a draft")
    app.finish()

    app = open_sheet(launch, sheet, small=True, pixels=False)
    app.until(OFFERED)
    app.press("Return")
    app.until("window.caption == '*sheet – clothsim'")
    assert app.ask("session.scene") == edited
    app.until(f"session.shown_scene.world.gravity == {edited.world.gravity}")

    # A signal is not answered with a question, and even the last moment's edit is kept.
    edited = edit(app, 0.2)
    app.press("ctrl+q")
    app.send_signal(signal.SIGTERM)
    assert app.process.wait(PATIENCE) == 130
    assert app.log == "The next window will offer the unsaved edits back\n"
    assert len(drafts(app)) == 1

    # The default scene is fitted to the backend, which is no edit to ask about.
    app = launch("--backend", "numpy")
    app.until(f"session.frame and {OFFERED}")
    app.click("Restore")
    app.until("session.shown_scene.name == 'sheet'")
    app.press("ctrl+q")
    app.click("Save…")
    app.until("imgui.get_io().want_text_input")
    app.press("ctrl+a")
    app.xdotool("type", "--", "kept")
    app.press("Return")
    assert app.process.wait(PATIENCE) == 0
    kept = load_scene(app.folder / "kept.toml")
    assert kept == edited.model_copy(update={"name": "kept", "camera": kept.camera})
    assert not drafts(app)
