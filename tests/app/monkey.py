"""A user who does things at random, through real input events.

CI plays a short run. For a long one, with every scene and backend, from `tests/`:

    python -m app.monkey --actions 2000 --seed 1

Memory must not grow in any process that lives through the run. A switch of backend starts a new
worker, whose size only reflects the scenes that it meets; `--backends warp` keeps one throughout.
"""

import argparse
import collections
import contextlib
import random
import tempfile
from pathlib import Path

import psutil
from app.desktop import App, x_server

from clothsim.backends.registry import BACKENDS, DEVICES

_TOOL_KEYS = "gppeexaoccc"
_KEYS = [*"trwmfh", "space", "period", "comma", "Delete", "Tab", "Escape", "ctrl+z", "ctrl+y"]
_KEYS += ["k", "End", "ctrl+d"]
_TYPED = ["0", "0.3", "-0.4", "1,5", "2", "0.001", "", "a#b"]
# The file dialog could wander out of the run's own folder, and the rest only take long.
_AVOIDED = {"File", "browse", "image", "record", "screenshot", "compare", "needed", "high"}
_AVOIDED |= {"Save…", "cloth", "collider"}
_SLOW = {"Scene", "mannequin", "Auto", "Self-collision", *BACKENDS, *DEVICES}
_FARTHEST = {"resolution": 0.4, "substeps": 0.5}
"""Along these sliders: beyond, a single frame can take a processor minutes."""
_MOST_ADDED = 1
"""Cloths. With more, the memory would grow for a good reason."""
_SIZES = ((800, 480), (801, 555), (840, 720))
_STATE = """(
    widgets,
    view.size,
    bool(dialog),
    imgui.get_io().want_text_input,
    len(session.scene.cloth) - len(session._saved[session.scene.name].cloth),
    all((abs(each) < 1e38).all() for each in (session.frame.positions, session.frame.poses)),
)"""
_TARGETS = """(
    view.camera.project(session.frame.positions[::7], view.size)[:, :2],
    view.camera.project(session.frame.poses[:, :, 3], view.size)[:, :2],
    [(kind, line[-len(line) // 4]) for (kind, _), line in handles().items()],
    [view.camera.project(view.positions()[hem.vertices[len(hem.vertices) // 2]], view.size)[:2]
     for hem in view.layout.hems],
)"""
# What has the drag: a tool's name, with the gizmo's handle; "ORBIT" or "PAN"; or nothing.
_GESTURE = """(
    getattr(viewport._gesture, "name", "panel"),
    getattr(getattr(viewport._gesture, "_held", None), "kind", ""),
)"""


