"""Animation export: every frame's positions in a NumPy `.npz`."""

import shutil
import zipfile
from array import array
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.output import (
    FrameWriter,
    check_writable,
    claim_partial,
    safe_output,
    write_errors,
)

VERSION = 1
_BYTES_A_VERTEX = 12


def check_trajectory(path: str | Path, states: int = 0, vertices: int = 0) -> Path:
    """Refuse a name that cannot be written, or more states than the disk has room for."""
    if Path(path).suffix.lower() != ".npz":
        raise ClothsimError(
            f"cannot tell the format of {path}: end the name in .npz "
            "(for a video, use `clothsim record`)"
        )
    path = check_writable(path)
    # The archive is a copy of the streamed file, so for a moment there are two.
    needed = 2 * states * vertices * _BYTES_A_VERTEX
    free = shutil.disk_usage(path.resolve().parent).free
    if needed > free:
        raise ClothsimError(
            f"writing {path} needs {needed / 1e9:,.1f} GB and the disk has {free / 1e9:,.1f} GB "
            "free; use fewer frames or a lower resolution"
        )
    return path


class TrajectoryWriter(FrameWriter):
    """Streams positions to disk, holding none in memory.

    A zip archive is unreadable until it is closed, so the positions first go to a plain `.npy`
    at `live_path`, which is valid after every frame; `close` packs it.
    """

    def __init__(
        self, path: str | Path, start: NDArray[np.float32], triangles: NDArray[np.int32]
    ) -> None:
        """`start` is (vertices, 3) in metres and `triangles` (faces, 3)."""
        self.path = check_trajectory(path)
        self._shape, self._triangles = start.shape, triangles.astype(np.int32)
        self._frame_ms = array("d")
        with write_errors(self.path):
            self.live_path = claim_partial(self.path.resolve(), ".npy")
            try:
                self._file = self.live_path.open("r+b")
                self._write_header(states=0)
                self._append(start, states=1)
            except BaseException:
                self.live_path.unlink()
                raise

    def write(self, positions: NDArray[np.float32], frame_ms: float) -> None:
        """Append the positions after a step, and how long the step took."""
        if positions.shape != self._shape:
            raise ValueError(f"positions of shape {positions.shape} cannot follow {self._shape}")
        with write_errors(self.path):
            self._append(positions, states=self.frames + 2)
        self._frame_ms.append(frame_ms)
        self.frames += 1

    def close(self) -> None:
        if self._file.closed:
            return
        with write_errors(self.path):
            self._file.close()
        with safe_output(self.path) as partial, zipfile.ZipFile(partial, "w") as archive:
            with (
                self.live_path.open("rb") as source,
                archive.open("positions.npy", "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(source, entry, 1 << 20)
            for name, values in (
                ("triangles", self._triangles),
                ("frame_ms", np.array(self._frame_ms, np.float64)),
                ("version", np.array(VERSION, np.int32)),
            ):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    npy.write_array(entry, values)
        self.live_path.unlink()

    def abort(self) -> None:
        if not self._file.closed:
            with suppress(OSError):  # The failure that led here is the one to report.
                self._file.close()
            if not self.frames:
                self.live_path.unlink()

    def _append(self, positions: NDArray[np.float32], states: int) -> None:
        self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(positions, dtype="<f4").data)
        self._write_header(states)

    def _write_header(self, states: int) -> None:
        # NumPy pads the header so that the first dimension can grow without moving the data.
        self._file.seek(0)
        npy.write_array_header_1_0(
            self._file, {"descr": "<f4", "fortran_order": False, "shape": (states, *self._shape)}
        )
        self._file.flush()
