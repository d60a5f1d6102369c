"""Every frame's positions in a NumPy `.npz`."""

import shutil
import zipfile
from array import array
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from clothsim.formats.animations.spool import SpooledWriter
from clothsim.formats.animations.surface import Vectors

VERSION = 1


class Writer(SpooledWriter):
    bytes_a_vertex = 24  # The archive is a copy of the streamed file: for a moment there are two.

    def write(self, positions: Vectors, frame_ms: float = 0.0) -> None:
        super().write(positions)
        self._frame_ms.append(frame_ms)

    def _begin(self) -> None:
        super()._begin()
        self._frame_ms = array("d")

    def _pack(self, partial: Path) -> None:
        triangles = [surface.triangles + surface.vertices.start for surface in self._surfaces]
        with zipfile.ZipFile(partial, "w") as archive:
            with (
                self.live_path.open("rb") as source,
                archive.open("positions.npy", "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(source, entry, 1 << 20)
            for name, values in (
                ("triangles", np.concatenate(triangles, dtype=np.int32)),
                ("frame_ms", np.array(self._frame_ms, np.float64)),
                ("version", np.array(VERSION, np.int32)),
            ):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    npy.write_array(entry, values)
