"""Seams as groups of vertices, and the weightless moment in which they close."""

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.scene import World
from clothsim.physics.stages import layout
from clothsim.physics.stages.seams import SEWING_SPEED
from clothsim.physics.tables.stability import Floats

_THREAD_STRAIN = 0.5  # a stitch pulls as hard as its share of the fabric stretched by this much
_CALMING_DRAG = 8.0  # 1/s while sewing, so that the panels do not overshoot
_SLOWEST = 0.25  # of SEWING_SPEED, for the narrowest seams
_PATIENCE = (
    2.0  # times as long as the widest seam needs in a straight line; a body may be in its way
)
_EASING_SECONDS = 0.25  # over which weight returns


class Sewing:
    def __init__(self, assembly: Assembly) -> None:
        from scipy.sparse import coo_array, csgraph  # Slow to import, and few scenes need it.

        sewn, ends = np.unique(assembly.seams, return_inverse=True)
        links = coo_array((np.ones(len(assembly.seams)), ends.reshape(-1, 2).T), (len(sewn),) * 2)
        labels = csgraph.connected_components(links, directed=False)[1]
        order = np.argsort(labels, kind="stable")
        self.members: NDArray[np.int32] = sewn[order]
        self._labels = labels[order]
        counts = np.bincount(labels)
        self.groups = np.array([np.cumsum(counts) - counts, counts], np.int32)
        points = assembly.positions[self.members]
        centres = np.add.reduceat(points, self.groups[0]) / counts[:, None]
        distances = np.linalg.norm(points - centres[self._labels], axis=1)
        self._distances = np.maximum.reduceat(distances, self.groups[0])[self._labels]
        self._seconds = _PATIENCE * float(distances.max()) / SEWING_SPEED

    def values(self, masses: Floats, stiffnesses: Floats, free: NDArray[np.bool_]) -> Floats:
        """`seam_values`. A vertex's stiffness is the force, N, that doubles its cloth's length."""
        table = np.zeros((layout.SEAM_ROWS, len(self.members)))
        weights = np.where(free, masses, 1e12)[self.members]
        table[layout.SEAM_SHARE] = weights / np.bincount(self._labels, weights)[self._labels]
        table[layout.SEAM_STRENGTH] = _THREAD_STRAIN * (stiffnesses / masses)[self.members]
        shares = self._distances / (self._distances.max() + 1e-30)
        table[layout.SEAM_SPEED] = SEWING_SPEED * np.maximum(shares, _SLOWEST)
        return table

    def progress(self, world: World, time: float) -> float:
        """The setting `SEWN`."""
        seconds = self._seconds if world.sewing_time is None else world.sewing_time
        easing = min(_EASING_SECONDS, seconds)
        return min(max((time - seconds) / easing, 0), 1) if easing else 1.0


def calmed(world: World, progress: float) -> World:
    """Without weight until the seams have closed, or a garment would fall past its body."""
    return world.model_copy(
        update={
            "gravity": tuple(progress * part for part in world.gravity),
            "wind": tuple(progress * part for part in world.wind),
            "drag": world.drag + (1 - progress) * _CALMING_DRAG,
        }
    )
