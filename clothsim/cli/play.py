"""`clothsim play`: open a scene in a window."""

import argparse
import importlib.util
import sys

from clothsim.cli.interrupts import INTERRUPTED, deferred_interrupt
from clothsim.cli.options import add_scene_options, opened_from
from clothsim.errors import ClothsimError
from clothsim.filming.options import Style, Timing

# Whoever sets these has the scene's own vertices in mind, so its resolution must stay.
_BOUND_TO_VERTICES = ("grid", "mesh", "pins", "seam", "spacing")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scene_options(parser)
    parser.epilog = "With no display, a bare `clothsim` records the default scene to a video."


def run(arguments: argparse.Namespace) -> int:
    from clothsim.app.launch import head_start, play
    from clothsim.app.platform.display import missing_display

    if reason := missing_display():
        return _without_display(arguments, reason)
    if importlib.util.find_spec("imgui_bundle") is None:
        raise ClothsimError(
            "the window needs imgui-bundle, which has no wheel for Intel Macs. With Xcode's tools, "
            f"`{sys.executable} -m pip install imgui-bundle` compiles it. `clothsim record` and "
            "the other commands work without it"
        )
    with head_start() as process:
        from clothsim.model.scene_files.loading import builtin_scenes

        opened = opened_from(arguments)
        is_open_to_choice = opened.is_bare or arguments.scene.lower() in builtin_scenes()
        # Pins and seams name a mesh's own vertices at any spacing.
        bound = ("spacing",) if opened.is_bare else _BOUND_TO_VERTICES
        shaped = any(word in text for text in arguments.assignments for word in bound)
        fit = is_open_to_choice and arguments.resolution is None and not shaped
        with deferred_interrupt() as interrupted:
            play(opened, arguments.backend, arguments.device, interrupted, fit, process)
            return INTERRUPTED if interrupted() else 0


def _without_display(arguments: argparse.Namespace, reason: str) -> int:
    """A newcomer gets something to look at; whoever asked for more is told how to get it."""
    from clothsim.app.naming import unused_path
    from clothsim.backends.registry import resolve
    from clothsim.cli.record import record

    opened = opened_from(arguments)
    defaults = argparse.ArgumentParser()
    add_arguments(defaults)
    if arguments != defaults.parse_args([]):
        if (arguments.backend, arguments.device) != ("auto", "auto"):
            resolve(arguments.backend, arguments.device)
        raise ClothsimError(
            f"there is no display for a window ({reason}). For a video instead, give the same "
            "scene and options to `clothsim record --out clip.mp4`"
        )
    path = unused_path(opened.scene.name, ".mp4")
    print(
        f"clothsim: there is no display ({reason}), so the default scene is recorded to {path}",
        file=sys.stderr,
    )
    return record(opened, path, Timing(), Style())
