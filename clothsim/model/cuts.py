"""Cloth that has come apart along its edges.

A cut gives some corners a *copy* of their vertex. Triangles keep their number and their order.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly, Part
from clothsim.model.topology import Indices, unique_edges

# Cuts are (moved corners, 2): the corner, `3 * face + k`, and its copy, numbered from 0.
UNCUT: Indices = np.empty((0, 2), np.int32)


def checked_cuts(whole: Assembly, stored: ArrayLike) -> Indices:
    """Cuts from a snapshot, if they are this cloth's."""
    cuts, vertices = np.asarray(stored), whole.triangles.ravel()
    if not cuts.size:
        return UNCUT
    is_table = cuts.ndim == 2 and cuts.shape[1] == 2 and cuts.dtype.kind == "i"
    if is_table and cuts.min() >= 0 and cuts.max() < len(vertices):
        corners, copies = cuts.T
        sources = np.full(copies.max() + 1, -1)
        sources[copies] = vertices[corners]
        is_sorted = (np.diff(corners) > 0).all()
        if is_sorted and sources.min() >= 0 and (sources[copies] == vertices[corners]).all():
            return cuts.astype(np.int32)
    raise ClothsimError("the snapshot's cuts are not those of this scene's cloth")


def cut_assembly(whole: Assembly, cuts: Indices) -> Assembly:
    """The geometry after these cuts. Each cloth's copies follow its own vertices."""
    if not len(cuts):
        return whole
    count, (corners, copies) = len(whole.positions), cuts.T
    origins = np.arange(count + copies.max() + 1, dtype=np.int32)
    origins[count + copies] = whole.triangles.ravel()[corners]
    order = np.argsort(whole.vertex_cloth[origins], kind="stable")
    numbers = np.empty_like(origins)
    numbers[order] = np.arange(len(order))
    origins, triangles = origins[order], numbers[_labels(whole, cuts)].reshape(-1, 3)

    def with_copies(vertices: Indices) -> Indices:
        return np.flatnonzero(np.bincount(vertices, minlength=count)[origins]).astype(np.int32)

    starts = [int(numbers[part.vertices.start]) for part in whole.parts]
    # A cut unpicks the stitches at which it ends, so that it can cross a seam.
    is_intact = (np.bincount(origins)[whole.seams] == 1).all(axis=1)
    return Assembly(
        positions=whole.positions[origins],
        triangles=triangles,
        uvs=whole.uvs[origins],
        pinned=with_copies(whole.pinned),
        vertex_cloth=whole.vertex_cloth[origins],
        parts=tuple(
            Part(slice(start, end), part.triangles, tuple(map(with_copies, part.pins)))
            for part, start, end in zip(whole.parts, starts, [*starts[1:], len(order)], strict=True)
        ),
        seams=numbers[whole.seams[is_intact]],
        origins=origins,
    )


def cuts_of(assembly: Assembly) -> Indices:
    """Cuts from which `cut_assembly` makes this one."""
    is_copy = np.ones(len(assembly.origins), bool)
    is_copy[np.unique(assembly.origins, return_index=True)[1]] = False
    corners = np.flatnonzero(is_copy[assembly.triangles])
    copies = np.cumsum(is_copy)[assembly.triangles.ravel()[corners]] - 1
    return np.column_stack([corners, copies]).astype(np.int32)


def joined(triangles: Indices, facing: Indices) -> Indices:
    """`facing`, (faces, 3) from the uncut mesh, with -1 where the edge has come apart."""
    start, end = triangles[:, [1, 2, 0]].ravel(), triangles[:, [2, 0, 1]].ravel()
    other = facing.ravel()
    same = (start == end[other]) & (end == start[other])
    same |= (start == start[other]) & (end == end[other])
    return np.where(same.reshape(-1, 3), facing, -1)


def with_severed(whole: Assembly, cuts: Indices, facing: Indices, edges: Indices) -> Indices:
    """The cuts after severing `edges`, named by their opposite corners. `facing` is as it is now.

    A vertex gets a copy for each further fan that its triangles fall into, so no piece is left
    hanging by a point. One edge alone, away from any border, opens nothing.
    """
    labels, links = _labels(whole, cuts), facing.ravel().copy()
    links[links[edges]] = links[edges] = -1
    ends = [labels[_turned(edges, turn)] for turn in (1, 2)]
    corners = np.flatnonzero(np.isin(labels, ends, kind="table"))
    # A corner is linked to that of the same vertex across one or both of the edges beside it.
    near = np.tile(corners, 2)
    far = links[np.concatenate([_turned(corners, 1), _turned(corners, 2)])]
    near, far = near[far >= 0], far[far >= 0]
    far = np.where(labels[_turned(far, 1)] == labels[near], _turned(far, 1), _turned(far, 2))
    near, far = np.searchsorted(corners, near), np.searchsorted(corners, far)
    # Each takes the lowest in its fan. Importing SciPy for this would stall the first tear.
    lowest = np.arange(len(corners))
    while (lowest[near] > lowest[far]).any():
        np.minimum.at(lowest, near, lowest[far])
    firsts, fans = np.unique(lowest, return_inverse=True)

    fan_labels = labels[corners[firsts]]
    is_new = np.ones(len(fan_labels), bool)
    is_new[np.unique(fan_labels, return_index=True)[1]] = False
    count = len(whole.positions)
    fan_labels[is_new] = count + cuts[:, 1].max(initial=-1) + 1 + np.arange(is_new.sum())
    labels[corners] = fan_labels[fans]
    moved = np.flatnonzero(labels >= count)
    return np.column_stack([moved, labels[moved] - count]).astype(np.int32)


def cut_springs(springs: Indices, triangles: Indices, origins: Indices) -> Indices:
    """The edges, and those of the uncut `springs` whose ends two edges still join."""
    from scipy.sparse import coo_array, triu

    def keys(pairs: Indices) -> NDArray[np.int64]:
        ends = np.sort(pairs, axis=1).astype(np.int64)
        return ends[:, 0] << 32 | ends[:, 1]

    edges = unique_edges(triangles)
    links = coo_array((np.ones(len(edges)), edges.T), (len(origins),) * 2).tocsr()
    links = links + links.T
    pairs = np.column_stack(triu(links @ links, 1).nonzero())
    wanted = np.setdiff1d(keys(springs), keys(origins[edges]))
    return np.vstack([edges, pairs[np.isin(keys(origins[pairs]), wanted)]], dtype=np.int32)


def parents_of(later: Assembly, earlier: Assembly) -> NDArray[np.intp]:
    """(later's vertices,): the vertex of `earlier`, which has fewer cuts, that each comes from."""
    parents = np.unique(earlier.origins, return_index=True)[1][later.origins]
    parents[later.triangles] = earlier.triangles
    return parents


def _labels(whole: Assembly, cuts: Indices) -> Indices:
    """(3 × faces,): each corner's vertex, with all the copies numbered after the last."""
    labels = whole.triangles.ravel().copy()
    labels[cuts[:, 0]] = len(whole.positions) + cuts[:, 1]
    return labels


def _turned(corners: NDArray[np.integer], turn: int) -> NDArray[np.intp]:
    turned: NDArray[np.intp] = corners - corners % 3 + (corners + turn) % 3
    return turned
