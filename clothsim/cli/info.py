"""`clothsim info`: what works on this machine, and why the rest does not."""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Any

_PACKAGES = ("clothsim", "numpy", "warp-lang", "taichi", "pyglet", "imgui-bundle", "av")
_PATIENCE_SECONDS = 90


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """`info` has no options."""


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from clothsim.backends.registry import BACKENDS, probe
    from clothsim.model.scene_files.loading import builtin_scenes
    from clothsim.processes.isolation import CallFailed, call_apart

    checks: dict[str, Callable[[], Any]] = {name: partial(probe, name) for name in BACKENDS}
    checks |= {"auto": _choice, "GL": _renderer, "video": _video_formats}
    with Console(stderr=True).status("Checking the machine"):
        outcomes = call_apart(checks, _PATIENCE_SECONDS)  # A driver is free to crash.
    failures = {name: str(each) for name, each in outcomes.items() if isinstance(each, CallFailed)}
    answers = {name: each for name, each in outcomes.items() if name not in failures}

    devices = Table("Backend", "Device", "Status", "Details", box=None, pad_edge=False)
    devices.columns[-1].overflow = "fold"
    for name, backend in BACKENDS.items():
        if name in failures:
            status = Text("failed", "red")
            devices.add_row(name, ", ".join(backend.devices), status, Text(failures[name]))
        for row in answers.get(name, ()):
            status = Text("ready", "green") if row.available else Text("missing", "yellow")
            status = Text("unusable", "yellow") if row.obstructed else status
            details = Text(row.description if row.available else row.reason)
            devices.add_row(name, row.device, status, details)

    def outcome(name: str) -> str:
        return str(answers[name]) if name in answers else f"missing: {failures[name]}"

    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold")
    facts.add_column(overflow="fold")
    for label, value in (
        ("auto picks", outcome("auto")),
        ("Timings kept in", _timings_folder()),
        ("GL renderer", outcome("GL")),
        ("Display", _display()),
        ("Video", outcome("video")),
        ("Scenes", ", ".join(builtin_scenes())),
        ("System", f"{platform.platform()}, {os.cpu_count()} cores"),
        ("Versions", ", ".join([f"Python {platform.python_version()}", *_versions()])),
    ):
        facts.add_row(label, Text(value))
    # In a pipe or a bug report, each fact stays on one line.
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 1000)
    with console.capture() as report:
        console.print(devices, "", facts)
    print("\n".join(line.rstrip() for line in report.get().splitlines()))
    return 0


def _choice() -> str:
    from clothsim.backends.registry import resolve, rival_of
    from clothsim.simulation.speeds import chosen

    pair = chosen()
    rival = None if pair else rival_of(resolve())
    doubt = f", or {' on '.join(rival)} if that proves faster" if rival else ""
    return " on ".join(pair or resolve()) + doubt


def _timings_folder() -> str:
    from clothsim.simulation.speeds import folder

    try:
        return str(folder())
    except OSError as error:
        return f"nowhere: {error}"


def _renderer() -> str:
    from clothsim.render.gpu.offscreen import offscreen_context

    with offscreen_context():
        from clothsim.render.renderer import describe_context

        name, version = describe_context()
    return f"{name}, OpenGL {version}"


def _video_formats() -> str:
    import av

    codecs = {"mp4": "libx264", "webm": "libvpx-vp9", "mov": "prores_ks"}
    formats = [
        name if codec in av.codecs_available else f"no {name} (PyAV was built without {codec})"
        for name, codec in codecs.items()
    ]
    return ", ".join([*formats, "gif", "png"])


def _display() -> str:
    if sys.platform != "linux":
        return "the desktop"
    return os.environ.get("DISPLAY") or "missing: DISPLAY is not set; only the window needs it"


def _versions() -> list[str]:
    versions = []
    for package in _PACKAGES:
        try:
            versions.append(f"{package} {metadata.version(package)}")
        except metadata.PackageNotFoundError:
            versions.append(f"{package} not installed")
    return versions
