"""Times a scene on every backend, one process after another."""

import statistics
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection

from clothsim.app.worker.fitting import leave_a_core_for_drawing
from clothsim.app.worker.process import ChildProcess
from clothsim.errors import ClothsimError
from clothsim.model.scene import Scene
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
        self._child: ChildProcess | None = None

    @property
    def current(self) -> Row | None:
        """The row that is being measured."""
        return self.rows[self._done] if self._done < len(self.rows) else None

    def poll(self) -> None:
        if (row := self.current) is None:
            return
        if self._child is None:
            self._child = ChildProcess(_measure)
            self._child.send((self.scene, self._start, row.backend, row.device))
        for answer in self._child.receive():
            if isinstance(answer, float):
                row.milliseconds = answer
            else:
                row.failure = str(answer)
        if ending := self._child.ending:
            if row.milliseconds is None:
                row.failure = row.failure or f"its process ended ({ending})"
            self._done += 1
            self.close()

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None


def _measure(connection: Connection) -> None:
    leave_a_core_for_drawing()
    scene, start, backend, device = connection.recv()
    try:
        with Simulation(scene, backend, device) as simulation:
            if start:
                simulation.restore(start)
            simulation.step()  # The first frame may compile, or grow the lists of contacts.
            costs: list[float] = []
            while len(costs) < (_MOST_FRAMES if sum(costs) < _SECONDS else _FEWEST_FRAMES):
                started = time.perf_counter()
                simulation.step()
                costs.append(time.perf_counter() - started)
        connection.send(1000 * statistics.median(costs))
    except ClothsimError as error:
        connection.send(str(error))
