"""A running scene's animation, in the format that a file name asks for."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.animations import ANIMATION_FORMATS, AnimationWriter, writer_for
from clothsim.formats.animations.stage import Body, Setting, Stage
from clothsim.formats.animations.surface import Original, Surface
from clothsim.model.assembly import Assembly, Part
from clothsim.model.detail import detail_of
from clothsim.model.scene import Cloth, Scene
from clothsim.model.scene_files.references import input_files

__all__ = [
    "ANIMATION_FORMATS",
    "AnimationWriter",
    "check_animation",
    "open_animation",
    "surfaces_of",
]


def check_animation(
    path: str | Path,
    scene: Scene,
    frames: int | None = None,
    scene_file: Path | None = None,
    *,
    still: bool = False,
) -> Path:
    """Refuse a name, or a number of steps if that is known, that could not be written."""
    kind, frames = writer_for(path, still), 0 if still else frames
    if scene.can_tear and not (still or kind.carries_cuts):
        raise ClothsimError(
            f"this scene's cloth can tear, and {Path(path).suffix} keeps one mesh throughout; "
            "export to NAME.usd or NAME.obj, which can change it, or stop it tearing with "
            "--set cloth.fabric.breaking_strain=none"
        )
    vertices = sum(
        cloth.own_vertex_count if kind.shows_originals else cloth.vertex_count
        for cloth in scene.cloth
    )
    states = None if frames is None else frames + 1
    kind.check_name(path, input_files(scene, scene_file), states)
    return kind.check(path, states or 1, vertices)


def open_animation(
    path: str | Path,
    scene: Scene,
    assembly: Assembly,
    start: NDArray[np.float32],
    frames: int | None = None,
    setting: Setting | None = None,
    surfaces: list[Surface] | None = None,
    *,
    still: bool = False,
) -> AnimationWriter:
    """Begin an animation of at most `frames` steps at the positions `start`, (vertices, 3) in m.

    By default the colliders are where the scene starts them, and the `surfaces` are plain.
    """
    target, kind = check_animation(path, scene, frames, still=still), writer_for(path, still)
    if setting is None:
        setting = Setting(Stage(np.reshape([each.pose() for each in scene.collider], (-1, 3, 4))))
    if not kind.shows_originals:  # It is for judging the simulation, so it has what that had.
        surfaces = _simulated_surfaces(scene, assembly)
        setting = replace(setting, bodies=_mesh_bodies(scene), seams=assembly.seams)
    return kind(
        target, start, surfaces or surfaces_of(scene, assembly), input_files(scene), setting
    )


def _mesh_bodies(scene: Scene) -> tuple[Body, ...]:
    return tuple(
        Body(number, Surface("collider", slice(0, len(mesh)), mesh.triangles), mesh.positions)
        for number, collider in enumerate(scene.collider)
        if (mesh := collider.mesh)
    )


def surfaces_of(scene: Scene, assembly: Assembly) -> list[Surface]:
    """The cloths as they are now, for `AnimationWriter.change_surfaces`."""
    if (detail := detail_of(scene, assembly)) is None:
        return _simulated_surfaces(scene, assembly)
    return [
        replace(surface, carry=partial(detail.cloth_positions, number))
        for number, surface in enumerate(_simulated_surfaces(detail.scene, detail.assembly))
    ]


def _simulated_surfaces(scene: Scene, assembly: Assembly) -> list[Surface]:
    return [
        _surface(number, cloth, part, assembly)
        for number, (cloth, part) in enumerate(zip(scene.cloth, assembly.parts, strict=True))
    ]


def _surface(number: int, cloth: Cloth, part: Part, assembly: Assembly) -> Surface:
    name = f"cloth_{number}"
    triangles = assembly.triangles[part.triangles] - np.int32(part.vertices.start)
    triangles = assembly.fronted(triangles, part.triangles)
    if (mesh := cloth.surface) is None:
        metres = assembly.uvs[part.vertices]
        uvs = (metres - metres.min(axis=0)) / np.ptp(metres, axis=0)
        uvs[:, 1] = 1 - uvs[:, 1]  # So that a picture is not mirrored on the front.
        return Surface(name, part.vertices, triangles, uvs[triangles], cloth.color)
    # The numbering of the mesh's file has no place for the copies that a cut makes.
    source = mesh.source if part.vertices.stop - part.vertices.start == len(mesh) else None
    return Surface(
        name,
        part.vertices,
        triangles,
        None if mesh.uvs is None else assembly.fronted(mesh.uvs, part.triangles),
        cloth.color,
        mesh.textures,
        mesh.face_textures,
        Original(source.vertices, source.triangles, source.uvs) if source else None,
    )
