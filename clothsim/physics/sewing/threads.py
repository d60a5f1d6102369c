"""Stitches as groups of vertices, and the way round a body by which their threads are led."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components
from clothsim.geometry.vectors import sums_by, unit
from clothsim.physics.sewing.placing import Routes
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays
from clothsim.physics.tables.stability import Floats

SEWING_SPEED = 0.4  # m/s at which the farthest member closes in
_SLOWEST = 0.4  # of that, for the narrowest seams
_PATIENCE = 1.5  # times as long as the widest seam needs in a straight line
_SPARE_SECONDS = 0.15
_URGENCY = 40.0  # 1/s: the speed that a member gains for each metre by which it is late
_LAST_HOLD = 0.002  # of a thread's strength. A seam that was let go at once would snap back
_LEAST_JOIN = 0.06  # m that tubes are taken to have to go, since they spread as they close
_CREEP = 0.03  # m/s at least, in a join
_THREAD_STRAIN = 4.0  # an open stitch pulls as hard as its share of the fabric stretched by this
_LAST_STRAIN = 30.0  # and by this once it has had its turn, when only a tight corner is left
_AJAR = 1.5e-4  # m from its centre; a stitch can crush a fold of cloth to three times this
_LEAD = 3.0  # a thread's outward pull over the body's resistance, at first; it fades with the gap


class Threads:
    """The `stitches` that hold, of which the `fresh` are yet to close.

    `is_join` if an earlier round moves them first, so that `positions` are only a rough guide.
    """

    def __init__(
        self, positions: Floats, stitches: Indices, fresh: Indices, *, is_join: bool = False
    ) -> None:
        self._is_join = is_join
        sewn, ends = np.unique(stitches, return_inverse=True)
        labels = np.unique(components(len(sewn), ends.reshape(-1, 2)), return_inverse=True)[1]
        order = np.argsort(labels, kind="stable")
        self._members, self._labels = sewn[order], labels[order]
        self._counts = np.bincount(labels)
        self.group_count = len(self._counts)

        # (members,), m: how far each has to go, if it is as heavy as its partner
        reach = np.zeros(len(positions))
        lengths = np.linalg.norm(np.diff(positions[fresh], axis=1), axis=2)
        if (lengths > _AJAR).any():  # A garment that starts sewn need not wait for it.
            np.maximum.at(reach, fresh, lengths / 2)
        widths = np.zeros(self.group_count)
        np.maximum.at(widths, self._labels, reach[self._members])
        self._reach = widths[self._labels]
        widest = float(widths.max(initial=_LEAST_JOIN * is_join))
        self.closing_seconds = _PATIENCE * widest / SEWING_SPEED
        self.seconds = self.closing_seconds + _SPARE_SECONDS * (widest > 0)
        self._speeds = SEWING_SPEED * np.maximum(self._reach / (widest + 1e-30), _SLOWEST)

        self._leads = self._holds = np.zeros((len(sewn), 3))

    def lead(self, positions: Floats, wrapping: Indices, routes: Routes) -> None:
        """Take the threads of some stitches round the body, the way that their borders face."""
        groups = np.zeros(len(positions), int)
        groups[self._members] = self._labels
        groups, threads = groups[wrapping[:, 0]], np.diff(positions[wrapping], axis=1)[:, 0]
        # A group has one way. Where seams meet, it is that of its longest thread.
        order = np.lexsort((-np.linalg.norm(threads, axis=1), groups))
        chosen = order[np.unique(groups[order], return_index=True)[1]]
        # Thighs often touch, so an inseam is led down to where they part.
        is_inseam = routes.is_inseam[:, None]
        ways = np.where(is_inseam, unit(routes.ways - (0, 2, 0)), routes.ways)
        leads, holds = np.zeros((2, self.group_count, 3))
        leads[groups[chosen]] = _LEAD * ways[chosen]
        holds[groups[chosen]] = (routes.along * ~is_inseam)[chosen]
        self._leads = leads[self._labels] * (self._reach / (self._reach**2 + 1e-6))[:, None]
        self._holds = holds[self._labels]

    @property
    def is_led(self) -> bool:
        return bool(self._leads.any())

    def still_open(self, positions: NDArray[np.floating]) -> NDArray[np.bool_]:
        """(vertices,): the members of the groups that have not closed."""
        points = positions[self._members].astype(np.float64)
        centres = sums_by(self._labels, points, self.group_count) / self._counts[:, None]
        is_far = np.linalg.norm(points - centres[self._labels], axis=1) > _AJAR
        is_open = np.zeros(len(positions), bool)
        is_open[self._members] = np.isin(self._labels, self._labels[is_far])
        return is_open

    def scratch_tables(self) -> Arrays:
        """With room for any of these stitches, however they fall into groups."""
        heights = {"seam_groups": 2, "seam_members": 1, "seam_values": layout.SEAM_ROWS}
        return {name: np.zeros((rows, len(self._members))) for name, rows in heights.items()}

    def tables(self, mobility: Floats, stiffnesses: Floats, elapsed: float | None) -> Arrays:
        """For the time, s, since they began to pull; None once they have had their turn.

        Each vertex has its `mobility`, 1/kg, and the force, N, that doubles its cloth's length.
        """
        mobility = mobility[self._members].astype(np.float64)
        weights = 1 / np.maximum(mobility, 1e-12)
        values = np.zeros((layout.SEAM_ROWS, len(weights)))
        values[layout.SEAM_SHARE] = weights / np.bincount(self._labels, weights)[self._labels]
        strains = np.full(len(weights), _LAST_STRAIN)
        values[layout.SEAM_SPEED], values[layout.SEAM_URGENCY] = SEWING_SPEED, _URGENCY
        if elapsed is not None:
            left, is_fresh = max(1 - elapsed / (self.closing_seconds + 1e-9), 0), self._reach > 0
            strains[is_fresh] = _THREAD_STRAIN
            if self._is_join:
                # Whatever its width, each gap shrinks by a smoothstep, whose rate of decay this is.
                rate = 6 * (1 - left) / (left * (3 - 2 * left) * self.closing_seconds + 1e-9)
                values[layout.SEAM_SPEED, is_fresh] = _CREEP
                values[layout.SEAM_URGENCY, is_fresh] = min(rate, _URGENCY)
            else:
                values[layout.SEAM_SPEED] = self._speeds
                values[layout.SEAM_DUE] = 2 * left * self._reach
            values[layout.SEAM_LEAD :][:3] = self._leads.T
            spent = max(elapsed - self.closing_seconds, 0) / _SPARE_SECONDS
            values[layout.SEAM_HOLD :][:3] = self._holds.T * _LAST_HOLD**spent
        forces = strains * stiffnesses[self._members]
        values[layout.SEAM_STRENGTH] = np.where(mobility > 0, forces * mobility, 1e9)
        return {
            "seam_groups": np.array([np.cumsum(self._counts) - self._counts, self._counts]),
            "seam_members": self._members[None],
            "seam_values": values,
        }
