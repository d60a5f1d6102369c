"""The table `facets`: where cloth is a single layer at rest, so that a search can skip it."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, unique_edges
from clothsim.physics.stages.contact import rows

Floats = NDArray[np.float64]

_EVERYWHERE = 1e6  # m
_FLAT_COSINE = 0.999
_ASKED = 24  # nearest triangles
_SLIVER = 5.0  # longest side over height; a sliver's centre says too little of where it is
_CROWDED = 24  # triangles at a vertex; more would make the links grow as its square


def facet_table(positions: Floats, corners: Indices, is_cloth: NDArray[np.bool_]) -> Floats:
    """From (nodes, 3) positions at rest, m, and the (primitives, 3) nodes in the tree's order."""
    points, count = positions[corners], len(corners)
    sides = points - np.roll(points, 1, axis=1)
    squares, normals = (sides**2).sum(axis=2), np.cross(sides[:, 0], sides[:, 1])
    doubled_areas = np.linalg.norm(normals, axis=1)
    plump = is_cloth & (squares.max(axis=1) < _SLIVER * doubled_areas)
    pieces = components(len(positions), unique_edges(corners[is_cloth]))[corners[:, 0]]
    means = np.array([np.bincount(pieces, axis) for axis in normals.T]).T[pieces]
    aligned = _FLAT_COSINE * doubled_areas * np.linalg.norm(means, axis=1)
    is_curved = is_cloth & np.isin(pieces, pieces[(normals * means).sum(axis=1) <= aligned])
    radii = np.where(plump, _EVERYWHERE, 0)
    if is_curved.any():
        apart = np.column_stack([points.mean(axis=1), _EVERYWHERE * pieces])
        radii[is_curved] = _lone_radii(apart[is_curved], corners[is_curved], plump[is_curved])
    facets = np.zeros((rows.FACET_ROWS, count))
    facets[rows.FACET_REST :][:3] = points.mean(axis=1).T
    facets[rows.FACET_TRAITS :] = radii**2, pieces, squares.sum(axis=1)

    children = np.pad(np.arange(count), (0, -count % rows.BRANCHES), "edge")
    children = children.reshape(-1, rows.BRANCHES).T
    twigs = facets[:, children].mean(axis=1)
    is_flat = ((radii[children] == _EVERYWHERE) & (pieces[children] == pieces[children[0]])).all(0)
    twigs[rows.FACET_ALONE] = np.where(is_flat, _EVERYWHERE**2, 0)
    twigs[rows.FACET_PIECE] = np.where(is_flat, pieces[children[0]], -1)
    return np.pad(np.hstack([facets, twigs]), ((0, 0), (0, rows.BRANCHES)))


def _lone_radii(centres: Floats, triangles: Indices, plump: NDArray[np.bool_]) -> Floats:
    """(faces,), m: at rest, any triangle whose centre is this near is at most one edge away."""
    from scipy import sparse, spatial  # Slow to import, and flat cloth does without.

    faces = np.arange(len(triangles))
    usable = np.bincount(triangles.ravel())[triangles.ravel()] <= _CROWDED
    touching = sparse.csr_array((usable, (faces.repeat(3), triangles.ravel())))
    linked = touching @ (touching.T @ touching) @ touching.T
    linked.sort_indices()
    ranks = np.arange(min(_ASKED, len(faces))) + 1
    distances, others = spatial.KDTree(centres).query(centres, ranks, workers=-1)
    is_neighbour = linked[faces.repeat(len(ranks)), others.ravel()].reshape(others.shape)
    nearest = np.where(is_neighbour & plump[others], distances[:, -1:], distances).min(axis=1)
    radii: Floats = 0.999 * nearest * plump
    return radii
