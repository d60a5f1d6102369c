"""The cloths and the colliders of an export, as they look in a picture."""

import io
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from clothsim.formats.animations.stage import Body
from clothsim.formats.animations.surface import Finish, Surface
from clothsim.model.assembly import Assembly
from clothsim.model.detail import detail_of
from clothsim.model.scene import Scene
from clothsim.render.scenery import parts, surfaces
from clothsim.render.scenery.looks import look_of
from clothsim.render.scenery.shapes import prop_of

_PLANE_REACH = 4.0  # times that of the disc which is drawn for it
_PAINT = Finish(roughness=0.5)


class _Baked(NamedTuple):
    picture: bytes | None  # None where it would be one flat colour
    corner: NDArray[np.float32]  # (2,) of the rectangle of UVs that it covers
    sides: NDArray[np.float32]


class Wardrobe:
    """Bakes each cloth's look once, with the current GL context, and puts it on its surfaces."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._baked = scene, dict[tuple[int, bytes | None], _Baked]()

    def dressed(self, plain: list[Surface], assembly: Assembly) -> list[Surface]:
        """`plain` are the surfaces of this assembly, one for each cloth."""
        shown = detail_of(self._scene, assembly)
        drawn = surfaces.surfaces_of(
            *((shown.scene, shown.assembly) if shown else (self._scene, assembly))
        )
        return [
            self._dressed(surface, [piece for piece in drawn if piece.cloth == number])
            for number, surface in enumerate(plain)
        ]

    def _dressed(self, surface: Surface, pieces: list[parts.Surface]) -> Surface:
        look, count = look_of(self._scene.cloth[pieces[0].cloth]), len(surface.triangles)
        own = np.full(count, -1) if surface.face_textures is None else surface.face_textures
        uvs, chosen = np.empty((count, 3, 2), np.float32), np.full(count, -1, np.int32)
        pictures: list[bytes] = []
        for piece, texture in zip(pieces, np.unique(own), strict=True):
            faces, baked = own == texture, self._bake(look, piece)
            uvs[faces] = (piece.uvs[piece.triangles] - baked.corner) / baked.sides
            if baked.picture:
                chosen[faces] = len(pictures)
                pictures.append(baked.picture)
        finish = Finish(roughness=0.9 - 0.6 * look.gloss**0.5, sheen=look.sheen)
        return replace(
            surface,
            uvs=uvs,
            color=look.front,
            textures=tuple(pictures),
            face_textures=chosen,
            finish=finish,
        )

    def _bake(self, look: parts.Look, piece: parts.Surface) -> _Baked:
        from clothsim.render.passes.baking import baked  # GL loads only once it has a platform.

        if piece.texture and not look.image and look.pattern == "plain":
            return _Baked(piece.texture, np.zeros(2, np.float32), np.ones(2, np.float32))
        if (key := (piece.cloth, piece.texture)) not in self._baked:
            pixels, file = baked(look, piece), io.BytesIO()
            if (pixels != pixels[0, 0]).any():
                Image.fromarray(pixels).save(file, "JPEG", quality=93, subsampling=0)
            sides = np.maximum(np.ptp(piece.uvs, axis=0), np.float32(1e-9))
            self._baked[key] = _Baked(file.getvalue() or None, piece.uvs.min(axis=0), sides)
        return self._baked[key]


def bodies_of(scene: Scene, assembly: Assembly, postured: set[int]) -> tuple[Body, ...]:
    """Every collider that is not hidden. Those that are `postured` change shape."""
    bodies = []
    for number, collider in enumerate(scene.collider):
        prop, mesh = prop_of(collider, number, assembly.start), collider.mesh
        if prop.hidden:
            continue
        shape, pose = prop.shape, collider.pose()[:, :3]
        is_stretched = any(len(set(keyframe.scale)) > 1 for keyframe in collider.keyframes)
        is_rigid = not (is_stretched or number in postured)
        positions = (
            mesh.positions if mesh else shape.positions * (_PLANE_REACH if prop.endless else 1)
        )
        triangles = mesh.triangles if mesh else shape.triangles
        surface = Surface(
            f"collider_{number}",
            slice(0, len(positions)),
            triangles,
            color=prop.color,
            finish=_PAINT,
        )
        if is_rigid:  # It keeps its creases.
            normals = shape.normals @ np.linalg.inv(pose)
            surface = replace(surface, normals=normals[shape.triangles].astype(np.float32))
        if mesh and prop.painted:
            surface = replace(
                surface,
                uvs=mesh.uvs,
                textures=mesh.textures,
                face_textures=mesh.face_textures,
                face_colors=mesh.face_colors,
            )
        bodies.append(Body(number, surface, positions.astype(np.float64), is_rigid))
    return tuple(bodies)
