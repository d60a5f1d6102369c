"""Chooses the number of substeps that a machine can hold in real time."""

from statistics import median, median_low

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.pace import FEW_STEPS
from clothsim.simulation import Simulation

FLOOR = 8
"""Below this, cloth is too limp to be worth watching: slow motion is the lesser evil."""

STRUCK_FLOOR = 16
"""The same among moving colliders, whose corners come through limper cloth."""

# Softened cloth crumples, and the search for its contacts then costs more than the substeps saved.
_CROWDED = 4.0  # listed pairs a vertex, from which a slow frame gets more substeps and not fewer
_CROWDED_SUBSTEPS = 96
# Contact may take FEW_STEPS under any limit. Once it has, the limit stays up there for a while.
_CONTACT_FLOOR_FRAMES = 600

_AIM = 0.72 * FRAME_SECONDS
# Between these two the count is left alone, because each change costs a graph capture and shows
# as a small jump in stiffness.
_TOLERATED = (0.5 * FRAME_SECONDS, 0.95 * FRAME_SECONDS)
# While searching, a count near the edge of that band will not do: noise would soon cross it.
_SOUGHT = (0.6 * FRAME_SECONDS, 0.84 * FRAME_SECONDS)
_MOST_GROWTH = 4.0
_FIRST_PATIENCE = 3
_MOST_PATIENCE = 60


def floor_for(simulation: Simulation) -> int:
    """The fewest substeps to which its cloth may be softened."""
    colliders = simulation.scene.collider
    floor = STRUCK_FLOOR if any(each.moves or each.deforms for each in colliders) else FLOOR
    if len(simulation.assembly.seams) and any(each.shape != "plane" for each in colliders):
        # With under about a tenth of its stiffness, a waistband slips over the hips.
        return max(floor, min(simulation.delivery.needed_substeps, _CROWDED_SUBSTEPS) // 3)
    return floor


class Governor:
    """Turns measured frame costs into a cap on automatic substeps."""

    def __init__(self) -> None:
        self.limit = 2 * FLOOR
        self.floor = FLOOR
        self._frames: list[tuple[float, float, int]] = []
        self._contact_floor = self._contact_floor_frames = 0
        self._substeps: int | None = None
        self._patience = _FIRST_PATIENCE

    @property
    def settled(self) -> bool:
        """Whether the last verdict was to leave the limit alone."""
        return self._patience == _MOST_PATIENCE

    def unsettle(self) -> None:
        """The cost of a substep has changed: judge again soon."""
        self._frames.clear()
        self._contact_floor_frames = 0
        self._substeps = None
        self._patience = _FIRST_PATIENCE

    def keep_firm(self) -> None:
        """Threads would pull softened cloth through a body, so a garment is put on slowly."""
        self.limit = max(self.limit, _CROWDED_SUBSTEPS)
        self.unsettle()

    def observe(self, substeps: int, seconds: float, crowding: float = 0, taken: int = 0) -> None:
        """Note what a frame cost, and perhaps move `limit`.

        It listed `crowding` pairs a vertex, and ran `taken` substeps if contact asked for more.
        """
        self._contact_floor_frames = max(self._contact_floor_frames - 1, 0)
        if substeps != self._substeps:
            # The first frame at a new count pays for capturing its graph.
            self._substeps = substeps
            self._frames.clear()
            return
        self._frames.append((seconds, crowding, max(taken, substeps)))
        costs, crowdings, counts = zip(*self._frames, strict=True)
        # Frames that are far too slow are not worth sitting through sixty times.
        crawling = len(costs) >= _FIRST_PATIENCE and sum(costs) > 1.5
        if len(costs) < self._patience and not crawling:
            return
        self._frames.clear()
        limit = self._next_limit(substeps, median(costs), median(crowdings), median_low(counts))
        if limit == self.limit:
            self._patience = _MOST_PATIENCE
        elif self.settled:
            self._patience = _MOST_PATIENCE // 4
        else:
            self._patience = min(self._patience + 2, _MOST_PATIENCE)
        self.limit = limit

    def _next_limit(self, substeps: int, cost: float, crowding: float, taken: int) -> int:
        too_fast, too_slow = _TOLERATED if self.settled else _SOUGHT
        affordable = int(taken * min(_AIM / max(cost, 1e-9), _MOST_GROWTH))
        if cost < too_fast:  # What the stiffness does not need is room for contact.
            return max(self.limit, self.floor, affordable)
        if cost <= too_slow:
            return self.limit
        may_crumple = substeps <= _CROWDED_SUBSTEPS
        if may_crumple and crowding > _CROWDED:
            return _CROWDED_SUBSTEPS
        if taken > substeps:  # Contact sets the cost, so softer cloth would save nothing.
            self._contact_floor = min(taken, FEW_STEPS)
            self._contact_floor_frames = _CONTACT_FLOOR_FRAMES
            return max(affordable, substeps, self._contact_floor)
        if may_crumple and crowding > _CROWDED / 2:
            return self.limit
        contact_floor = self._contact_floor if self._contact_floor_frames else 0
        return max(affordable, self.floor, contact_floor)
