"""Which edges give way: under scissors, and past a fabric's breaking strain.

An edge is named by the corner opposite it, `3 * face + k`. It is severed where the line between the
centres of its two triangles crosses the cut, so a cut right across a cloth always parts it.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices
from clothsim.model.assembly import Assembly
from clothsim.physics.state import Vectors
from clothsim.physics.tables.stability import Floats

_RUN = 3.2  # sides of a triangle that a tear runs each way in a frame
_WEAKENED = 0.7  # of the breaking strain: enough for a tear that is already running
_TIP_PREFERENCE = 1.5  # A tear goes on from its tip rather than starting anew beside it.
_MOST_TEARS = 4  # a frame
_MOST_TRIES = 12


def edges_under_stroke(
    positions: Vectors, triangles: Indices, facing: Indices, eye: Floats, stroke: Floats
) -> Indices:
    """The edges that lie, seen from `eye` (3,), under the line through `stroke` (points, 3)."""
    edges = np.flatnonzero(facing.ravel() > np.arange(facing.size))
    centres = positions[triangles].mean(axis=1, dtype=np.float64) - eye
    one, other = edges // 3, facing.ravel()[edges] // 3
    crossed = np.zeros(len(edges), bool)
    for start, end in itertools.pairwise(stroke - eye):
        normal = np.cross(start, end)
        heights = centres @ normal
        near = np.flatnonzero((heights[one] > 0) != (heights[other] > 0))
        first, second = one[near], other[near]
        share = heights[first] / (heights[first] - heights[second])
        points = centres[first] + share[:, None] * (centres[second] - centres[first])
        within = (points @ np.cross(normal, start) >= 0) & (points @ np.cross(end, normal) >= 0)
        crossed[near[within]] = True
    return _straightened(edges[crossed], facing)


def edges_overstrained(
    positions: Vectors, assembly: Assembly, facing: Indices, weave: Vectors, limits: Floats
) -> Indices:
    """The edges that tear now, across the direction of most stretch.

    `weave` (4, faces) is the rows SHAPE_WARP and SHAPE_WEFT; `limits` (faces,) is the strain at
    which each triangle breaks.
    """
    triangles = assembly.triangles
    origin, first, second = (positions.T.take(corner, axis=1) for corner in triangles.T)
    first, second = first - origin, second - origin
    warp, weft = first * weave[0] + second * weave[1], first * weave[2] + second * weave[3]
    along, across, skew = (warp * warp).sum(0), (weft * weft).sum(0), (warp * weft).sum(0)
    stretch = np.sqrt((along + across) / 2 + np.hypot((along - across) / 2, skew))
    loads = (stretch - 1) / limits
    failing = np.flatnonzero(loads > 1)
    if not len(failing):
        return np.empty(0, np.int32)

    turn = np.arctan2(2 * skew, along - across)[failing] / 2
    directions = (warp[:, failing] * np.cos(turn) + weft[:, failing] * np.sin(turn)).T
    centres = (origin + (first + second) / 3).T
    rest = assembly.positions
    edges = np.flatnonzero(facing.ravel() > np.arange(facing.size))
    edges = edges[np.maximum(loads[edges // 3], loads[facing.ravel()[edges] // 3]) > _WEAKENED]
    one, other = edges // 3, facing.ravel()[edges] // 3
    middles = (rest[triangles[one]].sum(axis=1) - rest[triangles.ravel()[edges]]) / 2
    cloths = assembly.vertex_cloth[triangles[one, 0]]

    seeds = triangles[failing].ravel()
    around = np.bincount(triangles.ravel(), loads.repeat(3)) / np.maximum(
        np.bincount(triangles.ravel()), 1
    )
    scores = loads[failing].repeat(3) + 0.1 * around[seeds]
    scores *= np.where(np.isin(seeds, _tips(assembly, facing)), _TIP_PREFERENCE, 1)
    torn: list[Indices] = []
    for _ in range(_MOST_TRIES):
        best = int(scores.argmax())
        if scores[best] == -np.inf or len(torn) == _MOST_TEARS:
            break
        seed, corners = seeds[best], rest[triangles[failing[best // 3]]]
        run = _RUN * np.linalg.norm(corners - corners[[1, 2, 0]], axis=1).mean()
        near = np.linalg.norm(middles - rest[seed], axis=1) < run
        near = np.flatnonzero(near & (cloths == assembly.vertex_cloth[seed]))
        sides = (centres[[one[near], other[near]]] - positions[seed]) @ directions[best // 3] > 0
        found = _straightened(edges[near[sides[0] != sides[1]]], facing)
        scores[best] = -np.inf
        if len(found):
            torn.append(found)
            # What is near will be relieved, so it must not tear as well.
            scores[np.linalg.norm(rest[seeds] - rest[seed], axis=1) < 3 * run] = -np.inf
    return np.concatenate([np.empty(0, np.int32), *torn])


def _tips(assembly: Assembly, facing: Indices) -> NDArray[np.int32]:
    """The vertices at which the two lips of a cut meet."""
    faces, corners = np.nonzero(facing < 0)
    start, end = (assembly.triangles[faces, (corners + turn) % 3] for turn in (1, 2))
    here, there = np.append(start, end), assembly.origins[np.append(end, start)]
    keys, counts = np.unique(here.astype(np.int64) << 32 | there, return_counts=True)
    return (keys[counts > 1] >> 32).astype(np.int32)


def _straightened(edges: NDArray[np.integer], facing: Indices) -> Indices:
    """Go along a triangle's third side instead of round the other two: no teeth, no crumbs."""
    across = facing.ravel()
    severed = {*edges.tolist(), *across[edges].tolist()}
    for face in sorted({edge // 3 for edge in severed}):
        sides = range(3 * face, 3 * face + 3)
        if sum(side in severed for side in sides) >= 2:
            for side in sides:
                if across[side] >= 0:
                    severed ^= {side, int(across[side])}
    return np.array(sorted(severed), np.int32)
