"""For formats that cannot be read until they are finished."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from clothsim.formats.animations.surface import Vectors
from clothsim.formats.animations.writer import AnimationWriter
from clothsim.formats.output import claim_partial, safe_output


class SpooledWriter(AnimationWriter):
    """Positions first go to a plain `.npy` at `live_path`, which is valid after every frame."""

    @abstractmethod
    def _pack(self, partial: Path) -> None:
        """Write the real format, from `live_path` or `_states`."""

    def _begin(self) -> None:
        self.live_path = claim_partial(self.path.resolve(), ".npy")
        self._file = self.live_path.open("r+b")

    def _append(self, positions: Vectors, index: int) -> None:
        if not index:
            self._state_shape = positions.shape
            self._write_header(states=0)
            self._first_byte = self._file.tell()
        self._file.seek(0, 2)
        self._file.write(positions.data)
        self._write_header(index + 1)

    def _finish(self) -> None:
        self._file.close()
        with safe_output(self.path) as partial:
            self._pack(partial)
        self.live_path.unlink()

    def _abandon(self) -> None:
        try:
            self._file.close()
        finally:
            if not self.frames:
                self.live_path.unlink()

    def _states(self) -> Iterator[Vectors]:
        """Every state in turn, (vertices, 3)."""
        with self.live_path.open("rb") as file:
            file.seek(self._first_byte)
            for _ in range(self.frames + 1):
                yield np.frombuffer(file.read(12 * self._state_shape[0]), "<f4").reshape(-1, 3)

    def _write_header(self, states: int) -> None:
        # NumPy pads the header so that the first dimension can grow without moving the data.
        self._file.seek(0)
        npy.write_array_header_1_0(
            self._file,
            {"descr": "<f4", "fortran_order": False, "shape": (states, *self._state_shape)},
        )
        self._file.flush()
