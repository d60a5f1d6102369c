"""Meshes with what makes published garments awkward."""

import numpy as np

from clothsim import Mesh


def sheet(columns=41, rows=31, size=(1.0, 0.6), seed=None):
    """In the XY plane, with UVs in metres. With a seed, it is cut into uneven strips."""
    x, y = (np.linspace(0, side, count) for side, count in zip(size, (columns, rows), strict=True))
    if seed is not None:
        for line in (x, y):
            line[1:-1] = np.sort(np.random.default_rng(seed).uniform(0, line[-1], len(line) - 2))
    points = np.dstack([*np.meshgrid(x, y), np.zeros((rows, columns))]).reshape(-1, 3)
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = (first + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)
    return Mesh(points, triangles, points[:, :2])


def together(*parts, seams=None):
    """One mesh from (mesh, offset) pairs."""
    starts = np.cumsum([0, *(len(mesh) for mesh, _ in parts)])
    return Mesh(
        np.vstack([mesh.positions + offset for mesh, offset in parts]),
        np.vstack([mesh.triangles + at for (mesh, _), at in zip(parts, starts, strict=False)]),
        np.vstack([mesh.uvs for mesh, _ in parts]),
        seams,
    )


def two_panels(rows=31, gap=0.2):
    """Side by side, with every vertex of the facing edges stitched."""
    panel, row = sheet(21, rows, (0.5, 0.6)), np.arange(rows) * 21
    seams = np.column_stack([row + 20, row + len(panel)])
    return together((panel, 0), (panel, (0.5 + gap, 0, 0)), seams=seams)


def trimmed():
    """A sheet whose lowest 4 cm are turned up behind it, with a button in front."""
    flat = sheet()
    points = flat.positions.copy()
    hem = points[:, 1] < 0.039
    points[hem, 1], points[hem, 2] = 0.08 - points[hem, 1], -0.002
    button = sheet(3, 3, (0.015, 0.015))
    return together((Mesh(points, flat.triangles, flat.uvs), 0), (button, (0.5, 0.3, 0.004)))
