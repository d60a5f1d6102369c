"""Splitting polygons, concave ones too, into triangles."""

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Points = NDArray[np.float64]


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
    ears = np.sort(found.reshape(-1, 3).astype(np.int64), axis=1).tolist()
    # Earcut skips corners on a straight side, which the neighbouring face still uses.
    used = np.unique(found).tolist()
    for start, end in zip(used, used[1:] + used[:1], strict=True):
        run = [(start + step) % len(flat) for step in range((end - start) % len(flat) + 1)]
        ear = next((ear for ear in ears if start in ear and end in ear), None)
        if len(run) > 2 and ear is not None:
            ears.remove(ear)
            apex = sum(ear) - start - end
            ears += [[run[k], run[k + 1], apex] for k in range(len(run) - 1)]
    triangles = np.zeros((len(flat) - 2, 3), np.int64)  # Any left over have no area.
    ears = ears[: len(triangles)]
    triangles[: len(ears)] = np.reshape(ears, (-1, 3))
    return triangles