def play(app, seed, actions, everything=False):
    """Yields what each action was. The seed fixes the choices; the clock, when they land."""
    chance, window = random.Random(seed), app.window
    keys = _KEYS + ["n", "b", "l", "ctrl+n"] * everything
    avoided = _AVOIDED if everything else _AVOIDED | _SLOW
    app.xdotool("windowfocus", window)

    def to(x, y):
        return "mousemove", "--window", window, round(x), round(y)

    def drag(width, height):
        app.xdotool("key", key := chance.choice(_TOOL_KEYS))
        app.ask("None")
        # Clear of the toolbars and the sidebar.
        low, high = (70, 10), (width - 10, height - 150)
        start, *path = ([*map(chance.uniform, low, high)] for _ in range(3))
        cloth, colliders, handles, hems = map(list, app.ask(_TARGETS))
        aims = chance.choice({"c": [colliders, cloth], "p": [hems, cloth]}.get(key, [[]])) or cloth
        if key == "e" and hems:  # The drag is on the second edge.
            aims = hems
            app.xdotool(*to(*chance.choice(aims).clip(low, high)), "click", 1)
            app.ask("None")
        if key == "c" and chance.random() < 0.75:
            if not handles:
                app.xdotool(*to(*chance.choice(aims).clip(low, high)), "click", 1)
                app.ask("None")
                handles = app.ask(_TARGETS)[2]
            wanted = chance.choice(["move", "turn", "resize"])
            aims = [place for kind, place in handles if kind == wanted] or aims
        if chance.random() < 0.85:
            start = chance.choice(aims).clip(low, high)
        button = chance.choice([1] * 8 + [2, 3])
        app.xdotool(*to(*start), "mousedown", button)
        app.until("imgui.is_any_mouse_down()")
        gesture = " ".join(app.ask(_GESTURE)).strip().lower()
        for place in path * (chance.random() < 0.8):
            app.xdotool(*to(*place))
            if chance.random() < 0.08:  # Such as an undo or another scene, in mid-drag.
                app.xdotool("key", chance.choice(keys))
            app.ask("None")
        app.xdotool("mouseup", button)
        return gesture

    for _ in range(actions):
        widgets, (width, height), has_dialog, typing, added, finite = app.ask(_STATE)
        assert finite, app.ask("session.shown_scene, session.backend, session.frame.number")
        kind, names = chance.random(), sorted(widgets.keys() - avoided)
        if added > _MOST_ADDED:
            app.xdotool("key", "Escape", "ctrl+z")
            action = "key"
        elif typing and not has_dialog:
            app.xdotool("key", "BackSpace", "type", "--", chance.choice(_TYPED))
            app.xdotool("key", chance.choice(["Return", "Return", "Tab", "Escape"]))
            action = "typing"
        elif has_dialog and chance.random() < 0.5:
            app.xdotool("key", "Escape")
            action = "key"
        elif kind < 0.36 or "rectangle" in names:
            names = ["add"] if "add" in names and kind < 0.05 else names
            name, action = chance.choice(names), "panel"
            left, middle, length = widgets[name]
            along = chance.uniform(0.05, _FARTHEST.get(name, 0.95))
            if 0 < middle < height:
                app.xdotool(*to(left + along * length, middle), "click", 1)
        elif kind < 0.55:
            app.xdotool("key", chance.choice(keys))
            action = "key"
        elif kind < 0.94:
            action = drag(width, height)
        elif kind < 0.97:
            app.xdotool(*to(width / 2, 30), "click", chance.choice([4, 5]))
            action = "wheel"
        else:
            app.xdotool("windowsize", window, *chance.choice(_SIZES))
            action = "window size"
        app.until("not imgui.is_any_mouse_down()")
        assert "Traceback" not in app.log and "died" not in app.log, app.log
        yield action


def megabytes(app):
    """The resident memory of the window, and of the worker under its backend's name."""
    worker, backend, device = app.ask(
        "session.worker and session.worker.pid, session.backend, session.device"
    )
    sizes = {}
    for name, pid in (("window", app.process.pid), (f"{backend} {device}", worker)):
        with contextlib.suppress(psutil.NoSuchProcess):
            if pid:
                sizes[name] = round(psutil.Process(pid).memory_info().rss / 2**20)
    return sizes


def main():
    parser = argparse.ArgumentParser(description="Play with the window at random.")
    parser.add_argument("--actions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-pixels", action="store_true", help="faster in software")
    parser.add_argument("--backends", nargs="+", default=list(BACKENDS))
    arguments = parser.parse_args()
    done, peaks = collections.Counter(), collections.defaultdict(lambda: [0, 0])
    with tempfile.TemporaryDirectory() as folder, x_server(840, 720) as display:
        options = {"backends": arguments.backends, "pixels": not arguments.no_pixels}
        app = App(display, Path(folder), "flag", "--resolution", "16", **options)
        try:
            app.until("session.frame is not None")
            for count, action in enumerate(play(app, arguments.seed, arguments.actions, True), 1):
                done[action] += 1
                half, sizes = int(2 * count > arguments.actions), megabytes(app)
                for name, size in sizes.items():
                    peaks[name][half] = max(peaks[name][half], size)
                if count % 25 == 0:
                    where = app.ask("session.shown_scene.name, len(session.frame.positions)")
                    print(f"{count} actions: MiB {sizes}, scene {where}", flush=True)
            # The tracker of shared memory; a worker that runs, one that comes, one that goes.
            assert len(app.children()) <= 4, app.children()
            tools = app.ask("[tool.name for tool in tools]")
        finally:
            print(app.log, dict(done), f"peak MiB in each half: {dict(peaks)}", sep="\n")
            app.finish()
    wanted = {*tools, "arrange move", "arrange turn", "arrange resize", "typing"}
    assert wanted <= done.keys(), f"never used: {wanted - done.keys()}"
    # The first half compiles shaders and fills caches.
    lasting = peaks if len(arguments.backends) == 1 else ["window"]
    growing = [name for name in lasting if peaks[name][1] > 1.1 * peaks[name][0]]
    assert not growing, f"memory keeps growing: {growing}"


if __name__ == "__main__":
    main()
