"""glTF and GLB, with a morph target for each step.

The libraries hold the whole buffer in memory, so it is written here.
"""

import base64
import itertools
import json
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.animations.gltf_document import Document, SplitSurface
from clothsim.formats.animations.spool import SpooledWriter
from clothsim.formats.animations.stage import Stage
from clothsim.formats.animations.surface import Vectors

# A GLB counts its bytes in 32 bits. The rest is left for the JSON and the textures.
_MOST_BYTES = 2**32 - 2**28
_MOST_STATES = 2**16  # The weights, states × targets, are counted in 32 bits too.
_BYTES_A_STORED_VERTEX = 24


class Writer(SpooledWriter):
    bytes_a_vertex = 48

    @classmethod
    def check(cls, path: str | Path, states: int, vertices: int) -> Path:
        _check_length(states, vertices)
        return super().check(path, states, vertices)

    def _append(self, positions: Vectors, index: int) -> None:
        """The bodies that change shape are spooled after the cloth."""
        setting, stage = self._setting, self._stage
        shaped = [body for body in setting.bodies if not body.is_rigid]
        surfaces, count = list(self._surfaces), len(positions)
        positions = np.concatenate([positions, *(body.vertices(stage) for body in shaped)])
        if not index:
            for body in shaped:
                span = slice(count, count := count + len(body.positions))
                surfaces.append(replace(body.surface, vertices=span))
            self._parts = [SplitSurface(surface, positions) for surface in surfaces]
            self._stages: list[Stage] = []
        if stage.view or len(shaped) < len(setting.bodies):
            self._stages.append(stage._replace(shapes={}))
        _check_length(index + 1, sum(len(part.start) for part in self._parts))
        if not np.isfinite(positions).all():
            raise ClothsimError(f"frame {index} is not finite, which glTF cannot hold")
        super()._append(positions, index)

    def _pack(self, partial: Path) -> None:
        bounds = np.empty((self.frames, len(self._parts), 2, 3), np.float32)
        for row, state in zip(bounds, self._steps(), strict=True):
            for box, part in zip(row, self._parts, strict=True):
                moves = np.ascontiguousarray((part.positions(state) - part.start).T)
                box[:] = moves.min(axis=1), moves.max(axis=1)
        document = Document(self._parts, bounds, self._setting, self._stages[: self.frames + 1])
        data = itertools.chain(document.constants, self._targets(self._parts))
        with partial.open("wb") as file:
            write = _write_binary if self.path.suffix.lower() == ".glb" else _write_text
            write(file, document, data)

    def _steps(self) -> Iterator[Vectors]:
        return itertools.islice(self._states(), 1, None)

    def _targets(self, parts: Sequence[SplitSurface]) -> Iterator[bytes]:
        for state in self._steps():
            for part in parts:
                yield (part.positions(state) - part.start).tobytes()
                yield (part.normals(state) - part.start_normals).tobytes()


def _check_length(states: int, vertices: int) -> None:
    most = min(_MOST_BYTES // (vertices * _BYTES_A_STORED_VERTEX), _MOST_STATES)
    if states > most:
        raise ClothsimError(
            f"glTF holds at most {most - 1:,} frames of this cloth; use fewer, or write .usd"
        )


def _write_binary(file: BinaryIO, document: Document, data: Iterable[bytes]) -> None:
    text = json.dumps(document.json, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    length = 28 + len(text) + document.length
    if length >= 2**32:
        raise ClothsimError("a GLB holds at most 4 GiB; use fewer frames, or write .usd or .pc2")
    file.write(struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON") + text)
    file.write(struct.pack("<I4s", document.length, b"BIN"))
    file.writelines(data)


def _write_text(file: BinaryIO, document: Document, data: Iterable[bytes]) -> None:
    """The data goes inside, so that there is one file to replace and to pass on."""
    scheme = "data:application/octet-stream;base64,"
    document.json["buffers"][0]["uri"] = scheme
    before, _, after = json.dumps(document.json, separators=(",", ":")).partition(scheme)
    file.write((before + scheme).encode())
    rest = b""
    for piece in data:
        rest += piece
        whole = len(rest) - len(rest) % 3
        file.write(base64.b64encode(rest[:whole]))
        rest = rest[whole:]
    file.write(base64.b64encode(rest) + after.encode())
