"""Opening the operating system's window, or saying why there cannot be one."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from typing import Any

import pyglet

from clothsim.errors import ClothsimError
from clothsim.resources import ASSETS

_ICON = ASSETS / "icon.png"
_SMALLEST_SIZE = (800, 480)


def missing_display() -> str | None:
    """Why no window can open, or None. Leaves pyglet free to start without a display."""
    if sys.platform != "linux":
        return None
    name = os.environ.get("DISPLAY")
    if not name:
        return "DISPLAY is not set"
    try:
        xlib = ctypes.CDLL("libX11.so.6")
    except OSError:
        return "libX11 is not installed"
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    # Left open: a server with no other client resets when its last one leaves.
    return None if xlib.XOpenDisplay(None) else f"the display {name} does not answer"


def open_window(size: tuple[int, int]) -> pyglet.window.BaseWindow:
    """A window with a current OpenGL 3.3 core context. Call it before importing `pyglet.gl`.

    `size` is its width and height on a display of 96 dots an inch.
    """
    from clothsim.render.gpu.startup import configure_pyglet

    configure_pyglet()
    if sys.platform == "win32":
        from clothsim.app.platform import win32

        win32.name_process()
    try:
        screen = pyglet.display.get_display().get_default_screen()
        _tolerate_fractional_dpi(screen)
        # macOS counts in points; elsewhere a window is sized in pixels.
        scale = 1.0 if sys.platform == "darwin" else screen.get_scale()
        config = pyglet.gl.Config(  # type: ignore[abstract]
            major_version=3,
            minor_version=3,
            forward_compatible=True,
            double_buffer=True,
            # Unused, but pyglet is slow to look through the hundreds of formats that match without.
            depth_size=24,
            stencil_size=8,
        )
        window: pyglet.window.BaseWindow = pyglet.window.Window(
            min(round(max(size[0], _SMALLEST_SIZE[0]) * scale), screen.width),
            min(round(max(size[1], _SMALLEST_SIZE[1]) * scale), screen.height),
            "clothsim",
            resizable=True,
            file_drops=True,
            config=config,
        )
    except Exception as error:  # pyglet's failures to load or configure GL share no base class.
        cause = str(error).rstrip(".") or type(error).__name__
        raise ClothsimError(
            f"cannot open an OpenGL 3.3 window: {cause}. `clothsim info` shows what is missing, "
            "and `clothsim record` needs no window"
        ) from error
    _limit_size(window)
    window.push_handlers(on_scale=lambda *_: _limit_size(window))
    if sys.platform == "linux":
        from clothsim.app.platform import x11

        x11.mend_drops(window)
        x11.set_icon(window, _ICON)
    else:
        window.set_icon(pyglet.image.load(str(_ICON)))
    if sys.platform == "win32":
        win32.scale_with_monitor(window)
        win32.fit_work_area(window)
    elif sys.platform == "darwin":
        from clothsim.app.platform import cocoa

        cocoa.mend(window)
    return window


def interface_scale(window: pyglet.window.BaseWindow) -> float:
    """How much larger than at 96 dots an inch the panels must be, in the window's own units."""
    return 1.0 if sys.platform == "darwin" else max(1.0, window.dpi / 96)


def _limit_size(window: pyglet.window.BaseWindow) -> None:
    """The panels need `_SMALLEST_SIZE`, but a small screen comes first."""
    width, height = (round(side * interface_scale(window)) for side in _SMALLEST_SIZE)
    if sys.platform == "win32":
        from clothsim.app.platform.win32 import largest_size

        width, height = map(min, (width, height), largest_size(window))
    window.set_minimum_size(width, height)


def _tolerate_fractional_dpi(screen: Any) -> None:
    """pyglet reads X11's `Xft.dpi` with `int`, and desktops write values such as 115.2."""
    try:
        screen.get_dpi()
    except ValueError as error:
        number = re.search(r"\d+\.\d*", str(error))
        dpi = round(float(number[0])) if number else 96
        type(screen).get_dpi = lambda self: dpi
