"""What differs between desktops. A Mac's ways are ImGui's option, which any system can turn on."""

import ctypes
import sys
from ctypes import wintypes

import numpy as np
import pytest
from app.desktop import PATIENCE
from app.steps import on_screen, open_sheet

windows = pytest.mark.skipif(sys.platform != "win32", reason="asks Windows about the window")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps the chords of its own key")
def test_a_macs_keys_and_wheel(launch, sheet):
    app = open_sheet(launch, sheet, small=True)
    app.ask("setattr(imgui.get_io(), 'config_mac_osx_behaviors', True)")
    app.press("ctrl+s")
    app.press("h")
    app.until("'Cmd+S' in text and 'Cmd+click' in text")
    assert not app.ask("'Ctrl' in text") and not list(app.folder.glob("*.png"))
    app.press("Escape")
    app.until("dialog is None")

    # pyglet's Cocoa window reports the wheel upside down.
    distance = app.ask("view.camera.distance")
    app.move(200, 200)
    app.xdotool("click", 5)
    app.until(f"view.camera.distance != {distance}")
    assert app.ask("view.camera.distance") < distance

    # The S is not let go, as macOS would never say that it was.
    app.xdotool("keydown", "super", "keydown", "s", "keyup", "super")
    app.until("dialog is not None and not imgui.get_io().key_ctrl")
    assert not app.ask("imgui.is_key_down(imgui.Key.s)")


def test_shift_and_the_wheel_pan_and_the_panels_follow_the_displays_scale(launch, sheet):
    app = open_sheet(launch, sheet, small=True)
    before, distance = on_screen(app, "[0, 0, 0]"), app.ask("view.camera.distance")
    app.move(200, 200)
    app.xdotool("windowfocus", app.window, "keydown", "shift")
    app.until("imgui.get_io().key_shift")
    app.xdotool("click", 4)
    app.until(f"view.camera.project([0, 0, 0], view.size)[1] != {before[1]}")
    np.testing.assert_allclose(on_screen(app, "[0, 0, 0]") - before, (0, 480 / 40), atol=1)
    assert app.ask("view.camera.distance") == distance

    sizes = "(s := imgui.get_style()).font_scale_dpi, s.frame_padding.x, s.indent_spacing"
    usual, dpi = app.ask(sizes), app.ask("window.dpi")
    app.ask(f"setattr(window, '_dpi', {dpi * 1.25})")
    assert app.ask(sizes) == pytest.approx(np.multiply(usual, 1.25), rel=0.03)
    app.ask(f"setattr(window, '_dpi', {dpi})")
    assert app.ask(sizes) == usual


def test_a_failure_in_a_frame_ends_the_loop_and_keeps_the_video(launch, sheet):
    app = open_sheet(launch, sheet, small=True)
    app.press("v")
    app.until("capture.recorded_seconds > 0")
    # Windows and macOS take the focus from a closing window, and by then ImGui is destroyed.
    listens = "any('on_deactivate' in handlers for handlers in window._event_stack)"
    assert app.ask(listens)
    app.ask(f"setattr(window, 'close', lambda: {listens} and __import__('os')._exit(9))")
    app.ask("setattr(workspace, 'poll', lambda: 1 / 0)")
    assert app.process.wait(PATIENCE) == 1
    assert "Saved sheet-001.mp4" in app.log and "ZeroDivisionError" in app.log


@windows
def test_the_window_fits_the_work_area_and_has_its_icon(launch, sheet, tmp_path):
    (settings := tmp_path / "config/clothsim").mkdir(parents=True)
    (settings / "window.json").write_text('{"window_size": [9000, 9000]}')
    app, user32 = open_sheet(launch, sheet), ctypes.WinDLL("user32")
    work, outline = wintypes.RECT(), wintypes.RECT()
    user32.SystemParametersInfoW(0x30, 0, ctypes.byref(work), 0)  # SPI_GETWORKAREA
    user32.GetWindowRect(app.window, ctypes.byref(outline))
    assert bytes(outline) == bytes(work)
    width, height = app.ask("window.get_size()")
    assert width <= work.right - work.left and height < work.bottom - work.top
    assert app.ask("__import__('ctypes').windll.user32.GetClassLongPtrW(window._hwnd, -34)")


@windows
def test_the_window_takes_the_size_that_another_monitors_scale_asks_for(launch, sheet):
    app = open_sheet(launch, sheet)
    user32, types = "__import__('ctypes').windll.user32", "__import__('ctypes').wintypes"
    for dpi, width, height in ((192, 830, 700), (96, 820, 540)):
        outline = f"__import__('ctypes').pointer({types}.RECT(0, 0, {width}, {height}))"
        app.ask(f"{user32}.SendMessageW(window._hwnd, 0x2E0, {dpi | dpi << 16}, {outline})")
        assert app.ask("imgui.get_style().font_scale_dpi") == dpi / 96  # After WM_DPICHANGED.
    assert 480 <= app.ask("window.get_size()[1]") < 540


@windows
def test_the_cloth_moves_on_while_windows_holds_the_window(launch, sheet):
    app, user32 = open_sheet(launch, sheet, small=True), ctypes.WinDLL("user32")
    app.xdotool("windowfocus", window := app.window)
    user32.PostMessageW(window, 0x112, 0xF010, None)  # WM_SYSCOMMAND, SC_MOVE
    app.until("getattr(window, '_moving', False)")
    app.simulate(5)
    assert app.ask("window._moving")
    app.press("Escape")
    app.until("not window._moving")
