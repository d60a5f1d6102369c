"""Splitting polygons, concave ones too, into triangles."""

from itertools import pairwise

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError

Integers = NDArray[np.int64]
Points = NDArray[np.float64]
Ear = tuple[int, int, int]

_MOST_CORNERS = 50_000  # Clipping ears takes time that grows faster than their number.


def triangulate(positions: Points, corners: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Return (triangles, 3) indices into `corners`, and the polygon that each came from.

    A polygon of n corners gives n - 2 triangles that keep its winding.
    """
    starts, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    firsts = np.cumsum(counts) - counts
    polygon = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(polygon)) - firsts[polygon]
    triangles = starts[polygon, None] + np.column_stack([0 * step, step + 1, step + 2])
    if sizes.max() <= 3:
        return triangles, polygon
    # A fan from the first corner is right wherever all of its triangles face one way.
    a, b, c = (positions[corners[triangles[:, k]]] for k in range(3))
    areas = np.cross(b - a, c - a)
    normals = np.column_stack([np.bincount(polygon, axis, len(sizes)) for axis in areas.T])
    shares = np.einsum("ij,ij->i", areas, normals[polygon])
    folded = shares <= 1e-6 * np.einsum("ij,ij->i", normals, normals)[polygon] / counts[polygon]
    unsolved = np.unique(polygon[folded])
    if (most := sizes[unsolved].max(initial=0)) > _MOST_CORNERS:
        raise ClothsimError(
            f"a face has {most:,} corners, more than the limit of "
            f"{_MOST_CORNERS:,}; export the mesh as triangles"
        )
    quads = unsolved[sizes[unsolved] == 4]
    triangles[firsts[quads]] = starts[quads, None] + [1, 2, 3]
    triangles[firsts[quads] + 1] = starts[quads, None] + [1, 3, 0]
    for face in unsolved[sizes[unsolved] > 4]:
        outline = positions[corners[starts[face] : starts[face] + sizes[face]]]
        ears = _clip_ears(outline, normals[face])
        triangles[firsts[face] : firsts[face] + counts[face]] = starts[face] + ears
    return triangles, polygon


def _clip_ears(outline: Points, normal: Points) -> Integers:
    axis = int(np.abs(normal).argmax())
    flat = (outline - outline.mean(axis=0))[:, [(axis + 1) % 3, (axis + 2) % 3]]
    rings = np.array([len(flat)], np.uint32)
    found = mapbox_earcut.triangulate_float64(np.ascontiguousarray(flat), rings)
    # Corners in the outline's order face the way it does.
    ears = _with_skipped_corners(np.sort(found.reshape(-1, 3).astype(np.int64), axis=1), len(flat))
    triangles = np.zeros((len(flat) - 2, 3), np.int64)  # Any left over have no area.
    ears = ears[: len(triangles)]
    triangles[: len(ears)] = np.reshape(ears, (-1, 3))
    return triangles


def _with_skipped_corners(found: Integers, count: int) -> list[Ear]:
    """Earcut skips corners on a straight side, which the neighbouring face still uses."""
    ears: dict[Ear, None] = {}  # a set that keeps its order
    owners: dict[frozenset[int], Ear] = {}  # by side

    def add(a: int, b: int, c: int) -> None:
        ears[a, b, c] = None
        owners.update({frozenset(side): (a, b, c) for side in ((a, b), (b, c), (c, a))})

    for corners in found.tolist():
        add(*corners)
    used = np.unique(found).tolist()
    for start, end in pairwise(used + used[:1]):
        run = [(start + step) % count for step in range((end - start) % count + 1)]
        if len(run) > 2 and (ear := owners.get(frozenset((start, end)))):
            ears.pop(ear, None)
            for one, other in pairwise(run):
                add(one, other, sum(ear) - start - end)
    return list(ears)
