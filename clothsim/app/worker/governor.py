"""Chooses the number of substeps that a machine can hold in real time."""

import statistics

from clothsim.model.scene import FRAME_SECONDS

FLOOR = 8
"""Below this, cloth is too limp to be worth watching: slow motion is the lesser evil."""

STRUCK_FLOOR = 16
"""The same among moving colliders, whose corners come through limper cloth."""

# Softened cloth crumples, and the search for its contacts then costs more than the substeps saved.
_CROWDED = 4.0  # listed pairs a vertex, from which a slow frame gets more substeps and not fewer
_CROWDED_SUBSTEPS = 64

_AIM = 0.72 * FRAME_SECONDS
# Between these two the count is left alone, because each change costs a graph capture and shows
# as a small jump in stiffness.
_TOLERATED = (0.5 * FRAME_SECONDS, 0.95 * FRAME_SECONDS)
# While searching, a count near the edge of that band will not do: noise would soon cross it.
_SOUGHT = (0.6 * FRAME_SECONDS, 0.84 * FRAME_SECONDS)
_MOST_GROWTH = 4.0
_FIRST_PATIENCE = 3
_MOST_PATIENCE = 60


class Governor:
    """Turns measured frame costs into a cap on automatic substeps."""

    def __init__(self) -> None:
        self.limit = 2 * FLOOR
        self.floor = FLOOR
        self._costs: list[float] = []
        self._substeps: int | None = None
        self._patience = _FIRST_PATIENCE

    @property
    def settled(self) -> bool:
        """Whether the last verdict was to leave the limit alone."""
        return self._patience == _MOST_PATIENCE

    def unsettle(self) -> None:
        """The cost of a substep has changed: judge again soon."""
        self._costs.clear()
        self._substeps = None
        self._patience = _FIRST_PATIENCE

    def observe(self, substeps: int, seconds: float, crowding: float = 0) -> None:
        """Note what a frame took and the pairs a vertex that it listed; perhaps move `limit`."""
        if substeps != self._substeps:
            # The first frame at a new count pays for capturing its graph.
            self._substeps = substeps
            self._costs.clear()
            return
        self._costs.append(seconds)
        # Frames that are far too slow are not worth sitting through sixty times.
        crawling = len(self._costs) >= _FIRST_PATIENCE and sum(self._costs) > 1.5
        if len(self._costs) < self._patience and not crawling:
            return
        cost = statistics.median(self._costs)
        self._costs.clear()
        limit = self.limit
        too_fast, too_slow = _TOLERATED if self.settled else _SOUGHT
        if cost > too_slow and crowding > _CROWDED / 2 and limit <= _CROWDED_SUBSTEPS:
            limit = _CROWDED_SUBSTEPS if crowding > _CROWDED else limit
        elif cost > too_slow or (cost < too_fast and substeps >= limit):
            limit = max(self.floor, int(substeps * min(_AIM / max(cost, 1e-9), _MOST_GROWTH)))
        if limit == self.limit:
            self._patience = _MOST_PATIENCE
        elif self.settled:
            self._patience = _MOST_PATIENCE // 4
        else:
            self._patience = min(self._patience + 2, _MOST_PATIENCE)
        self.limit = limit
