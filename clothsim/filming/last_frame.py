"""A run of which only the end is kept, as a snapshot."""

from pathlib import Path

from clothsim.filming.options import Timing
from clothsim.filming.production import Production
from clothsim.filming.shots import shots_of
from clothsim.filming.takes import Take
from clothsim.formats.output import FrameWriter
from clothsim.simulation import Simulation
from clothsim.storage.snapshots import save_snapshot


class LastFrame(Production, FrameWriter):
    """Counts the frames, and saves the snapshot when they end."""

    keeps_frames = False

    def __init__(self, simulation: Simulation, path: Path, timing: Timing) -> None:
        self.path = self.live_path = path
        self.take = Take(shots_of(simulation), timing)
        self._simulation, self._is_open = simulation, True

    def open(self) -> FrameWriter:
        return self

    def write(self) -> None:
        self.take.release(self.frames + 1)
        try:
            self.take.at(self.frames + 1)
        except KeyboardInterrupt:  # Half a step is not a state to resume from.
            self.abort()
            raise
        self.frames += 1

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            save_snapshot(self._simulation.scene, self._simulation.snapshot(), self.path)

    def abort(self) -> None:
        self._is_open = False
