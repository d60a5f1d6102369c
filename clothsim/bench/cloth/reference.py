"""The workload in float64, sharing no code with the backends that it checks.

A large sheet is not simulated whole. Until the pull of a pin reaches it, a vertex is in free fall,
so for the first frames every large sheet is the same two corners with more falling cloth between
them. One sheet of `CORE_SIZE` therefore serves all larger ones, and `_widen` verifies the premise.
"""

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.cloth import workload

CORE_SIZE = 256
_LARGEST_FULL_RUN = 128
_EARLY_FRAME = 10
_FREE_FALL_TOLERANCE = 1e-9  # m
_SMALLEST_TOLERANCE = 1e-4  # m

# (rows, columns) from a vertex to the other end of its springs, each spring counted once.
_SPRING_OFFSETS = ((0, 1), (0, 2), (1, 0), (2, 0), (1, 1), (1, -1))


def last_checkable_frame(size: int) -> int:
    """The latest frame whose reference takes seconds, not minutes."""
    return workload.FRAMES if size <= _LARGEST_FULL_RUN else _EARLY_FRAME


def tolerance(size: int, frame: int) -> float:
    """The largest error, in metres, that float32 arithmetic excuses.

    A substep rounds a position by a quarter of a unit in the last place on average. That unit grows
    with the sheet: 0.2 µm at 32² (3 m wide), 15 µm at 2048² (205 m).
    """
    unit = float(np.spacing(np.float32(workload.SPACING * (size - 1))))
    return max(_SMALLEST_TOLERANCE, frame * workload.SUBSTEPS * unit / 4)


class Reference:
    """Gives the right answer at any size and frame, simulating each sheet only once."""

    def __init__(self) -> None:
        self._sheets: dict[tuple[int, float], Sheet] = {}

    def positions(
        self, size: int, frame: int, gravity: float = workload.GRAVITY
    ) -> NDArray[np.float64]:
        """Positions, (size², 3) in metres, after `frame` frames."""
        simulated = min(size, CORE_SIZE)
        if (simulated, gravity) not in self._sheets:
            self._sheets[simulated, gravity] = Sheet(simulated, gravity)
        displacements = self._sheets[simulated, gravity].displacements(frame)
        if size > simulated:
            displacements = _widen(displacements, size)
        return workload.rest_positions(size) + displacements.reshape(-1, 3)

    def error(self, positions: NDArray[np.float32], size: int, frame: int, gravity: float) -> float:
        """The largest distance, in metres, of a vertex from where it should be; NaN if one is."""
        difference = self.positions(size, frame, gravity) - positions
        return float(np.sqrt(np.einsum("vk,vk->v", difference, difference).max()))


class Sheet:
    """Semi-implicit Euler on one whole sheet."""

    def __init__(self, size: int, gravity: float) -> None:
        self._size = size
        self._gravity = gravity
        self._rest = workload.rest_positions(size).T.copy()
        self._positions = self._rest.copy()
        self._velocities = np.zeros_like(self._rest)
        self._history = [np.zeros_like(self._rest)]

    def displacements(self, frame: int) -> NDArray[np.float64]:
        """How far each vertex has moved after `frame` frames: (rows, columns, 3) in metres."""
        while len(self._history) <= frame:
            for _ in range(workload.SUBSTEPS):
                self._substep(workload.FRAME_SECONDS / workload.SUBSTEPS)
            self._history.append(self._positions - self._rest)
        return self._history[frame].T.reshape(self._size, self._size, 3)

    def _substep(self, seconds: float) -> None:
        accelerations = self._spring_forces() / workload.VERTEX_MASS
        accelerations[1] -= self._gravity
        accelerations[:, [0, self._size - 1]] = 0
        self._velocities += accelerations * seconds
        self._positions += self._velocities * seconds

    def _spring_forces(self) -> NDArray[np.float64]:
        forces = np.zeros_like(self._positions)
        for rows, columns in _SPRING_OFFSETS:
            if max(rows, columns) >= self._size:
                continue
            apart = rows * self._size + columns
            span = self._positions[:, apart:] - self._positions[:, :-apart]
            relative = self._velocities[:, apart:] - self._velocities[:, :-apart]
            length = np.sqrt(np.einsum("kv,kv->v", span, span))
            stretch = length - workload.SPACING * np.hypot(rows, columns)
            rate = np.einsum("kv,kv->v", span, relative) / length
            tension = (workload.STIFFNESS * stretch + workload.DAMPING * rate) / length
            # Vertices are in one flat row, so some pairs wrap round the edge; they are no springs.
            for column in range(self._size - columns, self._size) if columns >= 0 else [0]:
                tension[column :: self._size] = 0
            span *= tension
            forces[:, :-apart] += span
            forces[:, apart:] -= span
        return forces


def _widen(core: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """Cut the core down its middle and fill it out to `size` with cloth in free fall."""
    rows, half = len(core), len(core) // 2
    free_fall = core[-1, half]
    disturbance = max(np.abs(edge - free_fall).max() for edge in (core[:, half], core[-1]))
    if disturbance > _FREE_FALL_TOLERANCE:
        raise ValueError("the pull of the pins has spread too far to widen this frame")
    sheet = np.tile(free_fall, (size, size, 1))
    sheet[:rows, :half] = core[:, :half]
    sheet[:rows, -half:] = core[:, -half:]
    return sheet
