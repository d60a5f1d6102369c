"""How hard contact works in a frame: its steps, and the guard's sweeps in each.

Stiffness sets the elastic substep. The pace follows what the pairs asked for in the last frame, and
never the clock, so a run repeats bit for bit. It rises at once and falls after a wait.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from clothsim.physics.stages.contact import rows

SWEEP_BUDGETS = (0, 4, 16, rows.MOST_SWEEPS)
_LEAST_STEPS = 44  # a frame; with longer steps, resting cloth jitters
_LOWEST_LEVEL = -3
_USUAL_LEVEL = 4
_HIGHEST_LEVEL = 6  # once cloth crosses
_MOST_STEPS = 2048
FEW_STEPS = 32  # a frame may always rise to these
_RESCUE_STEPS = 256  # and to these once cloth crosses, since a tangle would cost more than they do
_PATIENCE = 6  # frames
_LOAD_PATIENCE = 1  # up to the elastic rate, where a wrong guess seldom costs a second try
_THOROUGH_FRAMES = 10


class Demand(NamedTuple):
    """What the pairs asked for over a frame. See the counters of the same names."""

    steps_for_speed: int
    steps_for_load: int
    sweeps_wanted: int
    sweeps_needed: int
    has_crossed: bool  # whether it ended with crossings


class Bounds(NamedTuple):
    """The paces that a scene may take."""

    substeps: int  # that stiffness needs
    lowest_level: int
    usual_level: int  # the highest while nothing has crossed
    highest_level: int
    most_sweeps: int


def pace_bounds(substeps: int, *, is_fixed: bool, limit: int | None) -> Bounds:
    """`is_fixed` if the scene names its substeps; `limit` caps them for real time."""

    def level_within(steps: int) -> int:
        return min(max(math.floor(math.log2(steps / substeps)), 0), _HIGHEST_LEVEL)

    usual = max(substeps if is_fixed else min(limit or _MOST_STEPS, _MOST_STEPS), FEW_STEPS)
    lowest = 0 if is_fixed else math.ceil(math.log2(_LEAST_STEPS / substeps))
    is_hurried = limit is not None and not is_fixed and limit < 4 * substeps
    return Bounds(
        substeps,
        min(max(lowest, _LOWEST_LEVEL), 0),
        min(level_within(usual), _USUAL_LEVEL),
        level_within(max(usual, _RESCUE_STEPS)),
        SWEEP_BUDGETS[-2 if is_hurried else -1],
    )


@dataclass(frozen=True)
class Pace:
    level: int = _LOWEST_LEVEL  # there are 2 ** level contact steps to an elastic substep
    sweeps: int = 0  # at most, in a contact step
    level_patience: int = 0  # frames for which less must do, before it falls
    sweeps_patience: int = 0
    thorough_frames: int = 0  # for which the search skips no neighbours

    def within(self, bounds: Bounds) -> "Pace":
        level = min(max(self.level, bounds.lowest_level), bounds.highest_level)
        return replace(self, level=level, sweeps=min(max(self.sweeps, 0), bounds.most_sweeps))

    def steps(self, substeps: int) -> tuple[int, int]:
        """The contact steps of a frame that needs these substeps, and the substeps in each."""
        return math.ceil(substeps * 2.0**self.level), 2 ** max(-self.level, 0)

    def divided(self, substeps: int) -> int:
        """How many substeps it makes of these elastic ones."""
        return substeps << max(self.level, 0)

    def after(self, demand: Demand, bounds: Bounds) -> "Pace":
        """For the frame that follows one with this demand."""

        def level_for(steps: int) -> int:
            return math.ceil(math.log2(max(steps, 1) / bounds.substeps))

        # A load is carried at the elastic rate. Finer steps would only crush the cloth harder.
        wanted = max(level_for(demand.steps_for_speed), min(level_for(demand.steps_for_load), 0))
        if not (demand.has_crossed or demand.sweeps_needed > self.sweeps):
            wanted = min(wanted, max(self.level, bounds.usual_level))
        patience = _PATIENCE if wanted > 0 else _LOAD_PATIENCE
        level, level_patience = _follow(self.level, self.level_patience, wanted, patience)
        budget, sweeps_patience = _follow(
            _budget_for(self.sweeps),
            self.sweeps_patience,
            _budget_for(demand.sweeps_wanted),
            _PATIENCE,
        )
        thorough = max(self.thorough_frames - 1, 0)
        pace = Pace(level, SWEEP_BUDGETS[budget], level_patience, sweeps_patience, thorough)
        return pace.within(bounds)

    def harder(self, demand: Demand, bounds: Bounds, *, was_tangled: bool) -> "Pace | None":
        """For another try at a frame in which cloth has crossed; None if the frame is to stand."""
        if demand.sweeps_needed <= self.sweeps and (was_tangled or not demand.has_crossed):
            return None
        wanted = self.after(demand, bounds)
        level, sweeps = max(wanted.level, self.level), max(wanted.sweeps, self.sweeps)
        # If the guard saw nothing pass, the search must have missed it.
        thorough = self.thorough_frames if demand.sweeps_needed > self.sweeps else _THOROUGH_FRAMES
        # Finer steps are dear, and would not make a tangled frame clean.
        for tried in (self.level,) if was_tangled else (level, level + 1):
            pace = Pace(tried, sweeps, _PATIENCE, _PATIENCE, thorough).within(bounds)
            if pace.effort != self.effort:
                return pace
        return None

    @property
    def effort(self) -> tuple[int, int, bool]:
        """All of it that bears on one frame."""
        return self.level, self.sweeps, self.thorough_frames > 0


def _budget_for(sweeps: int) -> int:
    """The place in SWEEP_BUDGETS of the first that is enough, or of the last."""
    return sum(budget < sweeps for budget in SWEEP_BUDGETS[:-1])


def _follow(value: int, patience: int, wanted: int, most_patience: int) -> tuple[int, int]:
    if wanted >= value:
        return wanted, most_patience
    return (value, patience - 1) if patience > 0 else (value - 1, most_patience // 2)
