"""The cloths cut into the pieces that are drawn: by texture, and along the seams of the UVs."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.mesh import Mesh
from clothsim.geometry.vectors import area_normals
from clothsim.model.assembly import Assembly
from clothsim.model.motion import untransformed
from clothsim.model.scene import Cloth, Scene
from clothsim.render.scenery.parts import PrintArea, Surface


def surfaces_of(scene: Scene, assembly: Assembly) -> tuple[Surface, ...]:
    surfaces = []
    for number, (cloth, part) in enumerate(zip(scene.cloth, assembly.parts, strict=True)):
        triangles = assembly.fronted(assembly.triangles[part.triangles], part.triangles)
        mesh, turned = cloth.surface, assembly.turned[part.triangles]
        if mesh is not None and mesh.uvs is not None and _has_usable_uvs(cloth.mesh or mesh):
            uvs = assembly.fronted(mesh.uvs, part.triangles)
            if cloth.panels:  # Their u runs along the grain, which is up in a print.
                uvs = uvs[..., ::-1].copy()
                uvs[~turned, :, 0] *= -1
            area = _front_panel(cloth, assembly.positions[triangles], uvs)
            mapped = _mapped(number, mesh, triangles, uvs)
            surfaces += [replace(surface, print_area=area) for surface in mapped]
            continue
        flat = assembly.uvs[part.vertices]
        if mesh is not None:  # Seen along the axis in which it is thinnest.
            own = untransformed(assembly.positions[part.vertices], cloth.placement())
            own *= np.linalg.norm(cloth.placement()[:, :3], axis=0)
            flat = np.delete(own, np.ptp(own, axis=0).argmin(), axis=1).astype(np.float32)
        sides = np.maximum(np.ptp(flat, axis=0), 1e-9)
        uvs = (flat - flat.min(axis=0)) / sides
        if cloth.grid:
            uvs[:, 1] = 1 - uvs[:, 1]  # A grid's first row is the top of its picture.
            if turned.all():
                uvs[:, 0] = 1 - uvs[:, 0]  # Its back is the outside.
        start, stop = part.vertices.start, part.vertices.stop
        vertices = np.arange(start, stop, dtype=np.int32)
        weave, area = _centred(flat, flat), PrintArea(aspect=float(sides[0] / sides[1]))
        surfaces.append(Surface(number, vertices, triangles - start, weave, uvs, print_area=area))
    return tuple(surfaces)


def _has_usable_uvs(mesh: Mesh) -> bool:
    return mesh.is_unwrapped or bool(mesh.textures)


def _front_panel(cloth: Cloth, corners: NDArray[np.float32], uvs: NDArray[np.float32]) -> PrintArea:
    """The panel that shows most from +Z, or else the largest. Both arrays are (faces, 3, ...)."""
    if not cloth.panels:
        return PrintArea()
    panels, normals = cloth.panels.meshed(cloth.own_spacing).face_panels, area_normals(corners)
    shown = np.bincount(panels, normals[:, 2] + 0.1 * np.linalg.norm(normals, axis=1))
    corners, uvs = corners[panels == shown.argmax()], uvs[panels == shown.argmax()]
    low, high = uvs.min(axis=(0, 1)), uvs.max(axis=(0, 1))
    along = np.linalg.solve(uvs[0, 1:] - uvs[0, 0], corners[0, 1:] - corners[0, 0])
    width, height = (high - low) * np.linalg.norm(along, axis=1)
    return PrintArea(tuple((low + high) / 2), tuple(high - low), float(width / height))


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
