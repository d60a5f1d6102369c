"""A user at an X display: starts the window, sends it real input and watches what it does."""

import contextlib
import ctypes
import functools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import psutil
from PIL import ImageGrab

PATIENCE = 240
"""Seconds. Only a failing test waits this long; a cold compile on a busy machine comes near."""


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


@contextlib.contextmanager
def x_server(width, height):
    """Yields the name of a new display."""
    reading, writing = os.pipe()
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(writing), "-screen", "0", f"{width}x{height}x24", "-noreset"],
        pass_fds=[writing],
        stderr=subprocess.DEVNULL,
    )
    try:
        os.close(writing)
        with os.fdopen(reading) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
    finally:
        server.terminate()
        server.wait()


@contextlib.contextmanager
def stalled(pid):
    process = psutil.Process(pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def read_video(path):
    """The frames, as RGB arrays, and the time of each in seconds."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    return [frame.to_ndarray(format="rgb24") for frame in frames], [frame.time for frame in frames]


class App:
    _WINDOW = "window._window"

    def __init__(self, display, folder, *arguments, backends=("numpy",), pixels=True):
        """Without `pixels`, software OpenGL takes every call but fills none, at half the cost."""
        self.folder = folder
        self._environment = os.environ | {"DISPLAY": display} | self._settings()
        self._environment["LP_NO_RAST"] = str(not pixels).lower()
        self._connection, far_end = multiprocessing.Pipe()
        # A child that was starting when the last window was killed may yet write to that one's log.
        self._log = folder / f"stderr-{len(list(folder.glob('stderr-*')))}.txt"
        driver = Path(__file__).with_name("driver.py")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, driver, str(far_end.fileno()), ",".join(backends), *arguments],
                cwd=folder,
                env=self._environment,
                stderr=log,
                **self._handing_over(far_end.fileno()),
            )
        far_end.close()

    def _settings(self):
        return {"XDG_CONFIG_HOME": str(self.folder / "config")}

    def _handing_over(self, descriptor):
        return {"pass_fds": [descriptor], "start_new_session": True}

    @functools.cached_property
    def window(self):
        """The system's number for it."""
        return self.ask(self._WINDOW)

    @property
    def log(self):
        return self._log.read_text()

    def ask(self, expression):
        """Evaluate among the workspace's attributes, after the window's next frame."""
        try:
            self._connection.send(expression)
            assert self._connection.poll(PATIENCE), f"the window hangs\n{self.log}"
            return self._connection.recv()
        except (EOFError, ConnectionError):
            raise AssertionError(f"the window has gone\n{self.log}") from None

    def until(self, expression):
        return wait_for(lambda: self.ask(expression), expression)

    def simulate(self, frames):
        self.until(f"session.frame.number >= {self.ask('session.frame.number') + frames}")

    def picture(self):
        """What the user sees of the window, panels and all."""
        left, top, width, height = self.ask("window.get_location() + window.get_size()")
        box = (left, top, left + width, top + height)
        return ImageGrab.grab(box, xdisplay=self._environment["DISPLAY"])

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True)

    def move(self, x, y):
        x, y = round(x), round(y)
        self.xdotool("mousemove", "--window", self.window, x, y)
        self.until(f"abs(imgui.get_mouse_pos().x - {x}) + abs(imgui.get_mouse_pos().y - {y}) < 3")

    @contextlib.contextmanager
    def holding(self, button=1):
        down = f"imgui.is_mouse_down({ {1: 0, 2: 2, 3: 1}[button] })"
        self.xdotool("mousedown", button)
        self.until(down)
        yield
        self.xdotool("mouseup", button)
        self.until(f"not {down}")

    def drag(self, start, end, button=1):
        self.move(*start)
        with self.holding(button):
            self.move(*end)

    def place(self, widget, along=0.5):
        """A point on a widget, once the layout has come to rest."""

        def settled():
            first, second = (self.ask(f"widgets.get({widget!r})") for _ in range(2))
            return first == second and first

        left, middle, width = wait_for(settled, widget)
        return left + along * width, middle

    def click(self, widget, along=0.5):
        self.move(*self.place(widget, along))
        with self.holding():
            pass

    def press(self, key):
        # Without a window manager, nobody else gives the window the keyboard.
        self.xdotool("windowfocus", self.window, "key", key)

    def stalled(self):
        """All input sent meanwhile arrives in one frame, as it does when drawing is slow."""
        return stalled(self.process.pid)

    def type_into(self, slider, text):
        self.xdotool("windowfocus", self.window, "keydown", "ctrl")
        self.until("imgui.get_io().key_ctrl")
        self.click(slider)
        self.xdotool("keyup", "ctrl")
        self.until("imgui.get_io().want_text_input and not imgui.get_io().key_ctrl")
        self.xdotool("type", "--", text)
        self.press("Return")
        self.until("not imgui.get_io().want_text_input")

    def close_window(self):
        """Send what a window manager sends when its close button is clicked."""
        from pyglet.libs.x11 import xlib

        display = xlib.XOpenDisplay(self._environment["DISPLAY"].encode())
        event = xlib.XEvent()
        message = event.xclient
        message.type, message.format = xlib.ClientMessage, 32
        message.window = self.window
        message.message_type = xlib.XInternAtom(display, b"WM_PROTOCOLS", False)
        message.data.l[0] = xlib.XInternAtom(display, b"WM_DELETE_WINDOW", False)
        xlib.XSendEvent(display, message.window, False, 0, ctypes.byref(event))
        xlib.XCloseDisplay(display)

    def drop(self, *paths):
        """Play a file manager's part in the XDND protocol."""
        from pyglet.libs.x11 import xlib

        target = self.window
        display = xlib.XOpenDisplay(self._environment["DISPLAY"].encode())
        root = xlib.XDefaultRootWindow(display)
        source = xlib.XCreateSimpleWindow(display, root, 0, 0, 1, 1, 0, 0, 0)

        def atom(name):
            return xlib.XInternAtom(display, name.encode(), False)

        xlib.XSetSelectionOwner(display, atom("XdndSelection"), source, 0)
        event, kind = xlib.XEvent(), atom("text/uri-list")
        for name, words in (("XdndEnter", (source, 5 << 24, kind)), ("XdndDrop", (source, 0, 0))):
            message = event.xclient
            message.type, message.format, message.window = xlib.ClientMessage, 32, target
            message.message_type, message.data.l[:3] = atom(name), words
            xlib.XSendEvent(display, target, False, 0, ctypes.byref(event))
        while event.type != xlib.SelectionRequest:
            wait_for(lambda: xlib.XPending(display), "the window to ask for the files")
            xlib.XNextEvent(display, event)
        request, answer = event.xselectionrequest, xlib.XEvent()
        text = "".join(f"{path.as_uri()}\r\n" for path in paths).encode()
        content = (ctypes.c_ubyte * len(text))(*text)
        xlib.XChangeProperty(display, target, request.property, kind, 8, 0, content, len(text))
        answer.xselection.type = xlib.SelectionNotify
        for field in ("requestor", "selection", "target", "property"):
            setattr(answer.xselection, field, getattr(request, field))
        xlib.XSendEvent(display, target, False, 0, ctypes.byref(answer))
        wait_for(lambda: xlib.XPending(display), "the window to end the drop")
        xlib.XNextEvent(display, event)
        assert event.xclient.message_type == atom("XdndFinished")
        xlib.XCloseDisplay(display)

    def send_signal(self, number):
        self.process.send_signal(number)

    def interrupt(self):
        """As a terminal does: the workers get it too."""
        os.killpg(self.process.pid, signal.SIGINT)

    def lose_folder(self):
        shutil.rmtree(self.folder)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def shared_memory(self):
        """The paths of the blocks that the window has mapped."""
        lines = Path(f"/proc/{self.process.pid}/maps").read_text().splitlines()
        return {Path(line.split()[5]) for line in lines if "/dev/shm/psm_" in line}

    def finish(self):
        self.process.kill()
        self.process.wait()
        self._connection.close()
