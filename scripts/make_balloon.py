"""Writes assets/meshes/balloon.obj: a sphere of radius 1, from a subdivided icosahedron."""

from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

DIVISIONS = 9  # of each edge of the icosahedron


def main() -> None:
    golden = (1 + 5**0.5) / 2
    corners = np.array(
        [np.roll((0, a, b * golden), turn) for a in (-1, 1) for b in (-1, 1) for turn in range(3)]
    )
    steps = range(DIVISIONS + 1)
    weights = np.array([(a, b, DIVISIONS - a - b) for a in steps for b in steps[: len(steps) - a]])
    # Sines space the points evenly along each arc, not along its chord.
    spread = np.sin(weights / DIVISIONS * np.arctan(2))
    points = (spread @ corners[ConvexHull(corners).simplices]).reshape(-1, 3)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points = np.unique(points.round(5) + 0.0, axis=0)
    triangles = ConvexHull(points).simplices
    inwards = np.linalg.det(points[triangles]) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    lines = ["# Written by scripts/make_balloon.py"]
    lines += [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in points]
    lines += [f"f {a} {b} {c}" for a, b, c in sorted((triangles + 1).tolist())]
    path = Path(__file__).parents[1] / "assets" / "meshes" / "balloon.obj"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
