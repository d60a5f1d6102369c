"""Times a scene on every backend, one process after another."""

import statistics
import time
from dataclasses import dataclass

from clothsim.backends.hardware import leave_a_core_for_drawing
from clothsim.model.scene import Scene
from clothsim.processes.isolation import Call, CallFailed
from clothsim.simulation import Simulation, Snapshot

_FEWEST_FRAMES, _MOST_FRAMES, _SECONDS = 3, 30, 1.5


@dataclass
class Row:
    backend: str
    device: str
    milliseconds: float | None = None
    """The median frame."""
    failure: str | None = None


class Comparison:
    """Every row starts from the same state, with the same number of substeps."""

    def __init__(self, scene: Scene, start: Snapshot | None) -> None:
        self.scene = scene
        self.rows: list[Row] = []
        self._start = start
        self._done = 0
        self._call: Call[float] | None = None

    @property
    def current(self) -> Row | None:
        """The row that is being measured."""
        return self.rows[self._done] if self._done < len(self.rows) else None

    def poll(self) -> None:
        if (row := self.current) is None:
            return
        self._call = self._call or Call(_measure, self.scene, self._start, row.backend, row.device)
        if self._call.done:
            try:
                row.milliseconds = self._call.result()
            except CallFailed as failure:
                row.failure = str(failure)
            self._done += 1
            self.close()

    def close(self) -> None:
        if self._call:
            self._call.close()
            self._call = None


def _measure(scene: Scene, start: Snapshot | None, backend: str, device: str) -> float:
    leave_a_core_for_drawing()
    with Simulation(scene, backend, device) as simulation:
        if start:
            simulation.restore(start)
        simulation.step()  # The first frame may compile, or grow the lists of contacts.
        costs: list[float] = []
        while len(costs) < (_MOST_FRAMES if sum(costs) < _SECONDS else _FEWEST_FRAMES):
            started = time.perf_counter()
            simulation.step()
            costs.append(time.perf_counter() - started)
    return 1000 * statistics.median(costs)
