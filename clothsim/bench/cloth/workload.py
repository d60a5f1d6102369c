"""The numbers that define the workload, for the reference and for upstream's integrators.

They are stated here rather than read from the `benchmark` scene, so that a slip in the scene file
or its loader fails the check instead of moving the reference with it.
"""

import numpy as np
from numpy.typing import NDArray

SPACING = 0.1  # m
VERTEX_MASS = 0.1  # kg
STIFFNESS = 1000.0  # N/m
DAMPING = 10.0  # N·s/m
GRAVITY = 9.81  # m/s²
FRAME_SECONDS = 1 / 60
SUBSTEPS = 16
FRAMES = 60


def rest_positions(size: int) -> NDArray[np.float64]:
    """The flat sheet, (size², 3) in metres. Vertices 0 and size - 1 are the pinned ones."""
    positions = np.zeros((size, size, 3))
    positions[..., 0] = SPACING * np.arange(size)
    positions[..., 2] = SPACING * np.arange(size)[:, None]
    return positions.reshape(-1, 3)
