"""What stays the same from frame to frame of an animation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.colours import linear

Indices = NDArray[np.int32]
Vectors = NDArray[np.float32]


class Finish(NamedTuple):
    roughness: float = 0.9
    sheen: float = 0.0


class Material(NamedTuple):
    name: str
    faces: Indices  # (faces that have it,)
    color: list[float]  # linear; a factor on any texture
    texture: bytes | None  # a PNG or JPEG file
    finish: Finish


@dataclass(frozen=True)
class Original:
    """A surface as its file has it, before repair."""

    vertices: Indices  # (the file's vertices,) the surface's vertex that each follows
    triangles: Indices  # (faces, 3) in the file's numbering
    uvs: Vectors | None  # (faces, 3, 2)


@dataclass(frozen=True)
class Surface:
    """One cloth or collider."""

    name: str  # letters, digits and underscores, which every format allows
    vertices: slice  # of a frame's positions
    triangles: Indices  # (faces, 3), counted from the surface's first vertex
    uvs: Vectors | None = None  # (faces, 3, 2); v runs up the picture
    color: tuple[float, float, float] = (0.8, 0.8, 0.8)  # sRGB
    textures: tuple[bytes, ...] = ()  # PNG or JPEG files
    face_textures: Indices | None = None  # (faces,) index into `textures`, or -1
    original: Original | None = None
    # From the simulated vertices to its own, if they differ. All surfaces have one, or none has.
    carry: Callable[[Vectors], Vectors] | None = None
    face_colors: Vectors | None = None  # (faces, 3) linear, in place of `color` unless negative
    normals: Vectors | None = None  # (faces, 3, 3), if it never changes shape
    finish: Finish | None = None  # Without one, only glTF gives it materials.

    @property
    def linear_color(self) -> list[float]:
        return linear(self.color)

    def materials(self) -> list[Material]:
        """One for each texture and colour that its faces have."""
        keys = np.full((len(self.triangles), 4), -1.0)
        if self.face_textures is not None:
            keys[:, 0] = self.face_textures
        if self.face_colors is not None:
            keys[:, 1:] = self.face_colors
        is_one = (keys == keys[0]).all()
        kinds, chosen = (
            (keys[:1], np.zeros(len(keys)))
            if is_one
            else np.unique(keys, axis=0, return_inverse=True)
        )
        materials = []
        for number, (texture, *own) in enumerate(kinds.tolist()):
            picture = self.textures[int(texture)] if texture >= 0 else None
            colour = own if own[0] >= 0 else [1.0] * 3 if picture else self.linear_color
            name = self.name if is_one else f"{self.name}_{number}"
            faces = np.flatnonzero(chosen == number).astype(np.int32)
            materials.append(Material(name, faces, colour, picture, self.finish or Finish()))
        return materials


def split_by_uv(triangles: Indices, uvs: Vectors) -> tuple[Indices, Vectors, Indices]:
    """Copy each vertex once for each UV that it has, keeping their order.

    The (faces, 3, 2) UVs may have further columns, such as normals.

    Returns (copies,) the vertex that each copies, (copies, 2) UVs and (faces, 3) copies.
    """
    vertices, flat = triangles.ravel(), uvs.reshape(triangles.size, -1)
    order = np.lexsort((*flat.T[::-1], vertices))
    vertices, flat = vertices[order], flat[order]
    is_new = np.append(True, (vertices[1:] != vertices[:-1]) | (flat[1:] != flat[:-1]).any(axis=1))
    copies = np.empty(len(order), np.int32)
    copies[order] = np.cumsum(is_new) - 1
    return vertices[is_new], flat[is_new], copies.reshape(-1, 3)
