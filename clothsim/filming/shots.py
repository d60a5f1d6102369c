"""Moments of a simulation, which its later steps leave alone, and the moments between them."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.cuts import parents_of
from clothsim.model.motion import poses_between
from clothsim.model.playback import shapes_of
from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.state import contact_kinds
from clothsim.render.camera import Vector
from clothsim.render.maps import speeds
from clothsim.render.scenery.parts import Scenery, Shapes
from clothsim.render.travel import Tracker
from clothsim.simulation import Simulation


@dataclass(frozen=True, eq=False)
class Shot:
    assembly: Assembly
    positions: NDArray[np.float32]
    poses: Vector
    shapes: Shapes
    travel: Vector
    """(3,) m by which the camera has followed a body."""
    values: NDArray[Any] | None
    """(vertices,) for the views that need more than the positions."""
    frame: int
    crossing_count: int
    work: float
    """The seconds that the steps so far have taken."""

    @property
    def size(self) -> int:
        """Bytes, roughly."""
        return self.positions.nbytes + sum(shape.nbytes for shape in self.shapes.values())

    def towards(self, later: "Shot", share: float) -> "Shot":
        """Part of the way to another. Vertices go in straight lines, as they do within a frame."""
        if not 0 < share < 1:
            return later if share > 0 else self

        def mixed(own: Any, other: Any) -> Any:
            return own + share * (other - own)

        positions = self.positions
        if later.assembly is not self.assembly:  # It has torn.
            positions = positions[parents_of(later.assembly, self.assembly)]
        return replace(
            later,
            positions=mixed(positions, later.positions).astype(np.float32),
            poses=poses_between(self.poses, later.poses, share),
            shapes={n: mixed(self.shapes.get(n, end), end) for n, end in later.shapes.items()},
            travel=mixed(self.travel, later.travel),
            work=mixed(self.work, later.work),
        )

    def moved(self, offset: Vector) -> "Shot":
        """With the cloth, the bodies that change shape and the camera moved by (3,) m."""
        poses = self.poses.copy()
        poses[list(self.shapes), :, 3] += offset
        positions = self.positions + offset.astype(np.float32)
        return replace(self, positions=positions, poses=poses, travel=self.travel + offset)


def shots_of(
    simulation: Simulation, scenery: Scenery | None = None, view: str = "fabric"
) -> Iterator[Shot]:
    """The present frame and all that follow. Without the `scenery`, no `travel` is tracked."""
    mesh, positions, tracker, work = simulation.assembly, simulation.positions, Tracker(), 0.0
    earlier = positions
    while True:
        values: NDArray[Any] | None = None
        if view == "speed":
            values = speeds(positions, earlier, FRAME_SECONDS)
        elif view == "contacts":
            values = contact_kinds(simulation.snapshot())
        frame, poses, crossings = (
            simulation.frame,
            simulation.collider_poses,
            simulation.crossing_count,
        )
        shapes = shapes_of(simulation.scene.collider, simulation.collider_postures)
        if scenery:
            tracker.follow(frame, scenery, positions, poses, shapes)
        yield Shot(mesh, positions, poses, shapes, tracker.travel, values, frame, crossings, work)
        started = time.perf_counter()
        simulation.step()
        work += time.perf_counter() - started
        earlier, positions = positions, simulation.positions
        if simulation.assembly is not mesh:  # It has torn.
            earlier, mesh = earlier[parents_of(simulation.assembly, mesh)], simulation.assembly


@contextmanager
def made_meanwhile(shots: Iterator[Shot], simulation: Simulation) -> Iterator[Iterator[Shot]]:
    """The same shots, each simulated while the one before is drawn, where that saves time."""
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
