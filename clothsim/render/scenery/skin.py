"""A mesh collider as it is drawn: in its own colours and textures, whatever shape it takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.mesh import Mesh
from clothsim.geometry.vectors import Floats, area_normals, dot, unit

# Cosines between a face and the mean of those around its corner. A body that bends has few true
# creases, and its fingers and toes are coarse.
_CREASE, _BODY_CREASE = np.cos(np.radians([35, 75]))


class Skin:
    """A vertex becomes several points where its faces differ in UV or colour, or meet at a crease.

    Attributes:
        vertices: (points,) the mesh's vertex that each point follows.
        triangles: (faces, 3) indices of points, in the mesh's order.
        paint: (points, 6), if the mesh has colours or textures: a linear colour, then 1 if the
            point has either of its own, then its UV.
    """

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, owners = mesh, mesh.triangles.ravel()
        corners = mesh.positions[mesh.triangles]
        edges = unit(np.roll(corners, -1, axis=1) - corners)
        angles = np.arccos(np.clip(-dot(edges, np.roll(edges, 1, axis=1)), -1, 1)).ravel()
        self._corners = np.ascontiguousarray(mesh.triangles.T, np.intp)
        # Corners in one group share a normal. One at a crease is alone, and keeps its face's.
        groups = owners.astype(np.intp)
        self._shares = _shares(groups, angles, len(mesh))
        smooth = self._normals(mesh.positions)[mesh.triangles]
        bends = mesh.rig is not None and mesh.rig.weights[:, 1:].any()
        cosines = dot(smooth, unit(area_normals(corners))[:, None])
        sharp = np.flatnonzero(cosines < (_BODY_CREASE if bends else _CREASE))
        groups[sharp] = len(mesh) + np.arange(len(sharp))
        self._shares = _shares(groups, angles, len(mesh) + len(sharp))
        keys, paint = groups, _corner_paint(mesh)
        for column in () if paint is None else paint.T:  # Far quicker than sorting whole rows.
            keys = np.unique(keys << 32 | column.view(np.uint32), return_inverse=True)[1]
        _, first, points = np.unique(keys, return_index=True, return_inverse=True)
        self.vertices, self._point_groups = owners[first], groups[first]
        self.triangles = points.reshape(-1, 3).astype(np.int32)
        self.paint = None if paint is None else paint[first]

    def shaped(self, vertices: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The (points, 3) positions and normals, when the mesh has these (vertices, 3)."""
        normals = self._normals(vertices).take(self._point_groups, axis=0)
        return vertices.take(self.vertices, axis=0).astype(np.float32), normals.astype(np.float32)

    def by_texture(self) -> dict[bytes | None, NDArray[np.int32]]:
        """The triangles that have each picture, or none."""
        chosen, pictures = self.mesh.face_textures, (*self.mesh.textures, None)
        slots = {picture: slot for slot, picture in enumerate(pictures)}  # Some may be alike.
        chosen = np.array([slots[picture] for picture in pictures])[chosen]
        return {pictures[slot]: self.triangles[chosen == slot] for slot in np.unique(chosen)}

    def _normals(self, vertices: Floats) -> Floats:
        """(groups, 3). It is worked out by columns, since a body needs it in every frame."""
        columns = np.ascontiguousarray(vertices.T)
        first, second, third = (columns.take(corner, axis=1) for corner in self._corners)
        (a, b, c), (x, y, z) = second - first, third - first
        faces = np.array([b * z - c * y, c * x - a * z, a * y - b * x]).T
        normals: Floats = unit(self._shares @ unit(faces))
        return normals


def _shares(groups: NDArray[np.intp], angles: Floats, count: int) -> Any:
    """A sparse (groups, faces), in which each face counts by its angle at the corner."""
    from scipy.sparse import csr_array  # Slow to import, and few scenes need it.

    faces = np.arange(len(groups)) // 3
    return csr_array((angles, (groups, faces)), (count, len(groups) // 3))


def _corner_paint(mesh: Mesh) -> NDArray[np.float32] | None:
    if not mesh.textures and mesh.face_colors is None:
        return None
    paint = np.ones((len(mesh.triangles), 3, 6), np.float32)
    is_own = is_textured = mesh.face_textures >= 0
    if mesh.face_colors is not None:
        is_coloured = mesh.face_colors[:, 0] >= 0
        paint[is_coloured, :, :3] = mesh.face_colors[is_coloured, None]
        is_own = is_textured | is_coloured
    paint[..., 3] = is_own[:, None]
    if mesh.uvs is not None:
        paint[is_textured, :, 4:] = mesh.uvs[is_textured]
    return paint.reshape(-1, 6)
