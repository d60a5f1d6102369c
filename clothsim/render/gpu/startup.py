"""Sets pyglet up, for the window and for drawing off screen. It does not import `pyglet.gl`."""

import importlib
import signal
import sys

import pyglet


def configure_pyglet() -> None:
    """Call it before anything imports `pyglet.gl`, `pyglet.display` or `pyglet.app`."""
    pyglet.options.debug_gl = False
    pyglet.options.shadow_window = False
    if sys.platform == "darwin":
        pyglet.options.dpi_scaling = "stretch"
        # Its usual loop polls for events, which by its own account loses them on Arm.
        pyglet.options.osx_alt_loop = True
        # This import would have both signals end the process with no clean-up.
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        importlib.import_module("pyglet.app")
        for number, handler in handlers.items():
            signal.signal(number, handler)
