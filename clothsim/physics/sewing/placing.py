"""What the panels' starting places say of how they are to go round a body."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, facing_corners
from clothsim.geometry.vectors import sums_by, unit
from clothsim.model.assembly import Assembly
from clothsim.model.cuts import faces_at
from clothsim.physics.tables.stability import Floats

_STEEP = 0.4  # the sine of the angle to a panel, from which a thread leaves its plane
_PARALLEL = 0.9  # a cosine
_WRAPPING_SHARE = 0.2  # of a seam's stitches; in a flared skirt only those near the waist do
_FLAT_SHARE = 0.4  # likewise; its ends and its curves do not
_UPRIGHT = 0.85  # a cosine


class Routes(NamedTuple):
    """Of stitches that wrap."""

    ways: Floats  # (stitches, 3): that in which their borders face
    along: Floats  # (stitches, 3): that in which their seams run
    is_inseam: NDArray[np.bool_]  # (stitches,): whether it is upright, and faces the middle


class Placing:
    """The edges of the cloth that end at a stitch, when its vertices are at `positions`."""

    def __init__(self, assembly: Assembly, positions: NDArray[np.floating]) -> None:
        self.positions = positions.astype(np.float64)
        links = np.vstack([assembly.triangles[:, :2], assembly.triangles[:, 1:]])
        self.panels = np.unique(components(len(positions), links), return_inverse=True)[1]
        """(vertices,)"""
        is_sewn = np.bincount(assembly.seams.ravel(), minlength=len(self.positions)) > 0
        triangles = assembly.fronted(assembly.triangles)[faces_at(is_sewn, assembly.triangles)]
        faces, tips = np.nonzero(facing_corners(triangles) < 0)
        self._ends = triangles[faces[:, None], (tips[:, None] + np.arange(1, 3)) % 3]
        start, end = self.positions[self._ends.T]
        self._tangents = unit(end - start)
        self._normals = unit(np.cross(end - start, self.positions[triangles[faces, tips]] - start))
        self._outwards = np.cross(self._tangents, self._normals)
        self.facing = self._mean(self._outwards)
        """(vertices, 3): the way that the border faces, in its panel's plane."""

    def tube_stitches(self, stitches: Indices) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which stitches close panels into tubes: those that wrap, and those that lie flat.

        A side seam wraps: its panels face each other. A seam down the front lies flat and runs the
        same way. The rest, such as a waist or an armhole, join one tube to another.
        """
        threads = unit(np.diff(self.positions[stitches], axis=1))
        normals, outwards = self._mean(self._normals)[stitches], self.facing[stitches]
        alignment = np.vecdot(normals[:, 0], normals[:, 1])
        wraps = (np.abs(np.vecdot(threads, normals)) > _STEEP).all(axis=1)
        wraps &= np.vecdot(outwards[:, 0], outwards[:, 1]) > -0.5
        wraps &= alignment < _PARALLEL
        # Each stitch goes with its seam: the corner of an armhole would pass for part of a tube.
        seams = components(len(stitches), self.neighbours(stitches))
        wraps = np.bincount(seams, wraps - _WRAPPING_SHARE)[seams] > 0

        panels, tangents = self.panels, self._tangents * self._between(stitches[wraps])
        spreads = tangents[:, :, None] * tangents[:, None]
        sizes, axes = np.linalg.eigh(sums_by(panels[self._ends[:, 0]], spreads, panels.max() + 1))
        axes = (axes[..., -1] * (sizes[:, -1:] > 0))[panels[stitches]]
        runs_along = (np.abs(np.vecdot(outwards, axes)) < 0.5).all(axis=1)
        lie_flat = runs_along & (alignment >= _PARALLEL)
        return wraps, lie_flat & ~wraps & (np.bincount(seams, lie_flat - _FLAT_SHARE)[seams] > 0)

    def routes(self, wrapping: Indices) -> Routes:
        ends = self.positions[wrapping]
        ways = self._mean(self._outwards * self._between(wrapping))[wrapping].mean(axis=1)
        along = unit(np.cross(ways, ends[:, 1] - ends[:, 0]))
        sewn = self.positions[np.isin(self.panels, self.panels[wrapping])]
        offsets = ends.mean(axis=1) - sewn.sum(axis=0) / max(len(sewn), 1)
        faces_middle = np.vecdot(ways[:, ::2], offsets[:, ::2]) < 0
        return Routes(ways, along, faces_middle & (np.abs(along[:, 1]) > _UPRIGHT))

    def neighbours(self, stitches: Indices) -> NDArray[np.intp]:
        """(pairs, 2): stitches between the same two panels that an edge of the border joins."""
        following = np.arange(len(self.positions))
        following[self._ends[:, 0]] = self._ends[:, 1]
        across = self.panels[stitches[:, ::-1]] * len(following)
        keys, wanted = (across + stitches).ravel(), (across + following[stitches]).ravel()
        order = np.argsort(keys)
        found = order.take(keys[order].searchsorted(wanted), mode="clip")
        ends = np.flatnonzero(keys[found] == wanted)
        return np.column_stack([ends // 2, found[ends] // 2])

    def _between(self, stitches: Indices) -> NDArray[np.bool_]:
        """(edges, 1): whether both ends are among them."""
        return np.asarray(np.isin(self._ends, stitches).all(axis=1, keepdims=True))

    def _mean(self, of_edges: Floats) -> Floats:
        return unit(sums_by(self._ends.ravel(), of_edges.repeat(2, axis=0), len(self.positions)))
