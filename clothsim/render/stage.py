"""What the renderer is given: plain arrays that stay the same from frame to frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_OUTLINE_VERTICES = 4096


@dataclass(frozen=True, eq=False)
class Stage:
    """The cloths to draw, all in one mesh, and the studio around them. Lengths are in metres."""

    positions: NDArray[np.float32]
    """(vertices, 3), at the start."""
    triangles: NDArray[np.int32]
    """(faces, 3); the front is the side from which they run anticlockwise."""
    uvs: NDArray[np.float32]
    """(vertices, 2), in metres of cloth."""
    pinned: NDArray[np.int32]
    """(pins,) vertex indices."""
    vertex_cloth: NDArray[np.int32]
    """(vertices,) the cloth that each belongs to."""
    colors: NDArray[np.float32]
    """(cloths, 2, 3) sRGB from 0 to 1, front then back."""
    reach: NDArray[np.float64]
    """(points, 3) places that the cloth is expected to pass through."""
    floor_height: float
    light_azimuth: float
    """Degrees, as for the camera."""


def outline_indices(positions: NDArray[np.float32]) -> NDArray[np.intp]:
    """A few thousand vertices that stand for the shape, so that bounds stay cheap."""
    count = len(positions)
    if count <= _OUTLINE_VERTICES:
        return np.arange(count)
    # At random, because any regular stride picks one column of some grid.
    scattered = np.random.default_rng(0).integers(count, size=_OUTLINE_VERTICES)
    diagonals = np.array([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1]], np.float32) @ positions.T
    return np.unique([*scattered, *diagonals.argmin(axis=1), *diagonals.argmax(axis=1)])
