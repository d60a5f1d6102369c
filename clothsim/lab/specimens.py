"""Test pieces, lying in the XZ plane."""

import numpy as np
from scipy.spatial import Delaunay

from clothsim.geometry.mesh import Mesh
from clothsim.model.grid import grid_positions, grid_triangles
from clothsim.model.motion import euler_rotation
from clothsim.model.scene import Grid


def strip(
    length: float,
    width: float,
    columns: int,
    rows: int,
    weave_angle: float = 0,
    irregular: bool = False,
) -> Mesh:
    """A rectangle from the origin along +X, whose warp lies `weave_angle` degrees off its length.

    An `irregular` one has its vertices moved by up to a third of a cell and is triangulated anew.
    Its outline and its first two columns, which a clamp holds, stay straight.
    """
    grid = Grid(size=(length, width), vertices=(columns, rows), origin="corner")
    positions, triangles = grid_positions(grid), grid_triangles(grid)
    if irregular:
        shifts = np.random.default_rng(0).uniform(-1 / 3, 1 / 3, (rows, columns, 2))
        shifts[:, [0, 1, -1], 0] = shifts[[0, -1], :, 1] = 0
        positions[:, ::2] += shifts.reshape(-1, 2) * (length / (columns - 1), width / (rows - 1))
        triangles = Delaunay(positions[:, ::2]).simplices
    return Mesh(positions, triangles, (positions @ euler_rotation((0, weave_angle, 0)))[:, ::2])


def ring(inner: float, outer: float, spacing: float) -> Mesh:
    """A flat ring between two radii, m, with one more circle of vertices inside the inner one."""
    steps = round((outer - inner) / (spacing * 0.866))
    random = np.random.default_rng(0)
    circles = []
    for radius in inner + (outer - inner) * np.arange(-1, steps + 1) / steps:
        count = round(2 * np.pi * radius / spacing)
        # The circles' seams fall at random, so that the mesh favours no number of folds.
        angles = 2 * np.pi * (np.arange(count) / count + random.random())
        circles.append(radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    points = np.concatenate(circles)
    triangles = Delaunay(points).simplices
    in_hole = (triangles < len(circles[0])).all(axis=1)
    return Mesh(np.insert(points, 1, 0, axis=1), triangles[~in_hole], points)
