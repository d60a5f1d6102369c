"""The last seconds of a run, kept in the worker so that the user can go back to them."""

import math
import time

from clothsim.physics.state import bytes_in
from clothsim.simulation import Simulation, Snapshot

_FRAMES = 600
_MOST_BYTES = 256 * 2**20
_STRIDES = (2, 60)
_SECONDS_A_FRAME = 0.0008
"""What keeping the timeline may cost on average."""


class Timeline:
    """Snapshots a few frames apart: further where they are large or slow to take."""

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self._most_bytes = most_bytes
        self._moments: dict[int, Snapshot] = {}
        self._limits: dict[int, int] = {}
        """The cap on substeps at each frame. It follows the clock, so a replay has to reuse it."""
        self._stride = _STRIDES[0]

    @property
    def stored_bytes(self) -> int:
        return sum(map(bytes_in, self._moments.values()))

    def clear(self) -> None:
        self._moments.clear()
        self._limits.clear()

    def diverge(self) -> None:
        """The scene has changed, so the frames ahead will not be those of before."""
        self._limits.clear()

    def span(self, frame: int) -> tuple[int, int]:
        """The first and last frame that can be reached from `frame`."""
        return min(frame, *self._moments, frame), max(frame, *self._moments, frame)

    def before_step(self, simulation: Simulation, limit: int) -> int:
        """Note the moment if one is due. Returns the cap on substeps to use in place of `limit`."""
        frame = simulation.frame
        while self._moments and next(reversed(self._moments)) > frame:
            self._moments.popitem()
        if frame - next(reversed(self._moments), -math.inf) >= self._stride:
            self._keep(simulation)
        self._limits.pop(frame - _FRAMES - 1, None)
        return self._limits.setdefault(frame, limit)

    def seek(self, simulation: Simulation, frame: int) -> None:
        """Restore the last moment not after `frame`, or else the first. The later ones stay."""
        if simulation.frame > next(reversed(self._moments), -1):
            self._keep(simulation)
        earlier = [number for number in self._moments if number <= frame]
        simulation.restore(self._moments[max(earlier, default=min(self._moments))])

    def _keep(self, simulation: Simulation) -> None:
        started = time.perf_counter()
        self._moments[simulation.frame] = moment = simulation.snapshot()
        by_time = (time.perf_counter() - started) / _SECONDS_A_FRAME
        by_size = bytes_in(moment) * _FRAMES / self._most_bytes
        self._stride = min(max(math.ceil(max(by_time, by_size)), _STRIDES[0]), _STRIDES[1])
        excess = self.stored_bytes - self._most_bytes
        for frame in list(self._moments)[:-1]:
            if excess <= 0 and frame >= moment.frame - _FRAMES:
                break
            excess -= bytes_in(self._moments.pop(frame))
