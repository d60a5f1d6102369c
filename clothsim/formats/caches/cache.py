"""What every reader of a point cache returns."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError

LARGEST_CACHE_BYTES = 2 * 2**30  # of its positions, which are held in memory
_LARGEST_VALUE = 1e12


@dataclass(frozen=True, eq=False)
class Cache:
    frames: NDArray[np.float64]  # (samples,) rising from 0
    positions: NDArray[np.float32]  # (samples, vertices, 3)
    fps: float = 0.0  # if the file states it
    up: str = ""  # "y" or "z", if the file states it
    path: Path | None = None  # absolute; the name that it was read by
    files: tuple[Path, ...] = ()  # all that were read for it

    def __post_init__(self) -> None:
        if not self.positions.size or self.positions.shape[::2] != (len(self.frames), 3):
            raise ClothsimError("it has no frames; export it again with its animation")
        has_order = (np.diff(self.frames) > 0).all() and self.frames[-1] < _LARGEST_VALUE
        if not (has_order and 0 <= self.fps < _LARGEST_VALUE and self.up in ("", "y", "z")):
            raise ClothsimError("its frames have no valid times; export it again")
        for number, sample in enumerate(self.positions):
            if not np.abs(sample).max() < _LARGEST_VALUE:
                raise ClothsimError(
                    f"sample {number} has a coordinate that is not finite; export it again"
                )

    def at(self, frame: float) -> NDArray[np.float64]:
        """(vertices, 3), moving in straight lines from sample to sample."""
        after = min(int(self.frames.searchsorted(frame)), len(self.frames) - 1)
        before = max(after - 1, 0)
        share = float(np.interp(frame, self.frames[[before, after]], (0, 1)))
        first, second = self.positions[[before, after]].astype(np.float64)
        return np.asarray(first + share * (second - first))

    @cached_property
    def digest(self) -> bytes:
        """Equal for equal animations, wherever they came from."""
        digest = hashlib.sha256(f"{float(self.fps)} {self.up}".encode() + self.frames.tobytes())
        digest.update(np.ascontiguousarray(self.positions).data)
        return digest.digest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Cache) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.positions.shape)

    def __repr__(self) -> str:
        return f"Cache({len(self.frames)} samples of {self.positions.shape[1]} vertices)"


def room_for(samples: int, vertices: int) -> NDArray[np.float32]:
    """Empty positions. A cache that is too large is refused before the work of reading it."""
    if 12 * samples * vertices > LARGEST_CACHE_BYTES:
        raise ClothsimError(
            f"its {samples:,} samples of {vertices:,} vertices take more than the limit of 2 GiB; "
            "shorten it, or decimate the mesh"
        )
    return np.empty((samples, vertices, 3), np.float32)


def changed_count(where: str, found: int, first: int) -> ClothsimError:
    return ClothsimError(
        f"{where} has {found:,} vertices and the first frame has {first:,}; a cache needs the same "
        "vertices throughout, so export it without remeshing"
    )
