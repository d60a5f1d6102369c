"""An OpenGL context with no window on screen."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyglet

from clothsim.errors import ClothsimError
from clothsim.render.gpu.startup import configure_pyglet

_LINUX_CURE = (
    "Install EGL and Mesa; on Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libgl1-mesa-dri"
)


@contextmanager
def offscreen_context() -> Iterator[None]:
    """Make an OpenGL 3.3 context current: EGL on Linux, a hidden window elsewhere.

    pyglet picks its platform once a process, when `pyglet.gl` is first imported. If that has
    happened already, this uses the same one; if not, the process can open no X11 window afterwards.
    """
    if "pyglet.gl" not in sys.modules:
        configure_pyglet()
        pyglet.options.headless = sys.platform == "linux"
    try:
        window = _hidden_window()
    except Exception as error:  # pyglet's failures to load or configure GL share no base class.
        cure = _LINUX_CURE if sys.platform == "linux" else "Update the graphics driver"
        cause = str(error).rstrip(".") or type(error).__name__
        raise ClothsimError(f"cannot start OpenGL 3.3: {cause}. {cure}") from error
    try:
        window.switch_to()
        yield
    finally:
        window.close()


def _hidden_window() -> Any:
    from pyglet import gl

    config = gl.Config(major_version=3, minor_version=3, forward_compatible=True)  # type: ignore[abstract]
    if not pyglet.options.headless:
        return pyglet.window.Window(16, 16, visible=False, config=config)
    from pyglet.display.headless import HeadlessDisplay

    # EGL lists devices that a container may not open, ahead of Mesa's software one, which works.
    failure: Exception = RuntimeError("EGL has no device")
    for device in range(pyglet.options.headless_device, _egl_device_count()):
        pyglet.options.headless_device = device
        try:
            display = HeadlessDisplay()  # type: ignore[no-untyped-call]
            return pyglet.window.Window(16, 16, config=config, display=display)
        except Exception as error:
            failure = error
    raise failure


def _egl_device_count() -> int:
    from pyglet.libs.egl import egl, eglext

    count = egl.EGLint()
    eglext.eglQueryDevicesEXT(0, None, ctypes.byref(count))
    return count.value
