"""What `record` draws of each frame, simulated while the frame before is drawn."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.cuts import parents_of
from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.state import contact_kinds
from clothsim.render.maps import speeds
from clothsim.render.scenery.building import shapes_of
from clothsim.render.scenery.parts import Shapes
from clothsim.simulation import Simulation


@dataclass(frozen=True, eq=False)
class Shot:
    """One frame, which the simulation's next step leaves alone."""

    assembly: Assembly
    positions: NDArray[np.float32]
    poses: NDArray[np.float64]
    shapes: Shapes
    values: NDArray[Any] | None
    """(vertices,) for the views that need more than the positions."""
    frame: int
    crossing_count: int


@contextmanager
def filming(simulation: Simulation, frames: int, view: str) -> Iterator[Iterator[Shot]]:
    """Yields the present frame and those that follow. Leave the simulation alone meanwhile."""
    shots = _shots(simulation, frames, view)
    # A processor has no cores to spare, and Taichi must stay on the thread that started it.
    if (simulation.backend, simulation.device) != ("warp", "cuda"):
        yield shots
        return
    with ThreadPoolExecutor(1, "simulation") as thread:
        yield one_ahead(shots, thread)


def one_ahead(shots: Iterator[Shot], thread: ThreadPoolExecutor) -> Iterator[Shot]:
    """The same shots and errors, each made while the caller is busy with the one before."""
    coming = thread.submit(next, shots, None)
    while (shot := coming.result()) is not None:
        coming = thread.submit(next, shots, None)
        yield shot


def _shots(simulation: Simulation, frames: int, view: str) -> Iterator[Shot]:
    mesh, positions = simulation.assembly, simulation.positions
    for frame in range(frames):
        earlier = positions
        if frame:
            positions = simulation.step_and_read().copy()
        if simulation.assembly is not mesh:  # It has torn.
            earlier, mesh = earlier[parents_of(simulation.assembly, mesh)], simulation.assembly
        values: NDArray[Any] | None = None
        if view == "speed":
            values = speeds(positions, earlier, FRAME_SECONDS)
        elif view == "contacts":
            values = contact_kinds(simulation.snapshot())
        poses = simulation.collider_poses
        shapes = shapes_of(simulation.scene, simulation.collider_postures)
        yield Shot(
            mesh, positions, poses, shapes, values, simulation.frame, simulation.crossing_count
        )
