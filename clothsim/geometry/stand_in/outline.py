"""The vertices that a stand-in keeps: corners, and even steps along borders and seams."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from clothsim.geometry.stand_in.edges import Edges, split
from clothsim.geometry.topology import components, edge_keys
from clothsim.geometry.vectors import Floats, Integers, Mask, dot, length, unit

# In spacings.
_GRAIN = 0.3  # the longest step between the places on a border that can be chosen
_CORNER_ROOM, _STITCH_ROOM = 0.3, 0.8  # around a kept vertex, within which no other is kept
_STRAIGHT = 0.85  # the cosine of the turn from which a border has a corner


def divide_borders(
    points: Floats, triangles: Integers, seams: Integers, spacing: float
) -> tuple[Floats, Integers, Integers]:
    """The mesh with short border edges. Two that are sewn together are divided and sewn alike."""
    while True:
        edges = Edges(points, triangles)
        ends = edges.ends[edges.is_border]
        twins = _twins(ends, components(len(points), seams))
        is_long = np.isin(twins, twins[edges.lengths[edges.is_border] > _GRAIN * spacing])
        if not is_long.any():
            return points, triangles, seams
        _, first, same = np.unique(twins[is_long], return_index=True, return_inverse=True)
        stitches = len(points) + np.column_stack([first[same], np.arange(len(same))])
        seams = np.concatenate([seams, stitches[stitches[:, 0] != stitches[:, 1]]])
        points, triangles = split(points, triangles, ends[is_long])


def kept_vertices(points: Floats, triangles: Integers, seams: Integers, spacing: float) -> Mask:
    """(vertices,). With a stitched vertex go all those that it is stitched to."""
    edges, count = Edges(points, triangles), len(points)
    ends, groups = edges.ends[edges.is_border], components(count, seams)
    chains = list(border_chains(ends))
    keeper = _Keeper(points, groups, components(count, edges.ends), spacing)
    degrees = np.bincount(ends.ravel(), minlength=count)
    keeper.keep(np.flatnonzero((degrees != 0) & (degrees != 2)), 0)

    twins = _twins(ends, groups)
    sewn_edges = np.bincount(ends[np.bincount(twins)[twins] > 1].ravel(), minlength=count)
    sizes = np.bincount(groups)[groups]
    keeper.keep(np.flatnonzero((sizes > 2) & (sewn_edges > 0)), _CORNER_ROOM)  # Seams meet.
    for chain in chains:
        keeper.keep(_corners(points, chain, spacing), _CORNER_ROOM)
    # Where a seam ends, or turns back at the tip of a dart.
    keeper.keep(np.flatnonzero((sewn_edges > 0) & (sewn_edges != sizes)), _CORNER_ROOM)
    keeper.keep(np.flatnonzero((sizes > 1) & (sewn_edges == 0)), _STITCH_ROOM)

    for chain in chains:
        is_loop = chain[0] == chain[-1]
        if is_loop:
            chain = np.roll(chain[:-1], -keeper.kept[chain].argmax())
            chain = np.append(chain, chain[0])
        keeper.keep(chain[:1], 0)
        along, stops = _distances(points[chain]), np.flatnonzero(keeper.kept[chain])
        step = min(spacing, along[-1] / 3) if is_loop else spacing
        for start, end in pairwise(stops):
            if keeper.kept[chain[start + 1 : end]].any():  # Its other side has been divided.
                continue
            parts = max(int((along[end] - along[start]) / step + 0.6), 1)
            wanted = along[start] + (along[end] - along[start]) * np.arange(1, parts) / parts
            keeper.keep(chain[np.searchsorted((along[1:] + along[:-1]) / 2, wanted)], 0)
    return keeper.kept


def border_chains(ends: Integers) -> Iterator[Integers]:
    """The paths that (edges, 2) form from fork to fork. A loop ends with its first vertex."""
    onward = defaultdict[int, list[int]](list)
    for one, other in ends.tolist():
        onward[one].append(other)
        onward[other].append(one)
    forks = {vertex for vertex, others in onward.items() if len(others) != 2}
    for start in [*sorted(forks), *onward]:
        while onward[start]:
            chain = [start]
            while onward[here := chain[-1]] and (len(chain) == 1 or here not in forks):
                chain.append(onward[here].pop())
                onward[chain[-1]].remove(here)
            yield np.array(chain)


class _Keeper:
    """The vertices kept so far, in cells of one spacing so that crowding is quick to see."""

    def __init__(self, points: Floats, groups: Integers, pieces: Integers, spacing: float) -> None:
        self.kept = np.zeros(len(points), bool)
        self._points, self._groups, self._pieces = points / spacing, groups, pieces
        self._cells = defaultdict[tuple[int, ...], list[int]](list)
        self._members = defaultdict[int, list[int]](list)
        for vertex in np.flatnonzero(np.bincount(groups)[groups] > 1).tolist():
            self._members[groups[vertex]].append(vertex)

    def keep(self, vertices: Integers, room: float) -> None:
        """Keep each in turn, unless its piece of cloth has one within `room` spacings."""
        for vertex in vertices.tolist():
            if not self.kept[vertex] and not (room and self._is_crowded(vertex, room)):
                for member in self._members.get(self._groups[vertex], [vertex]):
                    self.kept[member] = True
                    self._cells[self._cell(member)].append(member)

    def _cell(self, vertex: int) -> tuple[int, ...]:
        return int(self._pieces[vertex]), *map(int, np.floor(self._points[vertex]))

    def _is_crowded(self, vertex: int, room: float) -> bool:
        piece, *place = self._cell(vertex)
        cells = product([piece], *(range(index - 1, index + 2) for index in place))
        near = [other for cell in cells for other in self._cells.get(cell, ())]
        return bool((length(self._points[near] - self._points[vertex]) < room).any())


def _twins(ends: Integers, groups: Integers) -> Integers:
    """(edges,): a number that is shared by the edges which the stitches lay on one another."""
    return np.unique(edge_keys(*groups[ends].T), return_inverse=True)[1]


def _distances(path: Floats) -> Floats:
    return np.append(0, np.cumsum(length(np.diff(path, axis=0))))


def _corners(points: Floats, chain: Integers, spacing: float) -> Integers:
    """Where it turns both at once and over half a spacing, as a jagged edge does not."""
    size, is_loop = len(chain) - 1, chain[0] == chain[-1]
    path = points[np.concatenate([chain[:-1], chain, chain[1:]]) if is_loop else chain]
    here, along = np.arange(size, 2 * size) if is_loop else np.arange(1, size), _distances(path)

    def straightness(before: Integers, after: Integers) -> Floats:
        start, end = path[before.clip(0)], path[after.clip(max=len(path) - 1)]
        return dot(unit(path[here] - start), unit(end - path[here]))

    before, after = (np.searchsorted(along, along[here] + way * spacing / 2) for way in (-1, 1))
    near, far = straightness(here - 1, here + 1), straightness(before - 1, after)
    order = np.argsort(far, kind="stable")
    return chain[here[order[np.maximum(near, far)[order] < _STRAIGHT]] % size]
