"""Cloth that has come apart along its edges.

A cut gives some corners a *copy* of their vertex. Triangles keep their number and their order.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.errors import ClothsimError
from clothsim.geometry.topology import Indices, components, edge_keys, unique_edges
from clothsim.model.assembly import Assembly, Part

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
    origins, triangles = origins[order], numbers.take(_labels(whole, cuts)).reshape(-1, 3)

    sources = origins[numbers[count:]]

    def with_copies(vertices: Indices) -> Indices:
        return np.sort(np.append(numbers[vertices], numbers[count:][np.isin(sources, vertices)]))

    starts = [int(numbers[part.vertices.start]) for part in whole.parts]
    # A cut unpicks the stitches at which it ends, so that it can cross a seam.
    is_intact = (np.bincount(origins)[whole.seams] == 1).all(axis=1)
    return Assembly(
        positions=whole.positions.take(origins, axis=0),
        triangles=triangles,
        turned=whole.turned,
        posed=whole.posed,
        uvs=whole.uvs.take(origins, axis=0),
        pinned=with_copies(whole.pinned),
        vertex_cloth=whole.vertex_cloth[origins],
        parts=tuple(
            Part(slice(start, end), part.triangles, tuple(map(with_copies, part.pins)), part.layer)
            for part, start, end in zip(whole.parts, starts, [*starts[1:], len(order)], strict=True)
        ),
        seams=numbers[whole.seams[is_intact]],
        hinged=whole.hinged[is_intact],
        origins=origins,
    )


def cuts_of(assembly: Assembly) -> Indices:
    """Cuts from which `cut_assembly` makes this one."""
    is_copy = np.ones(len(assembly.origins), bool)
    is_copy[numbers_after(assembly)] = False
    corners = np.flatnonzero(is_copy[assembly.triangles])
    copies = np.cumsum(is_copy)[assembly.triangles.ravel()[corners]] - 1
    return np.column_stack([corners, copies]).astype(np.int32)


def split_vertices(origins: Indices) -> NDArray[np.bool_]:
    """(vertices,): whether each has a copy, or is one."""
    return (np.bincount(origins) > 1)[origins]


def faces_at(chosen: NDArray[np.bool_], triangles: Indices) -> NDArray[np.intp]:
    """Those of (faces, corners) `triangles` that have a `chosen` vertex, in order."""
    return np.unique(np.flatnonzero(chosen.take(triangles)) // triangles.shape[1])


def joined(triangles: Indices, facing: Indices, origins: Indices) -> Indices:
    """`facing`, (faces, 3) from the uncut mesh, with -1 where the edge has come apart."""
    edges = (3 * faces_at(split_vertices(origins), triangles)[:, None] + np.arange(3)).ravel()
    vertices, links = triangles.ravel(), facing.ravel().copy()
    start, end = vertices[_turned(edges, 1)], vertices[_turned(edges, 2)]
    other_start, other_end = vertices[_turned(links[edges], 1)], vertices[_turned(links[edges], 2)]
    links[edges[edge_keys(start, end) != edge_keys(other_start, other_end)]] = -1
    return links.reshape(-1, 3)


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
    linked = np.searchsorted(corners, np.column_stack([near, far]))
    firsts, fans = np.unique(components(len(corners), linked), return_inverse=True)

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
        return edge_keys(*pairs.T)

    edges = unique_edges(triangles)
    links = coo_array((np.ones(len(edges)), edges.T), (len(origins),) * 2).tocsr()
    links = links + links.T
    pairs = np.column_stack(triu(links @ links, 1).nonzero())
    wanted = np.setdiff1d(keys(springs), keys(origins[edges]))
    return np.vstack([edges, pairs[np.isin(keys(origins[pairs]), wanted)]], dtype=np.int32)


def numbers_after(assembly: Assembly) -> NDArray[np.intp]:
    """(vertices before any cut,): the number that each has now."""
    # Their origins count up, and a copy only repeats one.
    return np.flatnonzero(np.diff(np.maximum.accumulate(assembly.origins), prepend=-1))


def renumbered(table: Indices, numbers: NDArray[np.integer]) -> Indices:
    """A copy of a table of vertices. Cuts in the last cloth, or the only one, move none."""
    has_moved = (numbers != np.arange(len(numbers))).any()
    return numbers.astype(np.int32).take(table) if has_moved else table.copy()


def parents_of(later: Assembly, earlier: Assembly) -> NDArray[np.intp]:
    """(later's vertices,): the vertex of `earlier`, which has fewer cuts, that each comes from."""
    parents = numbers_after(earlier).take(later.origins)
    moved = np.flatnonzero(split_vertices(later.origins).take(later.triangles))
    parents[later.triangles.ravel()[moved]] = earlier.triangles.ravel()[moved]
    return parents


def _labels(whole: Assembly, cuts: Indices) -> Indices:
    """(3 × faces,): each corner's vertex, with all the copies numbered after the last."""
    labels = whole.triangles.ravel().copy()
    labels[cuts[:, 0]] = len(whole.positions) + cuts[:, 1]
    return labels


def _turned(corners: NDArray[np.integer], turn: int) -> NDArray[np.intp]:
    turned: NDArray[np.intp] = corners - corners % 3 + (corners + turn) % 3
    return turned
