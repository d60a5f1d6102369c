"""The cloths cut into the pieces that are drawn: by texture, and along the seams of the UVs."""

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.mesh import Mesh
from clothsim.model.assembly import Assembly
from clothsim.model.scene import Scene
from clothsim.render.scenery.parts import Surface


def surfaces_of(scene: Scene, assembly: Assembly) -> tuple[Surface, ...]:
    surfaces = []
    for number, (cloth, part) in enumerate(zip(scene.cloth, assembly.parts, strict=True)):
        triangles = assembly.fronted(assembly.triangles[part.triangles], part.triangles)
        mesh, turned = cloth.surface, assembly.turned[part.triangles]
        if mesh is not None and mesh.uvs is not None and np.ptp(mesh.uvs, axis=(0, 1)).any():
            uvs = assembly.fronted(mesh.uvs, part.triangles)
            if cloth.panels:  # Their u runs along the grain, which is up in a print.
                uvs = uvs[..., ::-1].copy()
                uvs[~turned, :, 0] *= -1
            surfaces += _mapped(number, mesh, triangles, uvs)
            continue
        flat = assembly.uvs[part.vertices]
        uvs = (flat - flat.min(axis=0)) / np.maximum(np.ptp(flat, axis=0), 1e-9)
        if cloth.grid:
            uvs[:, 1] = 1 - uvs[:, 1]  # A grid's first row is the top of its picture.
            if turned.all():
                uvs[:, 0] = 1 - uvs[:, 0]  # Its back is the outside.
        start, stop = part.vertices.start, part.vertices.stop
        vertices = np.arange(start, stop, dtype=np.int32)
        surfaces.append(Surface(number, vertices, triangles - start, _centred(flat, flat), uvs))
    return tuple(surfaces)


def _mapped(
    number: int, mesh: Mesh, triangles: NDArray[np.int32], all_uvs: NDArray[np.float32]
) -> list[Surface]:
    surfaces = []
    for texture in np.unique(mesh.face_textures):
        faces = mesh.face_textures == texture
        corners, uvs = triangles[faces].ravel(), all_uvs[faces].reshape(-1, 2)
        # Two sorts of plain integers are several times faster than one of rows.
        _, places = np.unique(np.ascontiguousarray(uvs).view(np.int64).ravel(), return_inverse=True)
        keys = corners.astype(np.int64) << 32 | places
        _, first, points = np.unique(keys, return_index=True, return_inverse=True)
        surfaces.append(
            Surface(
                number,
                corners[first],
                points.reshape(-1, 3).astype(np.int32),
                _centred(uvs[first], all_uvs.reshape(-1, 2)),
                uvs[first],
                mesh.textures[texture] if texture >= 0 else None,
            )
        )
    return surfaces


def _centred(uvs: NDArray[np.float32], whole: NDArray[np.float32]) -> NDArray[np.float32]:
    low, high = whole.min(axis=0), whole.max(axis=0)
    return np.asarray((uvs - (low + high) / 2) / max((high - low).max(), 1e-9), np.float32)
