"""Times the window's start, from launching the process: time_start.py [--cold] [--runs N] [ARGS].

ARGS go to `clothsim`. It needs a display; `xvfb-run -s "-screen 0 1280x720x24"` gives one.
"""

import argparse
import importlib.machinery
import json
import os
import sys
import time

_STARTED = "CLOTHSIM_TIMED_SINCE"
_CACHES = ("XDG_CACHE_HOME", "XDG_STATE_HOME", "WARP_CACHE_PATH", "TI_OFFLINE_CACHE_FILE_PATH")
_reached: dict[str, float] = {}


def _note(milestone: str) -> None:
    _reached.setdefault(milestone, time.time() - float(os.environ[_STARTED]))


def _watch_display(module):
    open_window = module.open_window

    def watched(*arguments):
        window = open_window(*arguments)
        _note("window mapped")
        return window

    module.open_window = watched


def _watch_window(module):
    tick = module.MainWindow.tick

    def watched(window):
        tick(window)
        _note("panels and progress shown")
        if frame := window.workspace.session.frame:
            _note("cloth shown")
            if frame.number:
                _note("first step shown")
                window.workspace.quit()

    module.MainWindow.tick = watched


class _Watcher:
    """Changes modules as they are imported: importing them first would change what is timed."""

    def find_spec(self, name, path, target=None):
        watch = {
            "clothsim.app.platform.display": _watch_display,
            "clothsim.app.window": _watch_window,
        }
        if name not in watch:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), watch[name](module))
        return spec


def _play_one_frame() -> None:
    sys.meta_path.insert(0, _Watcher())
    from clothsim.cli import main

    if code := main(sys.argv[1:]):
        sys.exit(code)
    _reached["CPU time, all processes"] = sum(os.times()[:4])
    print(json.dumps(_reached))


def _time_once(words: list[str], cold: bool) -> dict[str, float]:
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | dict.fromkeys(["XDG_CONFIG_HOME", *_CACHES * cold], empty)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        environment[_STARTED] = str(time.time())
        command = [sys.executable, __file__, *words]
        return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    import statistics

    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--cold", action="store_true", help="without cached kernels and shaders")
    parser.add_argument("--runs", type=int, default=7)
    arguments, words = parser.parse_known_args()
    _time_once(words, cold=False)  # Fills the caches, and Python's own of bytecode.
    runs = [_time_once(words, arguments.cold) for _ in range(arguments.runs)]
    print(f"{'seconds':28}best  median")
    for milestone in runs[0]:
        seconds = [run[milestone] for run in runs]
        print(f"{milestone:26}{min(seconds):6.2f}{statistics.median(seconds):8.2f}")


if __name__ == "__main__":
    _play_one_frame() if _STARTED in os.environ else main()
