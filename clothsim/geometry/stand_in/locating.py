"""The nearest point of a surface, found by walking on it, so as not to jump to another layer."""

import numpy as np

from clothsim.geometry.vectors import TINY, Floats, Integers, dot, gradients

_BATCH = 2**13  # points, whose arrays stay in the cache


class Locator:
    def __init__(self, points: Floats, triangles: Integers) -> None:
        self.points, self.triangles = points, triangles
        self._corners = points[triangles]
        self._gradients = gradients(self._corners)
        self._fans = np.argsort(triangles.ravel(), kind="stable") // 3
        self._sizes = np.bincount(triangles.ravel(), minlength=len(points))
        self._starts = np.cumsum(self._sizes) - self._sizes

    def face_at(self, vertices: Integers) -> Integers:
        """One face of each vertex."""
        return self._fans.take(self._starts[vertices])

    def face_near(self, targets: Floats) -> Integers:
        """A face at the vertex that is nearest to each target, on whichever layer."""
        from scipy.spatial import KDTree

        used = np.flatnonzero(self._sizes)
        return self.face_at(used[KDTree(self.points[used]).query(targets)[1]])

    def place(self, faces: Integers, weights: Floats) -> Floats:
        """(points, 3) from their faces and their (points, 3) barycentric weights."""
        return dot(self._corners[faces].swapaxes(1, 2), weights[:, None])

    def locate(self, targets: Floats, starts: Integers) -> tuple[Integers, Floats]:
        """Walk from the faces `starts` while that gets nearer. Returns faces and weights."""
        faces, weights = starts.copy(), np.empty_like(targets)
        for first in range(0, len(targets), _BATCH):
            walking = np.arange(first, min(first + _BATCH, len(targets)))
            weights[walking], gaps = self._nearest(targets[walking], faces[walking])
            while len(walking):
                hubs = self.triangles[faces[walking], weights[walking].argmax(axis=1)]
                sizes = self._sizes[hubs]
                offsets, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(hubs)), sizes)
                tried = self._fans[(self._starts[hubs] - offsets)[owners] + np.arange(len(owners))]
                found, squares = self._nearest(targets[walking[owners]], tried)
                least = np.minimum.reduceat(squares, offsets)
                winners = np.flatnonzero(squares == least[owners])
                better = least < gaps
                best = winners[np.searchsorted(winners, offsets)][better]
                walking, gaps = walking[better], least[better]
                faces[walking], weights[walking] = tried[best], found[best]
        return faces, weights

    def _nearest(self, targets: Floats, faces: Integers) -> tuple[Floats, Floats]:
        """The weights of each face's point that is nearest its target, and the squared distance."""
        spokes = targets[:, None] - self._corners[faces]
        weights = dot(self._gradients[faces], spokes[:, [1, 2, 0]])
        outside = np.flatnonzero((weights.min(axis=1) < 0) | (weights.max(axis=1) <= 0))
        arms = spokes[outside]
        edges = arms - arms[:, [1, 2, 0]]
        along = (dot(arms, edges) / (dot(edges, edges) + TINY)).clip(0, 1)
        misses = arms - along[..., None] * edges
        edge = dot(misses, misses).argmin(axis=1)
        share = along[np.arange(len(edge)), edge]
        weights[outside] = 0
        weights[outside, edge], weights[outside, (edge + 1) % 3] = 1 - share, share
        miss = dot(spokes.swapaxes(1, 2), weights[:, None])
        return weights, dot(miss, miss)
