"""Runs the real `clothsim` command and answers questions about its window.

Usage: driver.py DESCRIPTOR BACKENDS ARGUMENTS...

Between two frames, it evaluates each expression that
arrives on the inherited socket. It only looks: all input comes through the desktop.
The window is shown only the comma-separated BACKENDS, because it takes seconds to probe each.
"""

import sys
from multiprocessing import connection as connections


def main():
    from clothsim import cli
    from clothsim.app.platform import display

    open_window = display.open_window

    # Any earlier, the window's imports would keep the first worker from being forked.
    def opening(size):
        window = open_window(size)
        observe()
        return window

    display.open_window = opening
    return cli.main(sys.argv[3:])


def observe():
    import numpy as np
    from imgui_bundle import imgui
    from pyglet import gl

    from clothsim.app.tools.tool import Pointer
    from clothsim.app.window import MainWindow
    from clothsim.backends.registry import BACKENDS

    for name in BACKENDS.keys() - set(sys.argv[2].split(",")):
        del BACKENDS[name]
    connection = getattr(connections, "PipeConnection", connections.Connection)(int(sys.argv[1]))
    widgets, texts, history, flipped = {}, [], set(), []

    def locating(function):
        def wrapper(label, *arguments, **keywords):
            low = imgui.get_cursor_screen_pos()
            width = imgui.calc_item_width()
            result = function(label, *arguments, **keywords)
            # After an open combo, the "last item" is its pop-up.
            if function.__name__ != "begin_combo":
                width = imgui.get_item_rect_size().x
            middle = low.y + imgui.get_text_line_height() / 2
            widgets[label.rpartition("##")[2]] = (low.x, middle, width)
            return result

        return wrapper

    def reading(function):
        def wrapper(*arguments):
            texts.append(str(arguments[-1]))
            return function(*arguments)

        return wrapper

    inputs = "button", "slider_float", "begin_combo", "selectable", "menu_item", "checkbox"
    for name in (*inputs, "input_text"):
        setattr(imgui, name, locating(getattr(imgui, name)))
    for name in ("text", "text_colored", "text_disabled"):
        setattr(imgui, name, reading(getattr(imgui, name)))

    def handles(workspace):
        """The gizmo's lines on the screen, by kind and axis."""
        pointer = Pointer(None, workspace.view.camera, workspace.view.size)
        return {(each.kind, each.axis): each.line for each in workspace.arrange.handles(pointer)}

    def read_next_flip(window):
        def flip():
            del window.flip
            width, height = window.get_framebuffer_size()
            pixels = (gl.GLubyte * (4 * width * height))()
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)
            gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
            flipped.append(((width, height), bytes(pixels)))
            window.flip()

        window.flip = flip

    tick = MainWindow.tick

    def observed_tick(self):
        widgets.clear()
        texts.clear()
        tick(self)
        history.update(texts)
        if connection.poll():
            names = vars(self.workspace) | {
                "workspace": self.workspace,
                "window": self.window,
                "viewport": self._viewport,
                "widgets": widgets,
                "text": "\n".join(texts),
                # For what is shown too briefly to be sure of catching.
                "was_shown": lambda words: any(words in text for text in history),
                "imgui": imgui,
                "np": np,
                "handles": lambda: handles(self.workspace),
                "read_next_flip": lambda: read_next_flip(self.window),
                "flipped": flipped,
            }
            connection.send(eval(connection.recv(), names))

    MainWindow.tick = observed_tick


if __name__ == "__main__":
    sys.exit(main())
