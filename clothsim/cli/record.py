"""`clothsim record`: simulate without a window and save a video."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.cli.options import add_frames_option, add_scene_options, scene_from

if TYPE_CHECKING:
    from clothsim.model.scene import Scene

_FRAMES = 300
_SIZE = (1280, 720)
# A GIF hardly compresses: at the full size it takes megabytes a second.
_GIF_SIZE = (640, 360)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="a .mp4, .webm or .gif; NAME.png for NAME_0000.png, NAME_0001.png, ...",
    )
    add_frames_option(parser, default=_FRAMES, minimum=1)
    parser.add_argument(
        "--size", type=_size, metavar="WxH", help="in pixels (default: 1280x720; GIF 640x360)"
    )
    parser.add_argument("--wireframe", action="store_true", help="draw the mesh over the cloth")
    add_scene_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return record(
        scene_from(arguments),
        arguments.out,
        frames=arguments.frames,
        size=arguments.size,
        backend=arguments.backend,
        device=arguments.device,
        wireframe=arguments.wireframe,
    )


def record(
    scene: Scene,
    path: str | Path,
    *,
    frames: int = _FRAMES,
    size: tuple[int, int] | None = None,
    backend: str = "auto",
    device: str = "auto",
    wireframe: bool = False,
) -> int:
    """Record `frames` pictures 1/60 s apart, the start state first; return the exit code."""
    from clothsim.backends.table import resolve
    from clothsim.cli.headless import start_simulation, write_frames
    from clothsim.formats.video import VideoWriter, check_video
    from clothsim.render.follow import Follower
    from clothsim.render.offscreen import offscreen_context
    from clothsim.render.staging import stage_scene

    suffix = Path(path).suffix.lower()
    width, height = size or (_GIF_SIZE if suffix == ".gif" else _SIZE)
    path = check_video(path, width, height)
    backend, device = resolve(backend, device)
    if suffix == ".mp4" and (width % 2 or height % 2):
        print(
            f"clothsim: MP4 needs even sides, so the video is {width + width % 2}x"
            f"{height + height % 2}; WebM, GIF and PNG keep any size",
            file=sys.stderr,
        )
    with offscreen_context():
        from clothsim.render.renderer import Renderer  # GL loads only once it has a platform.

        with (
            Renderer(width, height) as renderer,
            start_simulation(scene, backend, device) as simulation,
        ):
            stage, camera = stage_scene(scene, simulation.assembly, width / height)
            renderer.set_stage(stage)
            follower = Follower(stage, camera, width / height)
            automatic = scene.camera.target is None and scene.camera.distance is None

            def write_frame(video: VideoWriter) -> None:
                if video.frames:
                    simulation.step()
                positions = simulation.read_positions()
                if automatic:
                    follower.follow(positions)
                renderer.set_positions(positions)
                renderer.draw(camera, wireframe=wireframe)
                video.write(renderer.read_pixels())

            return write_frames(
                simulation, frames, lambda: VideoWriter(path, width, height), write_frame
            )


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 1280x720")
    return int(match[1]), int(match[2])
