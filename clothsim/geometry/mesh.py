"""A triangle mesh as checked, read-only arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.rig import Rig
from clothsim.geometry.arrays import numbers
from clothsim.geometry.vectors import area_normals, length

MAXIMUM_VERTICES = 2**23
MAXIMUM_STAND_IN_VERTICES = 500_000
LARGEST_COORDINATE = 1e12
_MOST_STRAY_UVS = 0.4  # the share of the corners that may differ from another at their vertex
_MOST_UV_SPREAD = 30  # the ratio between the UV areas of faces that are equally large
_FEWEST_SCRAPS = 100  # faces; a mesh with fewer is mostly seams, however it is unwrapped


@dataclass(frozen=True, eq=False)
class MeshSource:
    """The file that a mesh was read from, as it was before repair."""

    path: Path  # absolute
    vertices: NDArray[np.int32]  # (the file's vertices,) the repaired vertex that each follows
    triangles: NDArray[np.int32]  # (faces, 3) in the file's numbering
    uvs: NDArray[np.float32] | None  # (faces, 3, 2)
    report: tuple[str, ...] = ()  # what was repaired


@dataclass(frozen=True, eq=False)
class StandIn:
    """An even mesh to simulate in place of another, and where the other's vertices lie on it."""

    mesh: "Mesh"
    faces: NDArray[np.int32]  # (the original's vertices,)
    weights: NDArray[np.float32]  # (the original's vertices, 3), barycentric


