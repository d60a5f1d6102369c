"""The flags that `play`, `run` and `record` share."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clothsim.storage.opening import Opened

# Over four hours of cloth: more is a slip of the keyboard.
_MOST_FRAMES = 1_000_000


def add_scene_options(parser: argparse.ArgumentParser) -> None:
    """Add SCENE, and the flags that change it or choose where it runs."""
    parser.add_argument(
        "scene",
        nargs="?",
        default="default",
        metavar="SCENE",
        help="a built-in scene's name, a .toml file, a mesh file, a .json sewing pattern or a "
        ".snapshot (default: default)",
    )
    group = parser.add_argument_group("simulation")
    add_backend_options(group)
    group.add_argument(
        "--resolution",
        type=_whole_number,
        metavar="N",
        help="vertices along a grid's side, or about N x N in a pattern or a mesh",
    )
    group.add_argument(
        "--substeps",
        type=_substeps,
        metavar="N|auto",
        help="substeps a frame; too few soften the cloth",
    )
    group.add_argument(
        "--collider",
        action="append",
        default=[],
        dest="colliders",
        metavar="MESH",
        help="a mesh file for the cloth to rest on, such as a body; may be repeated",
    )
    group.add_argument(
        "--set",
        action="append",
        default=[],
        dest="assignments",
        metavar="KEY=VALUE",
        help="change any scene key, such as world.drag=0.5; may be repeated",
    )
    group.add_argument(
        "--restart-clock",
        action="store_true",
        help="resume a snapshot as frame 0, so that keyframes and spin play from their start",
    )


def add_backend_options(group: argparse._ArgumentGroup) -> None:
    """Add --backend and --device."""
    from clothsim.backends.registry import BACKENDS, DEVICES

    for flag, names in (("--backend", BACKENDS), ("--device", DEVICES)):
        group.add_argument(
            flag,
            default="auto",
            type=str.lower,
            metavar="NAME",
            help=f"{', '.join(name for name in names if name != 'auto')}, "
            "or auto for the fastest that works here (default)",
        )


def opened_from(arguments: argparse.Namespace) -> Opened:
    """Open SCENE, apply the flags, and print on standard error what was done to its meshes."""
    from clothsim.model.scene_files.loading import parse_assignment
    from clothsim.storage.opening import open_source

    values = dict(parse_assignment(text) for text in arguments.assignments)
    if arguments.substeps is not None:
        values["world.substeps"] = arguments.substeps
    opened = open_source(
        arguments.scene, values, arguments.colliders, arguments.resolution, arguments.restart_clock
    )
    for line in opened.report:
        print(f"clothsim: {line}", file=sys.stderr)
    return opened


def report_passed_over(backend: str, device: str) -> None:
    """Say on standard error why "auto" leaves any of this machine's hardware unused."""
    from clothsim.backends.registry import passed_over

    for line in passed_over(backend, device):
        print(f"clothsim: {line}", file=sys.stderr)


def add_frames_option(parser: argparse.ArgumentParser, default: int, minimum: int) -> None:
    """Add --frames."""

    def frames(text: str) -> int:
        count = _whole_number(text)
        if not minimum <= count <= _MOST_FRAMES:
            raise argparse.ArgumentTypeError(f"{count} is not from {minimum} to {_MOST_FRAMES:,}")
        return count

    parser.add_argument(
        "--frames",
        type=frames,
        default=default,
        metavar="N",
        help=f"how many frames of 1/60 s (default: {default})",
    )


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number") from None


def _substeps(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else _whole_number(text)
