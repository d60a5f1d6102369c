"""What the panels' starting places say of how they are to go round a body."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, facing_corners
from clothsim.geometry.vectors import sums_by, unit
from clothsim.model.assembly import Assembly
from clothsim.model.cuts import faces_at
from clothsim.physics.tables.stability import Floats

_STEEP = 0.4  # the sine of the angle to a panel, from which a thread leaves its plane
_PARALLEL = 0.9  # a cosine


class Placing:
    """The edges of the cloth that end at a stitch."""

    def __init__(self, assembly: Assembly) -> None:
        self._positions, self._triangles = assembly.positions.astype(np.float64), assembly.triangles
        is_sewn = np.bincount(assembly.seams.ravel(), minlength=len(self._positions)) > 0
        triangles = assembly.fronted(assembly.triangles)[faces_at(is_sewn, assembly.triangles)]
        faces, tips = np.nonzero(facing_corners(triangles) < 0)
        self._ends = triangles[faces[:, None], (tips[:, None] + np.arange(1, 3)) % 3]
        start, end = self._positions[self._ends.T]
        self._tangents = unit(end - start)
        self._normals = unit(np.cross(end - start, self._positions[triangles[faces, tips]] - start))
        self._outwards = np.cross(self._tangents, self._normals)

    def tube_stitches(self, stitches: Indices) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which stitches close panels into tubes: those that wrap, and those that lie flat.

        A side seam wraps: its panels face each other. A seam down the front lies flat and runs the
        same way. The rest, such as a waist or an armhole, join one tube to another.
        """
        threads = unit(np.diff(self._positions[stitches], axis=1))
        normals, outwards = (self._mean(each)[stitches] for each in (self._normals, self._outwards))
        alignment = np.vecdot(normals[:, 0], normals[:, 1])
        wraps = (np.abs(np.vecdot(threads, normals)) > _STEEP).all(axis=1)
        wraps &= np.vecdot(outwards[:, 0], outwards[:, 1]) > -0.5
        wraps &= alignment < _PARALLEL

        links = np.vstack([self._triangles[:, :2], self._triangles[:, 1:]])
        panels = np.unique(components(len(self._positions), links), return_inverse=True)[1]
        tangents = self._tangents * self._between(stitches[wraps])
        spreads = tangents[:, :, None] * tangents[:, None]
        sizes, axes = np.linalg.eigh(sums_by(panels[self._ends[:, 0]], spreads, panels.max() + 1))
        axes = (axes[..., -1] * (sizes[:, -1:] > 0))[panels[stitches]]
        runs_along = (np.abs(np.vecdot(outwards, axes)) < 0.5).all(axis=1)
        return wraps, runs_along & (alignment >= _PARALLEL)

    def outwards(self, stitches: Indices) -> Floats:
        """(vertices, 3): the way that the border faces, in its panel's plane, at these stitches."""
        return self._mean(self._outwards * self._between(stitches))

    def _between(self, stitches: Indices) -> NDArray[np.bool_]:
        """(edges, 1): whether both ends are among them."""
        return np.asarray(np.isin(self._ends, stitches).all(axis=1, keepdims=True))

    def _mean(self, of_edges: Floats) -> Floats:
        return unit(sums_by(self._ends.ravel(), of_edges.repeat(2, axis=0), len(self._positions)))
