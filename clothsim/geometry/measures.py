"""Judges cloth from its positions alone, in float64 and with none of contact's own code."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from clothsim.geometry.topology import Indices, unique_edges

_GRAIN = 1e-7  # m: float32's rounding near 1 m, within which flat cloth only seems to cross


def edge_strains(positions: ArrayLike, rest: ArrayLike, triangles: Indices) -> NDArray[np.float64]:
    """(edges,): each one's extension over its length at rest."""
    start, end = unique_edges(triangles).T
    now, then = (
        np.linalg.norm(points[end] - points[start], axis=1)
        for points in (np.asarray(positions, np.float64), np.asarray(rest, np.float64))
    )
    strains: NDArray[np.float64] = now[then > 0] / then[then > 0] - 1
    return strains


def crossings(positions: ArrayLike, triangles: Indices) -> Indices:
    """(crossings, 5): the vertices of an edge, then those of a triangle that it passes through."""
    points = np.asarray(positions, np.float64)
    edges = unique_edges(triangles)
    middles, centres = points[edges].mean(axis=1), points[triangles].mean(axis=1)
    halves = np.linalg.norm(points[edges[:, 0]] - middles, axis=1)
    radii = np.linalg.norm(points[triangles] - centres[:, None], axis=2).max(axis=1)
    found = [np.empty((0, 5), np.int32)]
    for faces in _by_size(radii):
        tree = KDTree(centres[faces])
        for alike in _by_size(halves):
            for some in np.array_split(alike, len(alike) // 4096 + 1):
                reach = halves[some].max() + radii[faces].max()
                near = KDTree(middles[some]).sparse_distance_matrix(
                    tree, reach, output_type="ndarray"
                )
                pairs = np.hstack([edges[some[near["i"]]], triangles[faces[near["j"]]]])
                pairs = pairs[(pairs[:, :2, None] != pairs[:, None, 2:]).all(axis=(1, 2))]
                found.append(_piercing(points, pairs))
    return np.unique(np.concatenate(found), axis=0)


def _by_size(sizes: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    """Groups within a factor of two, so that a few large items do not widen every search."""
    octaves = np.frexp(sizes)[1]
    return [np.flatnonzero(octaves == octave) for octave in np.unique(octaves)]


def _piercing(points: NDArray[np.float64], pairs: Indices) -> Indices:
    start, end, *corners = points[pairs.T]
    normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    above, below = (np.einsum("ij,ij->i", normals, each - corners[0]) for each in (start, end))
    kept = (np.maximum(above, below) > _GRAIN) & (np.minimum(above, below) < -_GRAIN)
    above, below, normals = above[kept, None], below[kept, None], normals[kept]
    through = (end[kept] * above - start[kept] * below) / (above - below)
    spokes = [corner[kept] - through for corner in corners]
    areas = [np.einsum("ij,ij->i", normals, np.cross(spokes[k - 1], spokes[k])) for k in range(3)]
    inside: Indices = pairs[kept][np.min(areas, axis=0) > 0]
    return inside
