"""The vertices, triangles and springs of a rectangular cloth."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clothsim.model.scene import Grid

# Springs from a vertex, as (columns, rows) apart: stretch, shear and bending. Each is listed once.
SPRING_OFFSETS = ((1, 0), (0, 1), (1, 1), (-1, 1), (2, 0), (0, 2))


def grid_positions(grid: Grid) -> NDArray[np.float64]:
    """(vertices, 3), m, in the order `row * columns + column`."""
    (columns, rows), (width, depth) = grid.vertices, grid.extent
    start = -0.5 if grid.origin == "centre" else 0.0
    positions = np.zeros((rows, columns, 3))
    positions[..., 0] = np.linspace(start * width, (start + 1) * width, columns)
    positions[..., 2] = np.linspace(start * depth, (start + 1) * depth, rows)[:, None]
    return positions.reshape(-1, 3)


def grid_triangles(grid: Grid) -> NDArray[np.int32]:
    """(faces, 3), facing +Y."""
    columns, rows = grid.vertices
    first = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1]
    steps = np.array([0, columns, columns + 1, 0, columns + 1, 1], np.int32)
    return (first.reshape(-1, 1) + steps).reshape(-1, 3)


def grid_springs(grid: Grid) -> NDArray[np.int32]:
    """(springs, 2) vertex indices."""
    columns, rows = grid.vertices
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    springs = []
    for across, down in SPRING_OFFSETS:
        start = index[: rows - down, max(-across, 0) : columns - max(across, 0)].ravel()
        springs.append(np.column_stack([start, start + down * columns + across]))
    return np.concatenate(springs)


def regrid_vertices(
    vertices: Sequence[int], source: tuple[int, int], target: tuple[int, int]
) -> NDArray[np.int64]:
    """The same places on a grid of other (columns, rows). A run of neighbours stays unbroken."""
    chosen = {(vertex % source[0], vertex // source[0]) for vertex in vertices}
    column_of, row_of = (
        np.rint(np.linspace(0, new - 1, old)).astype(int)
        for old, new in zip(source, target, strict=True)
    )
    mask = np.zeros(target[::-1], bool)
    for column, row in chosen:
        for across, down in ((0, 0), (1, 0), (0, 1), (1, 1)):
            if {
                (column + across, row),
                (column, row + down),
                (column + across, row + down),
            } <= chosen:
                rows = slice(row_of[row], row_of[row + down] + 1)
                mask[rows, column_of[column] : column_of[column + across] + 1] = True
    return np.flatnonzero(mask)
