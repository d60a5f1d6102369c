"""Every frame's positions in a NumPy `.npz`."""

import shutil
import zipfile
from array import array
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from clothsim.formats.animations.spool import SpooledWriter
from clothsim.formats.animations.surface import Indices, Poses, Vectors

VERSION = 1


class Writer(SpooledWriter):
    bytes_a_vertex = 24  # The archive is a copy of the streamed file: for a moment there are two.
    shows_originals = False

    def write(self, positions: Vectors, frame_ms: float = 0.0, poses: Poses | None = None) -> None:
        super().write(positions)
        self._frame_ms.append(frame_ms)
        self._poses.append(self._poses[-1] if poses is None else self._of_bodies(poses))

    def _begin(self) -> None:
        super()._begin()
        self._frame_ms = array("d")
        self._poses = [self._of_bodies(self._fitting.poses)]

    def _of_bodies(self, poses: Poses) -> Poses:
        return poses[[body.collider for body in self._fitting.bodies]]

    def _pack(self, partial: Path) -> None:
        triangles = [surface.triangles + surface.vertices.start for surface in self._surfaces]
        with zipfile.ZipFile(partial, "w") as archive:
            with (
                self.live_path.open("rb") as source,
                archive.open("positions.npy", "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(source, entry, 1 << 20)
            with archive.open("collider_positions.npy", "w", force_zip64=True) as entry:
                self._write_bodies(entry)
            for name, values in (
                ("triangles", np.concatenate(triangles, dtype=np.int32)),
                ("seams", self._fitting.seams),
                ("collider_triangles", self._body_triangles()),
                ("frame_ms", np.array(self._frame_ms, np.float64)),
                ("version", np.array(VERSION, np.int32)),
            ):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    npy.write_array(entry, values)

    def _write_bodies(self, entry: IO[bytes]) -> None:
        """A state at a time; or only the first, if they never move."""
        bodies, first = self._fitting.bodies, self._poses[0]
        moves = any(not np.array_equal(poses, first) for poses in self._poses)
        states = self._poses if moves else [first]
        shape = len(states), sum(len(body.positions) for body in bodies), 3
        npy.write_array_header_1_0(entry, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for poses in states:
            for body, pose in zip(bodies, poses, strict=True):
                entry.write((body.positions @ pose[:, :3].T + pose[:, 3]).astype("<f4").tobytes())

    def _body_triangles(self) -> Indices:
        triangles, start = [np.empty((0, 3), np.int32)], 0
        for body in self._fitting.bodies:
            triangles.append(body.triangles + start)
            start += len(body.positions)
        return np.concatenate(triangles)
