"""`clothsim record`: simulate without a window and save a video."""

from __future__ import annotations

import argparse
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.cli.options import (
    add_frames_option,
    add_scene_options,
    opened_from,
    report_passed_over,
)
from clothsim.errors import ClothsimError
from clothsim.render.quality import QUALITIES

if TYPE_CHECKING:
    from clothsim.model.scene import Scene
    from clothsim.simulation import Snapshot

_FRAMES = 300
_SIZE = (1280, 720)
# A GIF hardly compresses: at the full size it takes megabytes a second.
_GIF_SIZE = (640, 360)
_SIZES = {
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4k": (3840, 2160),
    "square": (1080, 1080),
    "portrait": (1080, 1920),
}


@dataclass(frozen=True)
class Style:
    """How a recording looks."""

    quality: str = "auto"
    view: str = "fabric"
    wireframe: bool = False
    turntable: bool = False
    transparent: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="a .mp4, .webm or .gif; NAME.png for NAME_0000.png, NAME_0001.png, ...",
    )
    add_frames_option(parser, default=_FRAMES, minimum=1)
    parser.add_argument(
        "--size",
        type=_size,
        metavar="WxH",
        help=f"in pixels, or {', '.join(_SIZES)} (default: 1280x720; GIF 640x360)",
    )
    parser.add_argument(
        "--quality",
        type=str.lower,
        choices=["auto", *QUALITIES],
        default="auto",
        help="default: high on a GPU, medium in software",
    )
    parser.add_argument(
        "--view",
        type=str.lower,
        choices=["fabric", "strain", "speed", "contacts"],
        default="fabric",
        help="draw the fabric, or a colour map with a legend",
    )
    parser.add_argument(
        "--turntable", action="store_true", help="go once round the scene during the recording"
    )
    parser.add_argument(
        "--transparent", action="store_true", help="leave out the studio; needs PNG output"
    )
    parser.add_argument("--wireframe", action="store_true", help="draw the mesh over the cloth")
    add_scene_options(parser)


def run(arguments: argparse.Namespace) -> int:
    opened = opened_from(arguments)
    return record(
        opened.scene,
        arguments.out,
        snapshot=opened.snapshot,
        scene_file=opened.file,
        frames=arguments.frames,
        size=arguments.size,
        backend=arguments.backend,
        device=arguments.device,
        style=Style(
            arguments.quality,
            arguments.view,
            arguments.wireframe,
            arguments.turntable,
            arguments.transparent,
        ),
    )


def record(
    scene: Scene,
    path: str | Path,
    *,
    snapshot: Snapshot | None = None,
    scene_file: Path | None = None,
    frames: int = _FRAMES,
    size: tuple[int, int] | None = None,
    backend: str = "auto",
    device: str = "auto",
    style: Style = Style(),
) -> int:
    """Record `frames` pictures 1/60 s apart, the start state first; return the exit code."""
    from clothsim.cli.filming import filming
    from clothsim.cli.headless import start_simulation, write_frames
    from clothsim.formats.video import VideoWriter, check_video
    from clothsim.model.scene_files.references import input_files
    from clothsim.render.follow import Follower, centre_turntable
    from clothsim.render.gpu.offscreen import offscreen_context
    from clothsim.render.maps import MAPS, StrainGauge
    from clothsim.render.scenery.building import build_scenery, recut_scenery
    from clothsim.render.travel import Tracker
    from clothsim.simulation.speeds import choose

    suffix = Path(path).suffix.lower()
    width, height = size or (_GIF_SIZE if suffix == ".gif" else _SIZE)
    path = check_video(path, width, height, input_files(scene, scene_file), frames)
    if style.transparent and path.suffix.lower() != ".png":
        raise ClothsimError(f"{path.name} cannot be transparent; record to NAME.png instead")
    report_passed_over(backend, device)
    backend, device = choose(backend, device)
    if suffix == ".mp4" and (width % 2 or height % 2):
        print(
            f"clothsim: MP4 needs even sides, so the video is {width + width % 2}x"
            f"{height + height % 2}; WebM, GIF and PNG keep any size",
            file=sys.stderr,
        )
    with offscreen_context():
        # GL loads only once it has a platform.
        from clothsim.render.renderer import Renderer, in_software

        automatic_quality = "medium" if in_software() else "high"
        quality = automatic_quality if style.quality == "auto" else style.quality
        with (
            Renderer(width, height, quality, transparent=style.transparent) as renderer,
            start_simulation(scene, backend, device, snapshot) as simulation,
            filming(simulation, frames, style.view) as shots,
        ):
            mesh = simulation.assembly
            scenery, camera = build_scenery(scene, mesh, width / height)
            for problem in renderer.set_scenery(scenery):
                print(f"clothsim: {problem}", file=sys.stderr)
            automatic = scene.camera.target is None and scene.camera.distance is None
            if automatic and style.turntable:
                centre_turntable(camera, scenery, width / height)
            follower, tracker = Follower(scenery, camera, width / height), Tracker()
            gauge = StrainGauge(scenery) if style.view == "strain" else None

            def write_frame(video: VideoWriter) -> tuple[int, int]:
                nonlocal gauge, mesh
                shot = next(shots)
                if video.frames:
                    camera.orbit(style.turntable * 360 / frames, 0)
                if shot.assembly is not mesh:  # It has torn.
                    mesh = shot.assembly
                    torn = recut_scenery(scenery, scene, mesh)
                    renderer.set_scenery(torn)
                    gauge = gauge and StrainGauge(torn)
                tracker.follow(shot.frame, scenery, shot.positions, shot.poses, shot.shapes)
                if automatic:
                    follower.follow(shot.positions - tracker.travel.astype("f4"))
                renderer.set_positions(shot.positions, shot.poses, shot.shapes, tracker.travel)
                values = gauge.read(shot.positions) if gauge else shot.values
                if values is not None:
                    renderer.set_map(MAPS[style.view], values)
                travelling = replace(camera, target=camera.target + tracker.travel)
                renderer.draw(travelling, wireframe=style.wireframe)
                video.write(renderer.read_pixels())
                return shot.frame, shot.crossing_count

            return write_frames(
                simulation,
                frames,
                lambda: VideoWriter(path, width, height, alpha=style.transparent),
                write_frame,
            )


def _size(text: str) -> tuple[int, int]:
    if preset := _SIZES.get(text.strip().lower()):
        return preset
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 1280x720 or 1080p")
    return int(match[1]), int(match[2])
