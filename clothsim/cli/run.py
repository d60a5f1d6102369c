"""`clothsim run`: simulate without a window and save the animation or the last state."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.cli.options import (
    add_frames_option,
    add_scene_options,
    opened_from,
    report_passed_over,
)
from clothsim.errors import ClothsimError
from clothsim.formats.output import FrameWriter

if TYPE_CHECKING:
    from clothsim.formats.animations.surface import Poses, Postures
    from clothsim.simulation import Simulation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="a .npz, .glb, .gltf, .usd, .usdc, .usda or .pc2; NAME.obj for NAME_0000.obj, ...; "
        "or a .snapshot of the last frame",
    )
    parser.add_argument(
        "--snapshot", metavar="FILE.snapshot", help="also save the last frame, to resume from"
    )
    add_frames_option(parser, default=300, minimum=0)
    add_scene_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clothsim.cli.headless import start_simulation, write_frames
    from clothsim.cli.interrupts import deferred_interrupt
    from clothsim.model.scene_files.loading import SNAPSHOT_SUFFIX
    from clothsim.storage.exporting import (
        AnimationWriter,
        check_animation,
        open_animation,
        surfaces_of,
    )
    from clothsim.storage.opening import spare_scene_file
    from clothsim.storage.snapshots import check_snapshot_path, save_snapshot

    opened = opened_from(arguments)

    def snapshot_path(name: str) -> Path:
        path = check_snapshot_path(name, opened.scene)
        spare_scene_file(path, opened.file)
        return path

    is_animation = Path(arguments.out).suffix.lower() != SNAPSHOT_SUFFIX
    if is_animation:
        path = check_animation(arguments.out, opened.scene, arguments.frames, opened.file)
    elif arguments.snapshot is None:
        path = snapshot_path(arguments.out)
    else:
        raise ClothsimError("--out names a snapshot already; leave out --snapshot")
    last = None if arguments.snapshot is None else snapshot_path(arguments.snapshot)
    report_passed_over(arguments.backend, arguments.device)
    with start_simulation(
        opened.scene, arguments.backend, arguments.device, opened.snapshot
    ) as simulation:
        if not is_animation:
            return write_frames(
                simulation, arguments.frames, lambda: _LastFrame(path, simulation), _LastFrame.step
            )

        def bodies() -> tuple[Poses, Postures]:
            return simulation.collider_poses, simulation.collider_postures

        def open_writer() -> AnimationWriter:
            start = simulation.read_positions()
            return open_animation(
                path, simulation.scene, simulation.assembly, start, arguments.frames, *bodies()
            )

        def write_frame(writer: AnimationWriter) -> tuple[int, int]:
            mesh, started = simulation.assembly, time.perf_counter()
            simulation.step()
            elapsed = time.perf_counter() - started
            if simulation.assembly is not mesh:
                writer.change_surfaces(surfaces_of(simulation.scene, simulation.assembly))
            writer.write(simulation.read_positions(), 1000 * elapsed, *bodies())
            return simulation.frame, simulation.crossing_count

        code = write_frames(simulation, arguments.frames, open_writer, write_frame)
        if last is not None:
            with deferred_interrupt():
                save_snapshot(simulation.scene, simulation.snapshot(), last)
            print(f"Wrote {last}: frame {simulation.frame:,}")
        return code


class _LastFrame(FrameWriter):
    """Counts the frames, and saves a snapshot when they end."""

    keeps_frames = False

    def __init__(self, path: Path, simulation: Simulation) -> None:
        self.path = self.live_path = path
        self._simulation, self._is_open = simulation, True

    def step(self) -> tuple[int, int]:
        try:
            self._simulation.step()
        except KeyboardInterrupt:  # Half a step is not a state to resume from.
            self.abort()
            raise
        self.frames += 1
        return self._simulation.frame, self._simulation.crossing_count

    def close(self) -> None:
        from clothsim.storage.snapshots import save_snapshot

        if self._is_open:
            self._is_open = False
            save_snapshot(self._simulation.scene, self._simulation.snapshot(), self.path)

    def abort(self) -> None:
        self._is_open = False
