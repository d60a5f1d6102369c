"""What stitches between vertices imply for the borders that they join."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.curves import distances_along, length_of
from clothsim.geometry.topology import Indices, components, facing_corners
from clothsim.geometry.winding import panels_to_turn

Points = NDArray[np.floating]

_STRAIGHT = 0.9  # the least chord of a gap, over its length
_MOST_GATHER = 3.0  # the length of a gap, over that of the edge across from it
_CORNER = 0.7  # the cosine of the turn from which a border has a corner


class Gap(NamedTuple):
    """Vertices of a seam's finer side that lie between two stitches."""

    vertices: list[int]
    shares: list[float]  # of the way from the first stitch to the second
    beside: tuple[int, int]  # the stitched vertices of the same side
    across: tuple[int, int]  # those of the other side, which one edge joins


class Borders:
    """The stretches of border from one stitch to the next, and which face each other."""

    def __init__(self, positions: Points, triangles: Indices, stitches: Indices) -> None:
        self._positions, self._triangles = positions.astype(np.float64), triangles
        faces, tips = np.nonzero(facing_corners(triangles) < 0)
        starts, ends = (triangles[faces, (tips + turn) % 3].tolist() for turn in (1, 2))
        self._next = dict(zip(starts, ends, strict=True))
        self._previous = dict(zip(ends, starts, strict=True))
        self._groups = groups = components(len(positions), stitches)
        sewn = set(stitches.ravel().tolist())
        spans = defaultdict(list)
        unvisited = dict(self._next)
        for start in sorted(sewn & unvisited.keys()):
            span = [start, unvisited.pop(start)]
            while span[-1] not in sewn and span[-1] in unvisited:
                span.append(unvisited.pop(span[-1]))
            spans[frozenset(groups[[start, span[-1]]].tolist())].append(span)
        self._facing = [pair for ends, pair in spans.items() if len(ends) == len(pair) == 2]

    def turned_faces(self) -> NDArray[np.bool_]:
        """(faces,): those to turn over for sewn panels to agree. All stay if they do already."""
        firsts = np.array([[span[0] for span in pair] for pair in self._facing], int).reshape(-1, 2)
        # Panels agree where their borders run along a seam in opposite directions.
        votes = np.where(self._groups[firsts[:, 0]] == self._groups[firsts[:, 1]], -1.0, 1.0)
        if (votes > 0).all():
            return np.zeros(len(self._triangles), bool)
        links = np.vstack([self._triangles[:, :2], self._triangles[:, 1:]])
        pieces = components(len(self._positions), links)
        names, panels = np.unique(pieces[self._triangles[:, 0]], return_inverse=True)
        joined = names.searchsorted(pieces[firsts])
        triangles = self._triangles.astype(np.int64)
        return panels_to_turn(self._positions, triangles, panels, joined, votes)[panels]

    def gaps(self) -> list[Gap]:
        found = []
        for pair in self._facing:
            edge, span = sorted(pair, key=len)
            if len(edge) == 2 < len(span) and self._is_seam(edge, span):
                start, end = edge if self._groups[edge[0]] == self._groups[span[0]] else edge[::-1]
                shares = self._shares(span)[1:-1].tolist()
                found.append(Gap(span[1:-1], shares, (span[0], span[-1]), (start, end)))
        return found

    def stitches_along(self, vertices: int) -> Indices:
        """(stitches, 2) for the stretches of this many vertices: to the nearest across the seam."""
        pairs = [np.empty((0, 2), np.int32)]
        for pair in self._facing:
            short, long = sorted(pair, key=len)
            if len(short) == vertices:
                short = short if self._groups[short[0]] == self._groups[long[0]] else short[::-1]
                nearest = np.abs(self._shares(short)[:, None] - self._shares(long)).argmin(axis=1)
                pairs.append(np.column_stack([short, np.take(long, nearest)])[1:-1])
        return np.concatenate(pairs, dtype=np.int32)

    def _shares(self, span: list[int]) -> Points:
        distances = distances_along(self._positions[span])
        return distances / max(distances[-1], 1e-30)

    def _is_seam(self, edge: list[int], span: list[int]) -> bool:
        """As against an opening, such as a coarse cuff or neck, which must stay open."""
        length = length_of(self._positions[span])
        if not _STRAIGHT * length <= self._distance(span[0], span[-1]):
            return False
        around = [self._previous.get(edge[0], edge[0]), *edge, self._next.get(edge[1], edge[1])]
        steps = np.diff(self._positions[around], axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-30)
        goes_on = (steps[::2] @ steps[1]).max() > _CORNER
        return bool(goes_on and length <= _MOST_GATHER * self._distance(*edge))

    def _distance(self, one: int, other: int) -> float:
        return float(np.linalg.norm(self._positions[one] - self._positions[other]))
