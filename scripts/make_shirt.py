"""Writes assets/meshes/shirt.obj: a T-shirt's front and back, flat, with their stitches."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.path import Path as Outline
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree

Points = NDArray[np.float64]

SPACING = 0.025  # m between vertices
DEPTH = 0.13  # m from the body's middle to each panel
# The right half, from the neck down, m; and whether the side that starts at each corner is sewn.
CORNERS = [(0.09, 1.47), (0.2, 1.46), (0.449, 1.323), (0.359, 1.167), (0.245, 1.215), (0.25, 0.86)]
SEWN = [True, True, False, True, True, False]


def line(start: Points, end: Points) -> Points:
    steps = round(float(np.linalg.norm(end - start)) / SPACING)
    return np.linspace(start, end, steps, endpoint=False)


def border(neck_depth: float) -> tuple[Points, list[int]]:
    """The outline in order, and its sewn points, which are the same on both panels."""
    half = np.array(CORNERS)
    corners = np.vstack([half, half[::-1] * (-1, 1)])
    points: list[Points] = []
    sewn: set[int] = set()
    for (start, end), is_sewn in zip(pairwise(corners), SEWN + SEWN[-2::-1], strict=True):
        first = len(points)
        points.extend(line(start, end))
        if is_sewn:
            sewn.update(range(first, len(points) + 1))
    angles = np.linspace(np.pi, 0, round((0.18 + neck_depth) / SPACING), endpoint=False)
    neck = np.column_stack([0.09 * np.cos(angles), 1.47 - neck_depth * np.sin(angles)])
    return np.vstack([points, neck]), sorted(sewn)


def panel(outline: Points) -> tuple[Points, NDArray[np.int32]]:
    rows, columns = np.mgrid[0:40, -24:25]
    lattice = np.stack([columns + rows % 2 / 2, rows * 0.866], axis=-1).reshape(-1, 2)
    lattice = lattice * SPACING + (0, 0.86)
    shape = Outline(outline)
    clear = KDTree(outline).query(lattice)[0] > 0.7 * SPACING
    points = np.vstack([outline, lattice[shape.contains_points(lattice) & clear]])
    triangles = Delaunay(points).simplices
    first, second = (points[triangles[:, k]] - points[triangles[:, 0]] for k in (1, 2))
    has_area = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0] > 0.05 * SPACING**2
    return points, triangles[shape.contains_points(points[triangles].mean(axis=1)) & has_area]


def main() -> None:
    (front_outline, sewn), (back_outline, _) = border(0.09), border(0.03)
    (front, front_faces), (back, back_faces) = panel(front_outline), panel(back_outline)
    lines = ["# Written by scripts/make_shirt.py"]
    for points, z in ((front, DEPTH), (back, -DEPTH)):
        lines += [f"v {x:.4f} {y:.4f} {z}" for x, y in points]
    lines += [f"vt {x + 0.5:.4f} {y - 0.7:.4f}" for x, y in np.vstack([front, back])]
    for a, b, c in np.vstack([front_faces, back_faces[:, ::-1] + len(front)]) + 1:
        lines.append(f"f {a}/{a} {b}/{b} {c}/{c}")
    lines += [f"l {point + 1} {point + 1 + len(front)}" for point in sewn]
    path = Path(__file__).parents[1] / "assets" / "meshes" / "shirt.obj"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
