"""What a stand-in leaves out: buttons, patches, turned hems and small holes."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from clothsim.geometry.stand_in.edges import Edges
from clothsim.geometry.stand_in.locating import Locator
from clothsim.geometry.stand_in.outline import border_chains
from clothsim.geometry.topology import components
from clothsim.geometry.vectors import (
    Floats,
    Integers,
    Mask,
    area_normals,
    dot,
    length,
    sums_by,
    unit,
)

# In spacings.
_SMALLEST_AREA = 2.0
_PATCH_GAP = 0.5
_HEM_WIDTH = 1.5
_SMALLEST_HOLE = 2.0  # around it
_PATCH_SHARE = 0.25  # of the largest piece's area
_TURNED = -0.2  # the cosine between a hem's normal and the cloth's


def loose_faces(points: Floats, triangles: Integers, sewn: Mask, spacing: float) -> Mask:
    """(faces,): those of unsewn pieces that are tiny, or small and lie all along a larger one."""
    pieces, areas = _pieces(points, triangles)
    owners = pieces[triangles[:, 0]]
    is_loose = areas < _PATCH_SHARE * areas.max()
    is_loose[pieces[sewn]] = False
    if len(doubtful := np.flatnonzero((is_loose & (areas >= _SMALLEST_AREA * spacing**2))[pieces])):
        cloth, targets = Locator(points, triangles[~is_loose[owners]]), points[doubtful]
        gaps = length(cloth.place(*cloth.locate(targets, cloth.face_near(targets))) - targets)
        is_loose[pieces[doubtful[gaps > _PATCH_GAP * spacing]]] = False
    return np.asarray(is_loose[owners])


def hem_faces(points: Floats, triangles: Integers, sewn: Mask, spacing: float) -> Mask:
    """(faces,): those along an unsewn border that face away from the cloth further in."""
    edges, count = Edges(points, triangles), len(points)
    pairs, rim = edges.sides[~edges.is_border] // 3, edges.sides[edges.uses == 1, 0] // 3
    corners, is_hem = points[triangles], np.zeros(len(triangles), bool)
    centres = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
    steps = length(centres[pairs[:, 0]] - centres[pairs[:, 1]])
    graph = coo_array((steps, pairs.T), (len(triangles),) * 2).tocsr()
    depths = dijkstra(graph, False, rim, min_only=True, limit=_HEM_WIDTH * spacing)
    if not len(rim) or not len(inner := np.flatnonzero(np.isinf(depths))):
        return is_hem
    nearest = dijkstra(graph, False, inner, return_predecessors=True, min_only=True)[2]
    normals = area_normals(corners)
    smooth = unit(sums_by(triangles.ravel(), np.repeat(normals, 3, axis=0), count))
    reached = np.flatnonzero(nearest >= 0)
    is_hem[reached] = dot(unit(normals[reached]), smooth[triangles[nearest[reached], 0]]) < _TURNED
    is_sewn = sewn[triangles].any(axis=1)
    strips = components(len(triangles), pairs[is_hem[pairs].all(axis=1)])
    is_hem &= np.isin(strips, strips[rim]) & ~np.isin(strips, strips[is_sewn])
    # Whatever only a hem held on goes with it.
    rest = components(len(triangles), pairs[~is_hem[pairs].any(axis=1)])
    return np.asarray((nearest >= 0) & ~np.isin(rest, np.append(rest[inner], rest[is_sewn])))


def fill_holes(
    points: Floats, triangles: Integers, sewn: Mask, spacing: float
) -> tuple[Floats, Integers]:
    """Close each hole that only tiny edges could outline with a fan around a new vertex."""
    edges = Edges(points, triangles)
    sides = edges.sides[edges.uses == 1, 0]
    ends = np.column_stack([triangles.ravel()[sides], triangles[:, [1, 2, 0]].ravel()[sides]])
    forward, centres, fans = set(map(tuple, ends.tolist())), list[Floats](), []
    pieces, areas = _pieces(points, triangles)
    # The border of a tiny piece is as short as a hole's.
    for chain in border_chains(ends[areas[pieces[ends[:, 0]]] > _SMALLEST_AREA * spacing**2]):
        around = np.cumsum(length(np.diff(points[chain], axis=0)))[-1]
        if chain[0] == chain[-1] and around < _SMALLEST_HOLE * spacing and not sewn[chain].any():
            loop = chain[::-1] if (chain[0], chain[1]) in forward else chain
            hub = np.full(len(loop) - 1, len(points) + len(centres))
            fans.append(np.column_stack([loop[:-1], loop[1:], hub]))
            centres.append(np.cumsum(points[loop[1:]], axis=0)[-1] / len(hub))
    return np.vstack([points, *centres]), np.concatenate([triangles, *fans])


def _pieces(points: Floats, triangles: Integers) -> tuple[Integers, Floats]:
    """Each vertex's piece, which is named by its first vertex, and the area under each name."""
    pieces = components(len(points), triangles[:, [0, 1, 1, 2]].reshape(-1, 2))
    areas = length(area_normals(points[triangles]))
    return pieces, np.bincount(pieces[triangles[:, 0]], areas, len(points)).astype(float)
