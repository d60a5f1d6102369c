"""Isotropic remeshing, after Botsch and Kobbelt 2004: split, collapse, flip and relax.

Each step changes many places at once, chosen so that they do not touch.
"""

import numpy as np

from clothsim.geometry.stand_in.edges import Edges, split
from clothsim.geometry.stand_in.locating import Locator
from clothsim.geometry.topology import edge_keys
from clothsim.geometry.vectors import (
    TINY,
    Floats,
    Integers,
    Mask,
    area_normals,
    dot,
    length,
    sums_by,
    unit,
)

_SHORT, _LONG = 0.75, 1.4  # spacings, between which an edge is left alone
_SLIVER = 0.4  # spacings: in the end such an edge goes even if a face turns over
_SQUASHED = 0.25  # of its area, the least that relaxing may leave of a face
_PASSES = 10
_MOST_ROUNDS = 60
_FEW = 0.01  # the share of the vertices for which another round of collapses is not worth it


class Remesher:
    """Evens out a mesh. The `fixed` vertices stay, and no others remain on its borders."""

    def __init__(self, points: Floats, triangles: Integers, fixed: Mask, spacing: float) -> None:
        self.points, self.triangles, self._fixed = points.copy(), triangles.copy(), fixed
        self.heirs: Integers = np.arange(len(points))
        """For each vertex that was given, the one that has taken its place."""
        self.surface = Locator(points, triangles)
        self.faces = self.surface.face_at(self.heirs)
        """For each vertex, the face of `surface` that it lies on."""
        self._spacing, self._round = spacing, 0
        for number in range(_PASSES):
            while number < _PASSES - 2 and self._split():
                pass
            for _ in range(_MOST_ROUNDS):
                if self._collapse(insist=number >= _PASSES // 2) <= _FEW * len(self.points):
                    break
                if self._round % 2:
                    self._flip()
            for _ in range(2):
                self._flip()
                self._flip()
                self._relax()

    def _split(self) -> int:
        edges = Edges(self.points, self.triangles)
        # Beside a long border, which stays whole, halving could go on for ever.
        longest = max(_LONG * self._spacing, 0.75 * edges.lengths[edges.is_border].max(initial=0))
        ends = edges.ends[(edges.lengths > longest) & ~edges.is_border]
        self.points, self.triangles = split(self.points, self.triangles, ends)
        self._fixed = np.append(self._fixed, np.zeros(len(ends), bool))
        self.faces = np.append(self.faces, self.faces[ends[:, 0]])
        return len(ends)

    def _collapse(self, insist: bool) -> int:
        """Merge vertices into neighbours that are too near. Returns how many went."""
        edges, count = Edges(self.points, self.triangles), len(self.points)
        goals, uses = self._propose(edges)
        goals = np.where(self._refused(edges, goals, uses, insist), np.arange(count), goals)
        kept = goals == np.arange(count)
        numbers = (np.cumsum(kept) - 1)[goals]
        self.triangles = _without_flat(numbers[self.triangles])
        self.points, self.faces = self.points[kept], self.faces[kept]
        self._fixed, self.heirs = self._fixed[kept], numbers[self.heirs]
        return count - len(self.points)

    def _refused(self, edges: Edges, goals: Integers, uses: Integers, insist: bool) -> Mask:
        """(vertices,): those whose collapse would spoil the mesh's topology or its shape."""
        count, on_border = len(self.points), self._on_border(edges)
        leaving = goals != np.arange(count)
        faces, corners = np.nonzero(leaving[self.triangles])
        gone, after, before = (self.triangles[faces, (corners + turn) % 3] for turn in range(3))
        goal = goals[gone]

        # The link condition: the two may share no neighbour but those of their common faces.
        spokes = np.concatenate([edges.ends, edges.ends[:, ::-1]])
        hub, rim = spokes[leaving[spokes[:, 0]] & (goals[spokes[:, 0]] != spokes[:, 1])].T
        keys = edge_keys(goals[hub], rim)
        shared = edges.has(keys)
        refused: Mask = np.bincount(hub[shared], minlength=count) != uses
        _, same, copies = np.unique(keys, return_inverse=True, return_counts=True)
        refused[hub[~shared & (copies[same] > 1)]] = True
        # Nor may a neighbour be left between two faces that lie back to back.
        spare = np.bincount(edges.ends.ravel(), minlength=count) - 3 + on_border
        refused[hub[shared & (np.bincount(rim[shared], minlength=count) > spare)[rim]]] = True

        old = area_normals(self.points[self.triangles[faces]])
        new = area_normals(self.points[np.column_stack([goal, after, before])])
        turns = dot(unit(new), unit(sums_by(gone, old, count)[gone])) < 0.2
        is_urgent = on_border | (length(self.points - self.points[goals]) < _SLIVER * self._spacing)
        is_long = length(self.points[goals[hub]] - self.points[rim]) > _LONG * self._spacing
        refused[hub[is_long & ~shared & ~is_urgent[hub]]] = True
        turns &= (after != goal) & (before != goal)
        refused[gone[turns & ~(insist & is_urgent[gone])]] = True

        # Nor may any vertex lose its last face.
        lasting = _without_flat(np.where(refused, np.arange(count), goals)[self.triangles])
        is_bare = (np.bincount(lasting.ravel(), minlength=count) == 0) & (~leaving | refused)
        refused[gone[is_bare[after] | is_bare[before]]] = True
        return refused

    def _propose(self, edges: Edges) -> tuple[Integers, Integers]:
        """For each vertex, the one to merge into, and the faces on that edge. Most name themselves.

        No two that would go are neighbours. Chance varies the choice, so that one which is refused
        does not stand in the way for ever.
        """
        count, on_border = len(self.points), self._on_border(edges)
        wanted = np.flatnonzero(edges.is_border | (edges.lengths < _SHORT * self._spacing))
        edge = np.tile(wanted, 2)
        source, goal = np.concatenate([edges.ends[wanted], edges.ends[wanted, ::-1]]).T
        may_go = ~self._fixed[source] & (on_border[source] == edges.is_border[edge])
        edge, source, goal = edge[may_go], source[may_go], goal[may_go]
        costs = edges.lengths[edge] * (1 + self._chances(len(edge)))
        ranks = np.full(count, np.inf)
        np.minimum.at(ranks, source, costs)
        cheapest = np.flatnonzero(costs == ranks[source])
        best = cheapest[np.unique(source[cheapest], return_index=True)[1]]
        best = best[_independent(ranks, edges.ends)[source[best]]]
        goals, uses = np.arange(count), np.zeros(count, int)
        goals[source[best]], uses[source[best]] = goal[best], edges.uses[edge[best]]
        return goals, uses

    def _flip(self) -> None:
        """Turn the edges whose opposite angles add up to over 180°, as Delaunay would."""
        edges, corners = Edges(self.points, self.triangles), self.triangles.ravel()
        one, other = edges.sides[~edges.is_border].T
        sides = np.column_stack([one, one, one, other])
        quads = corners[sides - sides % 3 + (sides + np.array([0, 1, 2, 2])) % 3]
        start, end, left, right = self.points[quads.T]
        excess = -sum(dot(unit(start - apex), unit(end - apex)) for apex in (left, right))
        wanted = np.flatnonzero((excess > 1e-6) & (corners[other] == quads[:, 1]))
        quads, faces = quads[wanted], np.column_stack([one, other])[wanted] // 3
        halves = quads[:, [0, 3, 2]], quads[:, [1, 2, 3]]
        normals = [unit(area_normals(self.points[half])) for half in halves]
        old = [unit(area_normals(self.points[self.triangles[face]])) for face in faces.T]
        keys = edge_keys(quads[:, 2], quads[:, 3])
        is_sound = dot(*normals) >= np.minimum(dot(*old), 0.5)
        is_sound &= ~edges.has(keys) & (quads[:, 2] != quads[:, 3])
        order = np.flatnonzero(is_sound)
        order = order[np.argsort(-np.asarray(excess)[wanted[order]], kind="stable")]
        first = np.full(len(self.triangles), len(order))
        np.minimum.at(first, faces[order].ravel(), np.repeat(np.arange(len(order)), 2))
        chosen = order[(first[faces[order]] == np.arange(len(order))[:, None]).all(axis=1)]
        chosen = chosen[np.unique(keys[chosen], return_index=True)[1]]
        for face, half in zip(faces[chosen].T, halves, strict=True):
            self.triangles[face] = half[chosen]

    def _relax(self) -> None:
        """Slide each free vertex along the surface to the centre of the faces around it."""
        count, owners = len(self.points), self.triangles.ravel()
        corners = self.points[self.triangles]
        normals = np.repeat(area_normals(corners), 3, axis=0)
        areas = length(normals)
        centres = np.repeat((corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3, 3, axis=0)
        totals = np.bincount(owners, areas, count)[:, None] + TINY
        steps = sums_by(owners, (centres - self.points[owners]) * areas[:, None], count) / totals
        upright = unit(sums_by(owners, normals, count))
        steps -= upright * dot(steps, upright)[:, None]
        free = ~self._fixed & ~self._on_border(Edges(self.points, self.triangles))
        faces, weights = self.surface.locate((self.points + steps)[free], self.faces[free])
        points, homes = self.points.copy(), self.faces.copy()
        points[free], homes[free] = self.surface.place(faces, weights), faces
        # Where the surface ends or narrows, the walk may stop on top of another vertex.
        is_squashed = length(area_normals(points[self.triangles])) < _SQUASHED * areas[::3]
        free[self.triangles[is_squashed]] = False
        self.points[free], self.faces[free] = points[free], homes[free]

    def _on_border(self, edges: Edges) -> Mask:
        return np.bincount(edges.ends[edges.is_border].ravel(), minlength=len(self.points)) > 0

    def _chances(self, count: int) -> Floats:
        """Numbers from 0 to 1 that differ with each call, and are the same in every run."""
        self._round += 1
        bits = np.arange(count, dtype=np.uint64) + np.uint64(self._round << 32)
        for _ in range(2):
            bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        return (bits >> np.uint64(11)) / 2.0**53


def _without_flat(triangles: Integers) -> Integers:
    return np.compress((triangles != triangles[:, [1, 2, 0]]).all(axis=1), triangles, axis=0)


def _independent(ranks: Floats, ends: Integers) -> Mask:
    """Vertices of finite rank, the lowest first, of which no two share an edge (Luby 1986)."""
    chosen, is_open = np.zeros(len(ranks), bool), np.isfinite(ranks)
    for _ in range(3):
        ends = ends[is_open[ends[:, 0]] & is_open[ends[:, 1]]]
        wins = is_open.copy()
        wins[np.where(ranks[ends[:, 0]] <= ranks[ends[:, 1]], ends[:, 1], ends[:, 0])] = False
        chosen |= wins
        is_open &= ~wins
        is_open[ends[wins[ends[:, 0]] | wins[ends[:, 1]]]] = False
    return chosen
