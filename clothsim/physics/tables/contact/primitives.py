"""The primitives' order, the tree over them, and which of them owns each vertex and edge."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, edge_keys
from clothsim.model.cuts import faces_at, split_vertices
from clothsim.physics.stages.contact import rows


def spatial_order(centres: NDArray[np.float64], groups: Indices) -> NDArray[np.intp]:
    """An order in which every aligned run of 2ᵏ items is compact, and groups stay in sequence."""
    count = len(centres)
    order, places = np.argsort(groups, kind="stable"), np.arange(count)
    for bits in range((count - 1).bit_length(), rows.BRANCH_BITS, -1):
        points, runs = centres[order], places >> bits
        starts = places[:: 1 << bits]
        extents = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
        along = points[places, extents.argmax(axis=1)[runs]]
        order = order[np.lexsort((along, groups[order], runs))]
    return order


def primitive_table(corners: Indices, origins: Indices) -> Indices:
    """`primitives`, from (primitives, 3) nodes. An edge or a point repeats its last node.

    `origins` is the same nodes before any cut.
    """
    ends = np.roll(corners, -1, axis=1)
    # Nearly all then own at most one vertex and two edges. Lanes wait for the one with most.
    is_lowest = origins == origins.min(axis=1, keepdims=True)
    is_rising = origins < np.roll(origins, -1, axis=1)
    vertices = _owned(corners, is_lowest)
    edges = _owned(edge_keys(corners, ends), is_rising) & (corners != ends)
    bits = np.column_stack([vertices, edges, (corners != ends).all(axis=1)])
    return np.array([*corners.T, bits @ (1 << np.arange(7))], np.int32)


def cut_table(whole: Indices, corners: Indices, origins: Indices) -> Indices:
    """`primitive_table`, worked out only where it differs from that of the `whole` cloth.

    `origins` is each present node's label.
    """
    table = np.array([*corners.T, whole[rows.PRIMITIVE_OWNS]], np.int32)
    changed = faces_at(split_vertices(origins), corners)
    is_near = np.zeros(len(origins), bool)
    is_near[corners[changed]] = True
    rivals = faces_at(is_near, corners)
    found = primitive_table(corners[rivals], origins[corners[rivals]])
    table[:, changed] = found[:, np.searchsorted(rivals, changed)]
    return table


def _owned(keys: NDArray[np.integer], preferred: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of its three keys each primitive owns.

    A key goes to the first primitive that has it in a `preferred` slot, or else to the first.
    """
    turns = np.argsort(~preferred.ravel(), kind="stable")
    owns = np.zeros(keys.shape, bool)
    owns.flat[turns[np.unique(keys.ravel()[turns], return_index=True)[1]]] = True
    return owns


def level_sizes(primitives: int) -> tuple[int, ...]:
    sizes = [primitives]
    while sizes[-1] > rows.BRANCHES:
        sizes.append(-(-sizes[-1] // rows.BRANCHES))
    return tuple(sizes)


def tree_tables(sizes: tuple[int, ...]) -> dict[str, NDArray[np.generic]]:
    starts = np.cumsum([0, *sizes])
    children = np.zeros((2, starts[-1]), np.int32)
    for level in range(1, len(sizes)):
        first = starts[level - 1] + rows.BRANCHES * np.arange(sizes[level])
        last = np.minimum(first + rows.BRANCHES, starts[level]) - 1
        children[:, starts[level] : starts[level + 1]] = first, last
    return {
        "boxes": np.zeros((rows.BOX_ROWS, starts[-1]), np.float32),
        "box_children": children,
        "level_starts": starts[None],
    }
