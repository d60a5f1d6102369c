"""`clothsim run`: simulate without a window and save the positions."""

import argparse
import time

from clothsim.cli.options import add_frames_option, add_scene_options, scene_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, metavar="FILE.npz", help="gets positions, triangles and frame_ms"
    )
    add_frames_option(parser, default=300, minimum=0)
    add_scene_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from clothsim.cli.headless import start_simulation, write_frames
    from clothsim.formats.trajectory import TrajectoryWriter, check_trajectory

    scene = scene_from(arguments)
    vertices = sum(cloth.vertex_count for cloth in scene.cloth)
    path = check_trajectory(arguments.out, arguments.frames + 1, vertices)
    with start_simulation(scene, arguments.backend, arguments.device) as simulation:

        def open_writer() -> TrajectoryWriter:
            return TrajectoryWriter(path, simulation.read_positions(), simulation.triangles)

        def write_frame(writer: TrajectoryWriter) -> None:
            started = time.perf_counter()
            simulation.step()
            elapsed = time.perf_counter() - started
            writer.write(simulation.read_positions(), 1000 * elapsed)

        return write_frames(simulation, arguments.frames, open_writer, write_frame)