class Mesh:
    """The rest shape of a cloth, or the surface of a collider.

    Args:
        positions: (vertices, 3), m.
        triangles: (faces, 3) vertex indices.
        uvs: (vertices, 2) or, where the texture has seams, (faces, 3, 2). The warp runs along u.
        seams: (pairs, 2) vertices to be sewn together. The attribute is (0, 2) without any.
        textures: The contents of PNG or JPEG files. They need `uvs`.
        face_textures: (faces,) which texture each face has, or -1. By default the first.
        face_colors: (faces, 3) linear, or -1 for a face that has none. Only a collider shows them.
        source, rig: Set by the loader.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        uvs: ArrayLike | None = None,
        seams: ArrayLike | None = None,
        *,
        textures: Sequence[bytes] = (),
        face_textures: ArrayLike | None = None,
        face_colors: ArrayLike | None = None,
        source: MeshSource | None = None,
        rig: Rig | None = None,
    ) -> None:
        self.positions: NDArray[np.float64] = numbers(positions).astype(np.float64)
        indices = numbers(triangles)
        for name, array in (("positions", self.positions), ("triangles", indices)):
            if array.ndim != 2 or array.shape[1] != 3 or not len(array):
                raise ClothsimError(f"a mesh's {name} need the shape (N, 3), {_found(array)}")
        if not np.isfinite(self.positions).all():
            raise ClothsimError("the mesh has coordinates that are not finite; export it again")
        if np.abs(self.positions).max() > LARGEST_COORDINATE:
            raise ClothsimError("the mesh has coordinates over 10¹²; give them in metres")
        self.triangles = self._indices("triangles", indices)
        self.uvs = None if uvs is None else self._corner_uvs(numbers(uvs))
        self.seams: NDArray[np.int32] = np.empty((0, 2), np.int32)
        if seams is not None and (pairs := numbers(seams)).size:
            if pairs.ndim != 2 or pairs.shape[1] != 2:
                raise ClothsimError(f"a mesh's seams need the shape (N, 2), {_found(pairs)}")
            self.seams = self._indices("seams", pairs)
        self.textures = tuple(textures) if isinstance(textures, Iterable) else (textures,)
        if not all(isinstance(each, bytes | bytearray | memoryview) for each in self.textures):
            raise ClothsimError("a mesh's textures need a list of the bytes of PNG or JPEG files")
        self.face_textures = self._face_textures(face_textures)
        self.face_colors = None if face_colors is None else numbers(face_colors).astype(np.float32)
        if self.face_colors is not None and self.face_colors.shape != self.triangles.shape:
            raise ClothsimError("a mesh's colours need three numbers for each face")
        self.source, self.rig = source, rig
        self.files: tuple[Path, ...] = ()  # all that were read for it, such as its textures
        self.stand_ins: dict[float, StandIn] = {}  # the latest few, by spacing
        for fixed in (self.positions, self.triangles, self.seams):
            fixed.flags.writeable = False

    @cached_property
    def area(self) -> float:
        first, second, third = self.positions[self.triangles.T]
        return float(np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2)

    @cached_property
    def is_unwrapped(self) -> bool:
        """Whether its UVs lay it out in whole pieces, and not in scraps as a light map's do."""
        if self.uvs is None or not np.ptp(self.uvs, axis=(0, 1)).any():
            return False
        one = np.empty((len(self), 2), np.float32)
        one[self.triangles] = self.uvs
        strays = (one[self.triangles] != self.uvs).any(axis=2)
        # Scraps that were subdivided have few seams, but each still has a scale of its own.
        some = slice(None, None, len(self.triangles) // 10_000 + 1)
        areas = length(area_normals(self.positions[self.triangles[some]]))
        scales = np.abs(np.linalg.det(np.diff(self.uvs[some], axis=1))) / (areas + 1e-30)
        low, high = np.quantile(scales[scales > 0] if scales.any() else 1, (0.1, 0.9))
        is_whole = strays.mean() < _MOST_STRAY_UVS and high < _MOST_UV_SPREAD * low
        return bool(is_whole or len(self.triangles) < _FEWEST_SCRAPS)

    @property
    def clips(self) -> tuple[str, ...]:
        """The names of the animations in its file. One without a name has its number."""
        clips = self.rig.clips if self.rig else ()
        return tuple(clip.name or str(number) for number, clip in enumerate(clips))

    def order_among(self, count: int) -> NDArray[np.intp] | slice:
        """Its vertices' places in a list of so many: of its file's, or of its own."""
        source = self.source
        if source and count == len(source.vertices):
            order = np.zeros(len(self), np.intp)
            copies = np.unique(source.triangles)[::-1]  # Of those that were welded, the first.
            order[source.vertices[copies]] = copies
            return order
        if count == len(self):
            return slice(None)
        has_more = source and len(source.vertices) != len(self)
        more = f", or {len(source.vertices):,} in its file" if source and has_more else ""
        raise ClothsimError(
            f"{count:,} vertices do not fit the mesh, which has {len(self):,}{more}"
        )

    def _indices(self, name: str, indices: NDArray[np.integer]) -> NDArray[np.int32]:
        if indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= len(self):
            raise ClothsimError(f"a mesh's {name} need indices from 0 to {len(self) - 1}")
        return indices.astype(np.int32)

    def _corner_uvs(self, uvs: NDArray[np.number]) -> NDArray[np.float32]:
        if uvs.shape == (len(self), 2):
            uvs = uvs[self.triangles]
        if (
            uvs.shape != (len(self.triangles), 3, 2)
            or not (np.abs(uvs) <= LARGEST_COORDINATE).all()
        ):
            raise ClothsimError("a mesh's UVs need two finite numbers a vertex or a face corner")
        return uvs.astype(np.float32)

    def _face_textures(self, given: ArrayLike | None) -> NDArray[np.int32]:
        faces = len(self.triangles)
        if not self.textures:
            return np.full(faces, -1, np.int32)
        chosen = np.zeros(faces, np.int32) if given is None else numbers(given)
        if self.uvs is None or chosen.shape != (faces,) or not chosen.max() < len(self.textures):
            raise ClothsimError("a mesh's textures need UVs, and a valid index for each face")
        return np.maximum(chosen, -1).astype(np.int32)

    def __len__(self) -> int:
        return len(self.positions)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Mesh)
            and np.array_equal(self.positions, other.positions)
            and np.array_equal(self.triangles, other.triangles)
            and np.array_equal(np.asarray(self.uvs), np.asarray(other.uvs))
            and np.array_equal(self.seams, other.seams)
            and np.array_equal(self.face_textures, other.face_textures)
            and np.array_equal(np.asarray(self.face_colors), np.asarray(other.face_colors))
            and self.textures == other.textures
            and (self.rig and self.rig.digest) == (other.rig and other.rig.digest)
        )

    def __hash__(self) -> int:
        return hash((len(self), len(self.triangles)))

    def __repr__(self) -> str:
        return f"Mesh({len(self)} vertices, {len(self.triangles)} triangles)"


def _found(array: NDArray[np.number]) -> str:
    return "with a number in every place" if np.isnan(array).all() else f"not {array.shape}"
