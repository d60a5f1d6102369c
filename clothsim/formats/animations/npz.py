"""Every frame's positions in a NumPy `.npz`."""

import shutil
import tempfile
import zipfile
from array import array
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from clothsim.formats.animations.spool import SpooledWriter
from clothsim.formats.animations.surface import Indices, Poses, Postures, Vectors
from clothsim.formats.output import write_errors

VERSION = 1


class Writer(SpooledWriter):
    bytes_a_vertex = 24  # The archive is a copy of the streamed file: for a moment there are two.
    shows_originals = False

    _placing: bytes | None = None  # the poses for which `_bodies` holds, if none has a posture
    _bodies = b""  # their vertices in the latest state
    _still_states = 1  # before they first moved
    _moved: IO[bytes] | None = None  # their vertices in each state after those

    def write(
        self,
        positions: Vectors,
        frame_ms: float = 0.0,
        poses: Poses | None = None,
        postures: Postures | None = None,
    ) -> None:
        super().write(positions)
        self._frame_ms.append(frame_ms)
        if poses is not None:
            self._place_bodies(poses, postures or {})
        with write_errors(self.path):
            if self._moved is None and self._bodies != self._first_bodies:
                # It is closed, and so removed, with the writer.
                self._moved = tempfile.TemporaryFile(dir=self.live_path.parent)  # noqa: SIM115
                self._still_states = self.frames
            if self._moved:
                self._moved.write(self._bodies)

    def _begin(self) -> None:
        super()._begin()
        self._frame_ms = array("d")
        self._place_bodies(self._fitting.poses, self._fitting.postures)
        self._first_bodies = self._bodies

    def _place_bodies(self, poses: Poses, postures: Postures) -> None:
        bodies, parts = self._fitting.bodies, []
        placing = None if postures else poses[[body.collider for body in bodies]].tobytes()
        if placing is not None and placing == self._placing:
            return
        for body in bodies:
            posture, pose = postures.get(body.collider), poses[body.collider]
            own = body.positions if posture is None else body.shaped(posture)
            parts.append((own @ pose[:, :3].T + pose[:, 3]).astype("<f4").tobytes())
        self._placing, self._bodies = placing, b"".join(parts)

    def _finish(self) -> None:
        with self._moved or nullcontext():
            super()._finish()

    def _abandon(self) -> None:
        with self._moved or nullcontext():
            super()._abandon()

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
        shape = self.frames + 1 if self._moved else 1, len(self._first_bodies) // 12, 3
        npy.write_array_header_1_0(entry, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for _ in range(self._still_states):
            entry.write(self._first_bodies)
        if self._moved:
            self._moved.seek(0)
            shutil.copyfileobj(self._moved, entry, 1 << 20)

    def _body_triangles(self) -> Indices:
        triangles, start = [np.empty((0, 3), np.int32)], 0
        for body in self._fitting.bodies:
            triangles.append(body.triangles + start)
            start += len(body.positions)
        return np.concatenate(triangles)
