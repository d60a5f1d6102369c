"""Orders a grid's triangles so that neighbouring ones read neighbouring vertices.

Each of a cell's two kinds of triangle gets its own block of columns, numbered like the cells' first
vertices. Idle columns fill the ends of the rows. Every vertex that a column reads is then a fixed
distance from it, so a processor can load a run of them at once instead of gathering. The tables
stay those of any mesh, and a cut only breaks the runs around it.
"""

from dataclasses import dataclass

import numpy as np

from clothsim.geometry.topology import Indices
from clothsim.model.scene import Grid
from clothsim.physics.tables.gather import ANY_SLOT


@dataclass(frozen=True)
class Placement:
    """Where a cloth's triangles lie in the tables. Indices count from the cloth's first."""

    columns: Indices  # (triangles,)
    stand_ins: Indices  # (6, columns): the vertex to read where there is none, or -1 for any
    slots: Indices  # (6, columns): the place of that force in its vertex's sum

    @property
    def width(self) -> int:
        return int(self.slots.shape[1])


def place_triangles(grid: Grid | None, triangles: int) -> Placement:
    """A mesh keeps its order."""
    if grid is None:
        unset = np.full((6, triangles), -1, np.int32)
        return Placement(np.arange(triangles, dtype=np.int32), unset, np.full_like(unset, ANY_SLOT))
    across, rows = grid.vertices
    cells = np.arange(across * (rows - 1), dtype=np.int32)
    # As in `grid_triangles`; then the vertex beyond the edge opposite each corner.
    offsets = np.array(
        [
            [0, across, across + 1, 2 * across + 1, 1, -1],
            [0, across + 1, 1, across + 2, -across, across],
        ],
        np.int32,
    )
    stand_ins = (offsets.T[..., None] + cells).reshape(6, -1)
    stand_ins[(stand_ins < 0) | (stand_ins >= across * rows)] = -1
    columns = cells.reshape(-1, across)[:, :-1, None] + np.array([0, len(cells)], np.int32)
    slots = np.arange(12, dtype=np.int32).reshape(6, 2).repeat(len(cells), axis=1)
    return Placement(columns.ravel(), stand_ins, slots)
