"""The patch of cloth that the user's hand holds."""

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.physics.stages import layout
from clothsim.physics.tables.stability import Floats

# A patch, not a vertex, so that fine cloth is not pulled out into a spike.
_RADIUS = 0.025  # of the cloth's diagonal

# m/s² that the hand can give the whole cloth: brisk, and too weak to wreck it against a pin.
_STRENGTH = 100.0


def grab_table(
    assembly: Assembly, masses: Floats, positions: NDArray[np.float32], vertex: int
) -> NDArray[np.float32]:
    """The `grab` table for a hand at `vertex`. `masses` are those of its cloth, kg."""
    part = assembly.parts[assembly.vertex_cloth[vertex]].vertices
    rest = assembly.positions[part]
    radius = _RADIUS * np.linalg.norm(np.ptp(rest, axis=0))
    offsets = positions[part] - positions[vertex]
    held = np.linalg.norm(rest - assembly.positions[vertex], axis=1) <= radius
    held &= np.linalg.norm(offsets, axis=1) <= 2 * radius
    table = np.zeros((layout.GRAB_ROWS, len(positions)), np.float32)
    table[layout.GRAB_OFFSET : layout.GRAB_OFFSET + 3, part] = offsets.T
    table[layout.GRAB_STRENGTH, part] = held * (_STRENGTH * masses.sum() / masses[held].sum())
    return table
