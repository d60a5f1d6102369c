"""Frames of vertex positions in memory that the worker and the window share."""

from multiprocessing.shared_memory import SharedMemory

import numpy as np
from numpy.typing import NDArray

SLOTS = 6
"""Most frames that the worker may be ahead: enough for real time under a 10 Hz window."""


class FrameRing:
    """`SLOTS` buffers of (vertices, 3) float32. The worker creates it; the window attaches."""

    def __init__(self, vertices: int, name: str | None = None) -> None:
        self._memory = SharedMemory(name, create=name is None, size=SLOTS * vertices * 3 * 4)
        self._shape = (SLOTS, vertices, 3)
        if name is not None:
            # Both sides have it mapped now. With no name left, not even a kill can leak it.
            self._memory.unlink()

    @property
    def name(self) -> str:
        return self._memory.name

    def write(self, slot: int, positions: NDArray[np.float32]) -> None:
        self._slots()[slot] = positions

    def read(self, slot: int) -> NDArray[np.float32]:
        return np.array(self._slots()[slot])

    def close(self) -> None:
        self._memory.close()

    def _slots(self) -> NDArray[np.float32]:
        return np.ndarray(self._shape, np.float32, self._memory.buf)
