"""The same user at a Windows desktop, which takes the real mouse and keyboard meanwhile."""

import ctypes
import os
import signal
import subprocess
from ctypes import wintypes

import pytest
from app.desktop import App, stalled
from PIL import Image

user32 = ctypes.WinDLL("user32")
_KEYS = {"ctrl": 0x11, "shift": 0x10, "super": 0x5B, "space": 0x20, "period": 0xBE, "comma": 0xBC}
_KEYS |= {"Return": 0x0D, "Escape": 0x1B, "Tab": 0x09, "End": 0x23, "Delete": 0x2E}
_KEYS |= {"BackSpace": 0x08}
_BUTTONS_DOWN = {1: 0x02, 2: 0x20, 3: 0x08}  # Twice the flag lets the button go.
_WHEEL, _KEY_UP, _WM_CLOSE = 0x800, 2, 0x10


class WindowsApp(App):
    _WINDOW = "window._hwnd"

    def _settings(self):
        user32.SetProcessDPIAware()
        return {"WIN_PD_OVERRIDE_APPDATA": str(self.folder / "config")}

    def _handing_over(self, handle):
        os.set_handle_inheritable(handle, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        return {"startupinfo": startup, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def picture(self):
        """From OpenGL, since the screen stays black under Wine."""
        self.ask("read_next_flip()")
        size, pixels = self.ask("flipped.pop()")
        return Image.frombytes("RGBA", size, pixels, "raw", "RGBA", 0, -1).convert("RGB")

    def xdotool(self, *words):
        """Carries out those of xdotool's commands that the tests use."""
        match words:
            case ():
                return
            case ("mousemove", "--window", window, x, y, *rest):
                point = wintypes.POINT(x, y)
                user32.ClientToScreen(window, ctypes.byref(point))
                user32.SetCursorPos(point.x, point.y)
            case ("mousedown" | "mouseup" as verb, button, *rest):
                user32.mouse_event(_BUTTONS_DOWN[button] << (verb == "mouseup"), 0, 0, 0, None)
            case ("click", 4 | 5 as button, *rest):
                user32.mouse_event(_WHEEL, 0, 0, 120 if button == 4 else -120, None)
            case ("click", button, *rest):
                self.xdotool("mousedown", button, "mouseup", button)
            case ("keydown" | "keyup" as verb, name, *rest):
                _send_key(_KEYS.get(name) or _typed(name)[-1], verb == "keydown")
            case ("key", chord, *rest):
                _tap([_KEYS.get(name) or _typed(name)[-1] for name in chord.split("+")])
            case ("type", "--", text, *rest) | ("type", "--delay", _, "--", text, *rest):
                for character in str(text):
                    _tap(_typed(character))
            case ("windowfocus", window, *rest):
                user32.SetForegroundWindow(window)
            case ("windowsize", window, width, height, *rest):
                outline = self.ask(f"window._client_to_window_size_dpi({width}, {height})")
                user32.SetWindowPos(window, None, 0, 0, *outline, 0)
            case _:
                raise NotImplementedError(words)
        self.xdotool(*rest)

    def stalled(self):
        # A virtual environment's Python is only a launcher.
        return stalled(self.ask("__import__('os').getpid()"))

    def close_window(self):
        user32.PostMessageW(self.window, _WM_CLOSE, None, None)

    def drop(self, *paths):
        """As pyglet reports it. No other program plays Explorer's part."""
        self.ask(f"window.dispatch_event('on_file_drop', 0, 0, {list(map(str, paths))})")

    def send_signal(self, number):
        """From within, since Windows sends none from one process to another."""
        self.ask(f"__import__('signal').raise_signal({int(number)})")

    def interrupt(self):
        self.send_signal(signal.SIGINT)

    def lose_folder(self):
        pytest.skip("Windows does not let a program's working folder be removed")

    def shared_memory(self):
        """Windows gives its blocks no path, and frees them with the last process."""
        return set()

    def finish(self):
        super().finish()
        self.xdotool("keyup", "ctrl", "keyup", "shift")


def _typed(character):
    """The keys that give it in the current layout."""
    code = user32.VkKeyScanW(ord(character))
    return [_KEYS["shift"]] * (code >> 8 & 1) + [code & 0xFF]


def _tap(keys):
    for key in keys:
        _send_key(key, True)
    for key in reversed(keys):
        _send_key(key, False)


def _send_key(key, down):
    user32.keybd_event(key, user32.MapVirtualKeyW(key, 0), 0 if down else _KEY_UP, None)
