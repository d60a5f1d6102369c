"""Joining the copies of a vertex that an exporter split for its UVs, normals or materials."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import components, edge_keys

Integers = NDArray[np.int64]
Points = NDArray[np.float64]

_PARTED = 5e-5  # of the size of the mesh


def sides(triangles: Integers) -> Integers:
    """(3 × faces, 2): the edges of each triangle in turn, in its winding."""
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def pair_keys(pairs: Integers) -> Integers:
    """One number for each pair, the same in either order."""
    return edge_keys(*pairs.T)


def weld(
    positions: Points,
    triangles: Integers,
    objects: Integers,
    seams: Integers,
    moved: Points | None = None,
) -> Integers:
    """(vertices,): the vertex that each becomes, the first of its copies.

    Copies are joined where a whole edge is doubled or has no length. Parts that touch at a point,
    belong to different `objects` (one number a face), or are sewn to each other stay apart. So
    do copies that have parted in `moved`, the same vertices in another pose.
    """
    count = len(positions)
    places = _places(positions, triangles)
    shared = np.bincount(places, minlength=count)[places] > 1
    if not shared.any():
        return np.arange(count)
    all_edges = sides(triangles)
    doubtful = np.flatnonzero(shared[all_edges].any(axis=1))
    edges, objects = all_edges[doubtful], objects[doubtful // 3]
    ends = places[edges]
    collapsed = edges[ends[:, 0] == ends[:, 1]]
    edges = np.where(ends[:, :1] > ends[:, 1:], edges[:, ::-1], edges)
    keys = pair_keys(ends)
    order = np.lexsort((keys, objects))
    edges, keys, objects = edges[order], keys[order], objects[order]
    twin = np.flatnonzero((keys[1:] == keys[:-1]) & (objects[1:] == objects[:-1]))
    copies = np.column_stack([edges[twin].ravel(), edges[twin + 1].ravel()])
    if len(seams):
        panels = components(count, all_edges)
        sewn = panels[seams][panels[seams[:, 0]] != panels[seams[:, 1]]]
        apart = np.isin(pair_keys(panels[copies]), pair_keys(sewn))
        copies = copies[~apart & ~np.isin(pair_keys(copies), pair_keys(seams))]
    joined = np.concatenate([copies, collapsed])
    if moved is not None:
        gaps = np.abs(moved[joined[:, 0]] - moved[joined[:, 1]]).max(axis=1)
        joined = joined[gaps <= _PARTED * np.ptp(positions, axis=0).max()]
    return components(count, joined)


def _places(positions: Points, triangles: Integers) -> Integers:
    """(vertices,): a number shared by the vertices that coincide, give or take rounding."""
    bits = (positions + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    scrambled = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        scrambled = (scrambled ^ column ^ column >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    order = np.argsort(scrambled)
    is_new = np.append(True, (bits[order[1:]] != bits[order[:-1]]).any(axis=1))
    places = np.empty(len(bits), np.int64)
    places[order] = np.cumsum(is_new) - 1
    # Copies that differ by rounding leave a crack, so only borders need the slower search.
    keys, uses = np.unique(pair_keys(sides(places[triangles])), return_counts=True)
    border = np.unique([keys[uses == 1] >> 32, keys[uses == 1] & 0xFFFFFFFF])
    if not len(border):
        return places
    from scipy.spatial import KDTree  # Slow to import, and every scene imports this module.

    sample = positions[triangles[:: len(triangles) // 10_000 + 1]]
    edge = np.median(np.linalg.norm(sample[:, 0] - sample[:, 1], axis=1))
    points = positions[order[is_new][border]]
    reach = min(1e-3 * edge, 1e-5 * np.ptp(points, axis=0).max())
    _, near = KDTree(points).query(points, k=6, distance_upper_bound=reach)
    rows, columns = np.nonzero(near < len(points))
    close = np.column_stack([border[rows], border[near[rows, columns]]])
    return components(int(is_new.sum()), close)[places]
