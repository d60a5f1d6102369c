"""The regions into which crossings divide the cloth, and which of them lie on the wrong side.

This is global intersection analysis (Baraff, Witkin and Kass 2003; Wicke, Lanker and Gross 2006).
"""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, edge_keys
from clothsim.geometry.vectors import sums_by
from clothsim.physics.tables.stability import Floats


def divide(
    edges: Indices, crossed: Indices, areas: Floats, pinned: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
    """For each node: its region, that region's depth, and its area, m².

    `edges` (edges, 2) join the cloth, and `crossed` are those of them that pass through something.
    Pinned regions have depth 0, and so has the largest of a cloth without pins. Each contour that
    must be stepped over to get from there adds 1.
    """
    is_cut = np.isin(edge_keys(*edges.T), edge_keys(*crossed.T))
    regions = components(len(areas), edges[~is_cut])
    borders = regions[edges[is_cut]]
    sizes = sums_by(regions, areas, len(areas))
    cloths = components(len(areas), borders)
    is_root = np.bincount(regions, pinned, len(areas)) > 0
    ranked = np.lexsort((-sizes, ~is_root, cloths))
    is_root[ranked[np.unique(cloths[ranked], return_index=True)[1]]] = True

    depths = np.where(is_root, 0, len(areas))
    inner, outer = np.vstack([borders, borders[:, ::-1]]).T
    while (further := depths[outer] + 1 < depths[inner]).any():
        np.minimum.at(depths, inner[further], depths[outer[further]] + 1)
    return regions, depths[regions], sizes[regions]


def grown(marks: NDArray[np.int32], edges: Indices, allowed: NDArray[np.bool_], rings: int) -> None:
    """Spread each node's bits along the edges to the `allowed` nodes, in place."""
    source, target = np.vstack([edges, edges[:, ::-1]]).T
    source, target = source[allowed[target]], target[allowed[target]]
    for _ in range(rings):
        np.bitwise_or.at(marks, target, marks[source])
