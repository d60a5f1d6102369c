"""The edges of a mesh, and their division."""

import numpy as np

from clothsim.geometry.topology import edge_keys
from clothsim.geometry.vectors import Floats, Integers, Mask, length


class Edges:
    """Each edge once. Side `3 * face + k` runs from the face's corner k to the next."""

    def __init__(self, points: Floats, triangles: Integers) -> None:
        keys = edge_keys(triangles.ravel(), triangles[:, [1, 2, 0]].ravel())
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        self.keys = keys[order[firsts]]
        self.ends = np.column_stack([self.keys >> 32, self.keys & 0xFFFFFFFF])
        self.uses = np.diff(firsts, append=len(keys))
        self.sides = order[np.column_stack([firsts, firsts + self.uses - 1])]  # first and last
        self.lengths = length(points[self.ends[:, 0]] - points[self.ends[:, 1]])
        self.is_border = self.uses != 2  # A line where three sheets meet is kept like a border.

    def has(self, keys: Integers) -> Mask:
        return _find(self.keys, keys) >= 0


def split(points: Floats, triangles: Integers, ends: Integers) -> tuple[Floats, Integers]:
    """Halve the edges `ends`, (edges, 2) in the order of `Edges`. The midpoints come last."""
    keys, count, finished = edge_keys(*ends.T), len(points), []
    points = np.concatenate([points, (points[ends[:, 0]] + points[ends[:, 1]]) / 2])
    while len(triangles) and len(keys):
        halved = _find(keys, edge_keys(triangles, triangles[:, [1, 2, 0]]))
        is_whole = (halved < 0).all(axis=1)
        finished.append(triangles[is_whole])
        triangles, halved = triangles[~is_whole], halved[~is_whole]
        lengths = length(points[triangles] - points[triangles[:, [1, 2, 0]]])
        side, rows = np.where(halved < 0, -1, lengths).argmax(axis=1), np.arange(len(triangles))
        start, end, apex = (triangles[rows, (side + turn) % 3] for turn in range(3))
        middle = count + halved[rows, side]
        triangles = np.column_stack([start, middle, apex, middle, end, apex]).reshape(-1, 3)
    return points, np.concatenate([*finished, triangles])


def _find(known: Integers, keys: Integers) -> Integers:
    """Where each key is among the sorted `known`, or -1."""
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)
