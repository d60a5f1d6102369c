"""Makes up for what pyglet 2.1 lacks on Windows: the work area, rescaling, the taskbar's icon."""

import ctypes
import sys
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

from pyglet.libs.win32 import _user32, constants, types  # noqa: E402


def name_process() -> None:
    """Otherwise the taskbar files the window under Python, with Python's icon."""
    ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("clothsim")


def scale_with_monitor(window: Any) -> None:
    """pyglet's handler keeps the size in pixels. With none, Windows keeps it in inches."""
    handlers = window._event_handlers
    del handlers[constants.WM_GETDPISCALEDSIZE]
    resize = handlers[constants.WM_DPICHANGED]

    def rescale(*message: int) -> Any:
        window._minimum_size = None  # It is in the last monitor's pixels; `on_scale` sets the next.
        return resize(*message)

    handlers[constants.WM_DPICHANGED] = rescale


def largest_size(window: Any) -> tuple[int, int]:
    """Pixels: the work area, which is the monitor less the taskbar, less the window's frame."""
    work = _work_area(window)
    across, down = window._client_to_window_size(0, 0, window.dpi)
    return work.right - work.left - across, work.bottom - work.top - down


def fit_work_area(window: Any) -> None:
    """Shrink and move the window, as little as brings all of it into the work area."""
    work, outline = _work_area(window), wintypes.RECT()
    _user32.GetWindowRect(wintypes.HWND(window._hwnd), ctypes.byref(outline))
    width = min(outline.right - outline.left, work.right - work.left)
    height = min(outline.bottom - outline.top, work.bottom - work.top)
    left = max(work.left, min(outline.left, work.right - width))
    top = max(work.top, min(outline.top, work.bottom - height))
    flags = constants.SWP_NOZORDER | constants.SWP_NOACTIVATE
    _user32.SetWindowPos(window._hwnd, 0, left, top, width, height, flags)


def _work_area(window: Any) -> Any:
    monitor = _user32.MonitorFromWindow(window._hwnd, constants.MONITOR_DEFAULTTONEAREST)
    info = types.MONITORINFOEX(cbSize=ctypes.sizeof(types.MONITORINFOEX))
    _user32.GetMonitorInfoW(monitor, ctypes.byref(info))
    return info.rcWork
