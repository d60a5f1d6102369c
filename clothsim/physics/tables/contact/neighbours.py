"""How far around each triangle its cloth is a single layer, so that a search can skip it."""

import numpy as np
from numpy.typing import NDArray

_ASKED = 24  # nearest triangles
_SLIVER = 5.0  # longest side over height; a sliver's centre says too little of where it is
_CROWDED = 24  # triangles at a vertex; more would make the links grow as its square


def lone_radii(
    positions: NDArray[np.float64], triangles: NDArray[np.int32], is_flat: bool
) -> NDArray[np.float64]:
    """(faces,), m: at rest, any triangle whose centre is this near is at most one edge away."""
    corners = positions[triangles]
    sides = corners - np.roll(corners, 1, axis=1)
    doubled_areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    plump = (sides**2).sum(axis=2).max(axis=1) < _SLIVER * doubled_areas
    if is_flat:
        return np.where(plump, 1e6, 0)
    from scipy import sparse, spatial  # Slow to import, and grids do without.

    faces = np.arange(len(triangles))
    usable = np.bincount(triangles.ravel())[triangles.ravel()] <= _CROWDED
    touching = sparse.csr_array((usable, (faces.repeat(3), triangles.ravel())))
    linked = touching @ (touching.T @ touching) @ touching.T
    linked.sort_indices()
    centres = corners.mean(axis=1)
    ranks = np.arange(min(_ASKED, len(faces))) + 1
    distances, others = spatial.KDTree(centres).query(centres, ranks, workers=-1)
    is_neighbour = linked[faces.repeat(len(ranks)), others.ravel()].reshape(others.shape)
    nearest = np.where(is_neighbour & plump[others], distances[:, -1:], distances).min(axis=1)
    radii: NDArray[np.float64] = 0.999 * nearest * plump
    return radii
