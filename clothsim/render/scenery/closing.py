"""Draws a seam that has closed as one surface: with no crack, and with normals that agree."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.seams import Borders
from clothsim.geometry.topology import components
from clothsim.render.scenery.parts import Scenery

Singles = NDArray[np.float32]

TWINS = 4  # as many as a shader reads at once
_CRACK = 0.25  # of a typical edge: how far a vertex is moved at most, to close a seam


class Closing:
    """Each of `vertices` belongs at a blend of its twins: its stitch, or the edge across a gap."""

    def __init__(self, scenery: Scenery) -> None:
        positions, seams = scenery.positions, scenery.seams
        sewn = np.unique(seams)
        groups = components(len(positions), seams)[sewn]
        sewn, groups = sewn[np.argsort(groups, kind="stable")], np.sort(groups)
        firsts, ranks = groups.searchsorted(groups)[:, None], np.arange(TWINS)
        is_twin = firsts + ranks < groups.searchsorted(groups, "right")[:, None]
        twins = [np.where(is_twin, sewn[np.where(is_twin, firsts + ranks, 0)], -1)]
        weights, vertices = [is_twin / is_twin.sum(axis=1, keepdims=True)], sewn.tolist()
        for gap in Borders(positions, scenery.triangles, seams).gaps():
            vertices += gap.vertices
            # Its own faces count twice, against those of two vertices on the other side.
            twins.append(np.array([(*gap.across, vertex, vertex) for vertex in gap.vertices]))
            weights.append(np.array([(1 - share, share, 0, 0) for share in gap.shares]))
        self.vertices = np.array(vertices)
        self._stitched = len(sewn)
        self._twins = np.vstack(twins).astype(np.int32)
        self._weights = np.vstack(weights).astype(np.float32)[..., None]
        beside = scenery.triangles[np.isin(scenery.triangles, sewn).any(axis=1)]
        edges = np.linalg.norm(positions[beside[:, 0]] - positions[beside[:, 1]], axis=1)
        self._crack = _CRACK * np.median(edges) if len(edges) else 0.0

    def closed(self, positions: Singles) -> tuple[Singles, NDArray[np.int32]]:
        """The positions to draw, and (`vertices`, TWINS) those to share normals with, or -1."""
        positions, twins = positions.copy(), self._twins.copy()
        for part in (slice(self._stitched), slice(self._stitched, None)):
            vertices = self.vertices[part]
            with np.errstate(all="ignore"):  # A cloth that is not finite draws nothing.
                places = (positions[twins[part].clip(0)] * self._weights[part]).sum(axis=1)
                is_closed = np.linalg.norm(places - positions[vertices], axis=1) < self._crack
            positions[vertices[is_closed]] = places[is_closed]
            twins[part][~is_closed] = -1
        return positions, twins
