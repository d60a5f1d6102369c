"""One Wavefront OBJ a frame. The vertices keep their order, whatever seams the UVs have."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.animations.surface import Surface, Vectors, split_by_uv
from clothsim.formats.animations.writer import AnimationWriter
from clothsim.formats.output import safe_output
from clothsim.formats.sequences import OBJ_MARK, FileSequence, check_sequence

_ROWS_AT_ONCE = 2**14


class Writer(AnimationWriter):
    bytes_a_vertex = 130
    carries_cuts = True

    @classmethod
    def check_name(cls, path: str | Path, inputs: Sequence[Path], states: int | None) -> Path:
        return check_sequence(Path(path), inputs, states)

    def change_surfaces(self, surfaces: Sequence[Surface]) -> None:
        super().change_surfaces(surfaces)
        self._faces = face_records(surfaces)

    def _begin(self) -> None:
        self._faces = face_records(self._surfaces)
        self._sequence = FileSequence(self.path)
        self.live_path = self._sequence.live_path

    def _append(self, positions: Vectors, index: int) -> None:
        with safe_output(self._sequence.place(index)) as partial:
            write_obj(partial, OBJ_MARK, positions, self._faces)

    def _finish(self) -> None:
        self._sequence.finish(self.frames + 1, replace=True)

    def _abandon(self) -> None:
        if not self.frames:
            self._sequence.place(0).unlink(missing_ok=True)
        self._sequence.finish(self.frames, replace=False)


def write_obj(path: Path, heading: bytes, positions: Vectors, faces: bytes) -> None:
    with path.open("wb") as file:
        file.write(heading)
        file.writelines(_records(b"v %.9g %.9g %.9g\n", positions))  # Nine digits lose no bit.
        file.write(faces)


def face_records(surfaces: Sequence[Surface]) -> bytes:
    """Everything after the `v` lines. Cloths are groups: importers split objects into meshes."""
    text, first_uv = [], 1
    for surface in surfaces:
        corners = surface.triangles + surface.vertices.start + 1
        text.append(b"g %s\ns 1\n" % surface.name.encode())
        if surface.uvs is None:
            text += _records(b"f %d %d %d\n", corners)
            continue
        _, uvs, uv_corners = split_by_uv(surface.triangles, surface.uvs)
        text += _records(b"vt %.9g %.9g\n", uvs)
        text += _records(b"f %d/%d %d/%d %d/%d\n", np.dstack([corners, uv_corners + first_uv]))
        first_uv += len(uvs)
    return b"".join(text)


def _records(form: bytes, rows: NDArray[Any]) -> Iterator[bytes]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE]
        yield form * len(block) % tuple(block.ravel().tolist())
