"""Every frame's positions in a NumPy `.npz`."""

import shutil
import tempfile
import zipfile
from array import array
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from clothsim.formats.animations.spool import SpooledWriter
from clothsim.formats.animations.stage import Floats, Stage
from clothsim.formats.animations.surface import Indices, Vectors
from clothsim.formats.output import write_errors

VERSION = 1


class Writer(SpooledWriter):
    bytes_a_vertex = 24  # The archive is a copy of the streamed file: for a moment there are two.
    shows_originals = False
    extras = frozenset({"colliders", "camera"})

    _placing: bytes | None = None  # the poses for which `_bodies` holds, if none has a shape
    _bodies = b""  # their vertices in the latest state
    _still_states = 1  # before they first moved
    _moved: IO[bytes] | None = None  # their vertices in each state after those

    def write(self, positions: Vectors, frame_ms: float = 0.0, stage: Stage | None = None) -> None:
        super().write(positions, frame_ms, stage)
        self._frame_ms.append(frame_ms)
        self._take_stage()
        with write_errors(self.path):
            if self._moved is None and self._bodies != self._first_bodies:
                # It is closed, and so removed, with the writer.
                self._moved = tempfile.TemporaryFile(dir=self.live_path.parent)  # noqa: SIM115
                self._still_states = self.frames
            if self._moved:
                self._moved.write(self._bodies)

    def _begin(self) -> None:
        super()._begin()
        self._frame_ms, self._views = array("d"), array("d")
        self._take_stage()
        self._first_bodies = self._bodies

    def _take_stage(self) -> None:
        bodies, stage = self._setting.bodies, self._stage
        if stage.view:
            self._views.extend([*stage.view.pose.ravel(), 0, 0, 0, 1, stage.view.field_of_view])
        placing = (
            None if stage.shapes else stage.poses[[each.collider for each in bodies]].tobytes()
        )
        if placing is None or placing != self._placing:
            self._bodies = b"".join(body.vertices(stage).tobytes() for body in bodies)
        self._placing = placing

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
                ("seams", self._setting.seams),
                ("collider_triangles", self._body_triangles()),
                ("frame_ms", np.array(self._frame_ms, np.float64)),
                ("fps", np.array(self._setting.fps, np.int32)),
                ("version", np.array(VERSION, np.int32)),
                *self._camera_arrays(),
            ):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    npy.write_array(entry, np.asarray(values))

    def _camera_arrays(self) -> Iterator[tuple[str, Floats]]:
        if len(views := np.reshape(self._views, (-1, 17))):
            # OpenCV's camera has y down and z forward.
            yield "camera_poses", views[:, :16].reshape(-1, 4, 4) * (1, -1, -1, 1)
            yield "fields_of_view", np.degrees(views[:, 16])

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
        for body in self._setting.bodies:
            triangles.append(body.surface.triangles + start)
            start += len(body.positions)
        return np.concatenate(triangles)
