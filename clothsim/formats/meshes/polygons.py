"""What every mesh reader returns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.rig import Rig

Integers = NDArray[np.int64]
LARGEST_BYTES = 4 * 2**30  # of a mesh file, or one that it names
UNRIGGED = "ignored its skin and clips: "  # begins a note, which then says why


@dataclass
class Polygons:
    """A mesh as its file has it, vertices in the file's order."""

    positions: NDArray[np.float64]  # (vertices, 3)
    corners: Integers  # (corners,) vertex indices, face after face
    sizes: Integers  # (faces,) the corners of each face
    uvs: NDArray[np.float32] | None = None  # (corners, 2); v runs up the picture
    lines: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))  # vertex pairs
    face_objects: Integers | None = None  # (faces,) which separate object each belongs to
    textures: list[bytes] = field(default_factory=list)  # picture files
    face_textures: Integers | None = None  # (faces,) index into `textures`, or -1
    face_colors: NDArray[np.float32] | None = None  # (faces, 3) linear; -1 where it has none
    rig: Rig | None = None
    notes: list[str] = field(default_factory=list)  # for the report


def check_count(vertices: int, limit: int) -> None:
    """Refuse a mesh that is too large, before the work of reading it."""
    if vertices > limit:
        raise ClothsimError(
            f"its {vertices:,} vertices are more than the limit of {limit:,}; decimate it"
        )


def cut_short(where: str) -> ClothsimError:
    return ClothsimError(f"the file is truncated or damaged ({where}); export or copy it again")
