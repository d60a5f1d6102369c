"""A user who does things at random, through real input events.

CI plays a short run. For a long one, with every scene and backend, from `tests/`:

    python -m app.monkey --actions 2000 --seed 1
"""

import argparse
import random
import tempfile
from pathlib import Path

import psutil
from app.desktop import App, x_server

from clothsim.backends.table import BACKENDS, DEVICES

_KEYS = [*"trwmfgpchxao", "space", "period", "comma", "Delete", "Tab", "Escape", "ctrl+z", "ctrl+y"]
# The file dialog could wander out of the run's own folder, and the rest only take long.
_AVOIDED = {"File", "browse", "image", "record", "screenshot", "compare", "needed", "high"}
_SLOW = {"Scene", "Auto", "Self-collision", *BACKENDS, *DEVICES}
_FARTHEST = {"resolution": 0.4, "substeps": 0.5}
"""Along these sliders: beyond, a single frame can take a processor minutes."""
_SIZES = ((800, 480), (801, 555), (840, 720))
_STATE = """(
    widgets,
    view.size,
    session.frame is None or bool((abs(session.frame.positions) < float("inf")).all()),
    session.frame and view.camera.project(session.frame.positions[::7], view.size)[:, :2],
)"""


def play(app, seed, actions, everything=False):
    """Yields after each action. The seed fixes the choices; when they land is up to the clock."""
    chance, window = random.Random(seed), app.ask("window._window")
    keys = _KEYS + ["n", "b", "l"] * everything
    avoided = _AVOIDED if everything else _AVOIDED | _SLOW
    app.xdotool("windowfocus", window)

    def to(x, y):
        return "mousemove", "--window", window, round(x), round(y)

    for _ in range(actions):
        widgets, (width, height), finite, cloth = app.ask(_STATE)
        assert finite
        kind, names = chance.random(), sorted(widgets.keys() - avoided)
        if kind < 0.4:
            name = chance.choice(names)
            left, middle, length = widgets[name]
            along = chance.uniform(0.05, _FARTHEST.get(name, 0.95))
            if 0 < middle < height:
                app.xdotool(*to(left + along * length, middle), "click", 1)
        elif kind < 0.68:
            app.xdotool("key", chance.choice(keys))
        elif kind < 0.94:
            # Clear of the toolbars and the sidebar.
            low, high = (70, 10), (width - 10, height - 150)
            start, end = ([*map(chance.uniform, low, high)] for _ in range(2))
            if chance.random() < 0.6:
                start = chance.choice(list(cloth)).clip(low, high)
            button = chance.choice([1, 1, 1, 1, 2, 3])
            app.xdotool(*to(*start), "mousedown", button)
            app.ask("None")
            app.xdotool(*to(*end))
            app.ask("None")
            app.xdotool("mouseup", button)
        elif kind < 0.97:
            app.xdotool(*to(width / 2, 30), "click", chance.choice([4, 5]))
        else:
            app.xdotool("windowsize", window, *chance.choice(_SIZES))
        app.until("not imgui.is_any_mouse_down()")
        yield
    assert "Traceback" not in app.log and "died" not in app.log, app.log


def resident_megabytes(app):
    return psutil.Process(app.process.pid).memory_info().rss / 2**20


def main():
    parser = argparse.ArgumentParser(description="Play with the window at random.")
    parser.add_argument("--actions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, x_server(840, 720) as display:
        app = App(display, Path(folder), "flag", "--resolution", "16", backends=BACKENDS)
        try:
            app.until("session.frame is not None")
            sizes = []
            for count, _ in enumerate(play(app, arguments.seed, arguments.actions, True), 1):
                sizes.append(resident_megabytes(app))
                if count % 50 == 0:
                    where = app.ask("session.shown_scene.name, session.backend")
                    print(f"{count} actions: {sizes[-1]:.0f} MiB", *where, flush=True)
        finally:
            print(app.log)
            app.finish()
    # The first half compiles shaders and fills caches.
    half = len(sizes) // 2
    assert max(sizes[half:]) < 1.1 * max(sizes[:half]), "the window's memory keeps growing"


if __name__ == "__main__":
    main()
