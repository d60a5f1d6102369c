"""Makes up for what pyglet 2.1 gets wrong under X11: dropped files and the icon."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pyglet.libs.x11 import xlib


def set_icon(window: Any, path: Path) -> None:
    """pyglet loads every image codec for this, and converts the pixels with a regex."""
    with Image.open(path) as image:
        pixels = np.frombuffer(image.convert("RGBA").tobytes("raw", "BGRA"), "<u4")
        words = np.append(image.size, pixels).astype(ctypes.c_ulong)
    display, data = window._x_display, words.ctypes.data_as(ctypes.POINTER(ctypes.c_ubyte))
    name, kind = (xlib.XInternAtom(display, each, False) for each in (b"_NET_WM_ICON", b"CARDINAL"))
    mode = xlib.PropModeReplace
    xlib.XChangeProperty(display, window._window, name, kind, 32, mode, data, len(words))


def mend_drops(window: Any) -> None:
    """pyglet raises when a source offers three types or fewer, and never tells it of the end."""
    atoms, enter = window._xdnd_atoms, window._event_drag_enter
    window._xdnd_version = 0

    def on_enter(event: Any) -> None:
        source, flags, *types = event.xclient.data.l
        if flags & 1:
            enter(event)
        else:
            window._xdnd_source, window._xdnd_version = source, flags >> 24
            wanted = atoms["text/uri-list"]
            window._xdnd_format = wanted if wanted in types else None

    def on_file_drop(*_: object) -> None:
        event: Any = xlib.XEvent()
        message = event.xclient
        message.type, message.format, message.window = xlib.ClientMessage, 32, window._xdnd_source
        message.message_type = atoms["XdndFinished"]
        message.data.l[:3] = window._window, 1, atoms["XdndActionCopy"]
        xlib.XSendEvent(window._x_display, message.window, False, 0, ctypes.byref(event))

    window._event_drag_enter = on_enter
    window.push_handlers(on_file_drop=on_file_drop)
