"""STL, through trimesh. Every triangle has vertices of its own; repair welds them."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange import stl

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import Polygons, check_count, cut_short
from clothsim.formats.text import plain_bytes

_HEADER_BYTES, _FACE_BYTES = 84, 50
_BETWEEN_SOLIDS = re.compile(rb"endsolid[^\n]*+\s++solid[^\n]*")
_TRIMESH: Any = stl  # It has no annotations.


def read(path: Path, limit: int) -> Polygons:
    content = path.read_bytes()
    faces = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    size = _HEADER_BYTES + _FACE_BYTES * faces
    # Binary files often begin with "solid" too, so the size decides. Some are padded.
    if 0 <= len(content) - size < _FACE_BYTES:
        check_count(faces // 2, limit)  # A surface has at least half as many vertices as faces.
        loaded = _TRIMESH.load_stl_binary(io.BytesIO(content[:size]))
    else:
        text = plain_bytes(content).lower()
        if b"\0" in text[:1024]:
            raise ClothsimError(
                f"it is not an STL mesh, or it is truncated: {len(content):,} bytes do not hold "
                f"the {faces:,} triangles of its header; export or copy it again"
            )
        if not text.lstrip().startswith(b"solid"):
            raise ClothsimError("it is not an STL mesh")
        if b"endsolid" not in text[-1024:]:
            raise cut_short("`endsolid` is missing")
        check_count(text.count(b"endfacet") // 2, limit)
        text = _BETWEEN_SOLIDS.sub(b"", text)  # trimesh's time grows with their number squared.
        try:
            loaded = _TRIMESH.load_stl_ascii(io.StringIO(text.decode("ascii", errors="replace")))
        except ValueError:
            raise cut_short("a facet does not have three vertices of three numbers") from None
    solids = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
    positions = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    return Polygons(positions, np.arange(len(positions)), np.full(len(positions) // 3, 3))
