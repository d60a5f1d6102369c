"""The nearest of some points."""

import numpy as np
from numpy.typing import NDArray

_MOST_PAIRS = 2**20


def nearest_points(
    points: NDArray[np.floating], targets: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each of (points, 3), the distance to the nearest of (targets, 3), and its index."""
    if len(points) * len(targets) <= _MOST_PAIRS:
        distances = np.linalg.norm(points[:, None] - targets.astype(np.float64), axis=2)
        return distances.min(axis=1), distances.argmin(axis=1)
    from scipy.spatial import KDTree  # Its import takes longer than trying that many pairs.

    distance, index = KDTree(targets).query(points)
    return distance, index
