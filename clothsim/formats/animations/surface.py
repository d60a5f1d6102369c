"""What stays the same from frame to frame of an animation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Vectors = NDArray[np.float32]
Poses = NDArray[np.float64]  # (colliders, 3, 4): from the own frame of each to the world
Postures = Mapping[int, Any]  # of the colliders that are not in their own shape, by number

FRAME_RATE = 60


@dataclass(frozen=True)
class Original:
    """A surface as its file has it, before repair."""

    vertices: Indices  # (the file's vertices,) the surface's vertex that each follows
    triangles: Indices  # (faces, 3) in the file's numbering
    uvs: Vectors | None  # (faces, 3, 2)


@dataclass(frozen=True)
class Surface:
    """One cloth."""

    name: str  # letters, digits and underscores, which every format allows
    vertices: slice  # of a frame's positions
    triangles: Indices  # (faces, 3), counted from the surface's first vertex
    uvs: Vectors | None = None  # (faces, 3, 2); v runs up the picture
    color: tuple[float, float, float] = (0.8, 0.8, 0.8)  # sRGB
    textures: tuple[bytes, ...] = ()  # PNG or JPEG files
    face_textures: Indices | None = None  # (faces,) index into `textures`, or -1
    original: Original | None = None
    # From the simulated vertices to its own, if they differ. All surfaces have one, or none has.
    carry: Callable[[Vectors], Vectors] | None = None

    @property
    def linear_color(self) -> list[float]:
        return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in self.color]


@dataclass(frozen=True)
class Body:
    """A mesh collider, in its own frame."""

    collider: int  # its place among all the colliders, and so in their poses
    positions: NDArray[np.float64]  # (vertices, 3)
    triangles: Indices  # (faces, 3)
    shaped: Callable[[Any], NDArray[np.float64]]  # from a posture to its positions then


@dataclass(frozen=True)
class Fitting:
    """What it takes, besides the cloth, to judge how a garment fits."""

    seams: Indices  # (pairs, 2) vertices
    bodies: tuple[Body, ...]
    poses: Poses  # at the start
    postures: Postures = field(default_factory=dict)  # the same


def split_by_uv(triangles: Indices, uvs: Vectors) -> tuple[Indices, Vectors, Indices]:
    """Copy each vertex once for each UV that it has, keeping their order.

    Returns (copies,) the vertex that each copies, (copies, 2) UVs and (faces, 3) copies.
    """
    vertices, flat = triangles.ravel(), uvs.reshape(-1, 2)
    order = np.lexsort((flat[:, 1], flat[:, 0], vertices))
    vertices, flat = vertices[order], flat[order]
    is_new = np.append(True, (vertices[1:] != vertices[:-1]) | (flat[1:] != flat[:-1]).any(axis=1))
    copies = np.empty(len(order), np.int32)
    copies[order] = np.cumsum(is_new) - 1
    return vertices[is_new], flat[is_new], copies.reshape(-1, 3)
