"""The inside of a mesh that may be open, flipped, or made of pieces that overlap.

It is where some piece's generalised winding number is far from zero (Jacobson, Kavan and
Sorkine-Hornung 2013). Distant triangles are summed in clusters, as dipoles (Barill et al. 2018).
"""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components

Floats = NDArray[np.float64]

_CLUSTER = 32  # triangles
_FAR = 2.0  # a cluster's radii, from which it counts as a dipole
_PAIRS_AT_ONCE = 2**18  # of a point and a cluster


class Interior:
    """`triangles` (faces, 3) should come in an order that keeps neighbours together."""

    def __init__(self, triangles: Indices) -> None:
        links = np.vstack([triangles[:, :2], triangles[:, 1:]])
        pieces = components(int(triangles.max()) + 1, links)[triangles[:, 0]]
        order = np.argsort(pieces, kind="stable")
        _, firsts, counts = np.unique(pieces[order], return_index=True, return_counts=True)
        # Each piece is filled up to whole clusters, with triangles of no area.
        sizes = -(-counts // _CLUSTER)
        self._starts = np.cumsum(sizes) - sizes
        clusters = np.repeat(
            triangles[order[firsts + counts - 1], 0], 3 * sizes * _CLUSTER
        ).reshape(-1, 3)
        shifts = np.repeat(self._starts * _CLUSTER - firsts, counts)
        clusters[np.arange(len(order)) + shifts] = triangles[order]
        self._clusters = clusters.reshape(-1, _CLUSTER, 3)

    def winding_numbers(self, positions: Floats, points: Floats) -> Floats:
        """(points,): near 1 inside and near 0 outside, with the vertices at `positions`."""
        corners = positions[self._clusters]  # (clusters, triangles, 3, 3)
        centres = corners.mean(axis=(1, 2))
        radii = np.linalg.norm(corners - centres[:, None, None], axis=3).max(axis=(1, 2))
        sides = corners[:, :, 1:] - corners[:, :, :1]
        areas = np.cross(sides[:, :, 0], sides[:, :, 1]).sum(axis=1) / 2
        numbers = []
        for some in np.array_split(points, len(points) * len(centres) // _PAIRS_AT_ONCE + 1):
            offsets = centres - some[:, None]
            distances = np.linalg.norm(offsets, axis=2) + 1e-30
            angles = np.einsum("pcx,cx->pc", offsets, areas) / distances**3
            point, cluster = np.nonzero(distances < _FAR * radii)
            near = _solid_angles(corners[cluster] - some[point, None, None])
            angles[point, cluster] = near.sum(axis=1)
            numbers.append(
                np.abs(np.add.reduceat(angles, self._starts, axis=1)).max(axis=1) / (4 * np.pi)
            )
        return np.concatenate(numbers, dtype=np.float64)


def _solid_angles(corners: Floats) -> Floats:
    """Of (..., 3, 3) triangles, seen from the origin (Van Oosterom and Strackee 1983)."""
    lengths = np.linalg.norm(corners, axis=-1)
    facing = np.einsum("...x,...x", np.roll(corners, 1, axis=-2), np.roll(corners, 2, axis=-2))
    volumes = np.einsum(
        "...x,...x", corners[..., 0, :], np.cross(corners[..., 1, :], corners[..., 2, :])
    )
    angles: Floats = 2 * np.arctan2(
        volumes, lengths.prod(axis=-1) + (facing * lengths).sum(axis=-1)
    )
    return angles
