"""The recent cost of frames, for the plot."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from clothsim.model.scene import FRAME_SECONDS

STAGES = ("Simulation", "Transfer", "Drawing")
HISTORY_FRAMES = 240
_RECENT_FRAMES = 30
_RATE_SECONDS = 1.5


class Timings:
    def __init__(self) -> None:
        self.drawing_seconds = 0.0
        """What the window last spent on drawing a new frame, panels included."""
        self._rows: deque[tuple[float, float, float]] = deque(maxlen=HISTORY_FRAMES)
        self._ticks: deque[tuple[float, int]] = deque()
        self._frames = 0

    def add_frame(self, simulation_seconds: float, transfer_seconds: float) -> None:
        self._rows.append((simulation_seconds, transfer_seconds, self.drawing_seconds))
        self._frames += 1

    def tick(self, now: float, running: bool) -> None:
        """Note the wall clock, in seconds. Time spent paused does not count against the rate."""
        if not running:
            self._ticks.clear()
        elif not self._ticks or self._ticks[-1][1] != self._frames:
            self._ticks.append((now, self._frames))
        while len(self._ticks) > 2 and now - self._ticks[1][0] > _RATE_SECONDS:
            self._ticks.popleft()

    def history(self) -> NDArray[np.float64]:
        """(stages, frames) milliseconds, oldest first."""
        return np.array(self._rows, np.float64).reshape(-1, len(STAGES)).T * 1000.0

    def typical(self) -> NDArray[np.float64]:
        """(stages,) median milliseconds of the last frames."""
        if not self._rows:
            return np.zeros(len(STAGES))
        return np.asarray(np.median(self.history()[:, -_RECENT_FRAMES:], axis=1))

    @property
    def real_time_factor(self) -> float | None:
        """Simulated seconds per second of wall clock; None while nothing runs."""
        if len(self._ticks) < 2:
            return None
        (start, first), (end, last) = self._ticks[0], self._ticks[-1]
        return (last - first) * FRAME_SECONDS / (end - start)
