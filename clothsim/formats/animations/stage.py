"""What an animation holds besides the cloth: colliders, a camera and its rate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.animations.surface import Indices, Surface, Vectors

Floats = NDArray[np.float64]

CLIP_PLANES = 0.01, 1000.0  # m


class View(NamedTuple):
    """A camera that looks along its own −Z, with +Y up."""

    pose: Floats  # (3, 4): from its frame to the world
    field_of_view: float  # radians, from the top of the picture to the bottom


class Stage(NamedTuple):
    """One moment."""

    poses: Floats = np.empty((0, 3, 4))  # of all the colliders, from their own frames to the world
    shapes: Mapping[
        int, NDArray[np.floating]
    ] = {}  # (vertices, 3) of those that are not at rest, by number
    view: View | None = None


@dataclass(frozen=True)
class Body:
    """A collider."""

    collider: int  # its place among all the colliders, and so in their poses
    surface: Surface
    positions: Floats  # (vertices, 3) in its own frame
    is_rigid: bool = False  # whether it only moves, turns and grows evenly

    def vertices(self, stage: Stage) -> Vectors:
        """(vertices, 3) in the world."""
        pose, own = stage.poses[self.collider], stage.shapes.get(self.collider, self.positions)
        return np.asarray(own @ pose[:, :3].T + pose[:, 3], "<f4")

    def start_vertices(self, start: Stage) -> Vectors:
        """(vertices, 3) about its origin, as it is turned and sized at the start."""
        return np.asarray(self.positions @ start.poses[self.collider, :, :3].T, "<f4")

    def place(self, stage: Stage, start: Stage) -> Floats:
        """(3, 4): what takes a rigid one's `start_vertices` to the world."""
        pose, first = stage.poses[self.collider], start.poses[self.collider]
        return np.column_stack([pose[:, :3] @ np.linalg.inv(first[:, :3]), pose[:, 3]])


@dataclass(frozen=True)
class Setting:
    """What stays the same throughout."""

    start: Stage = field(default_factory=Stage)
    bodies: tuple[Body, ...] = ()
    seams: Indices = field(default_factory=lambda: np.empty((0, 2), np.int32))  # (pairs, 2)
    fps: int = 60
    aspect: float = 16 / 9  # of the camera's picture: its width over its height


BARE = Setting()
