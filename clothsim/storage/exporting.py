"""A running scene's animation, in the format that a file name asks for."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.animations import ANIMATION_FORMATS, AnimationWriter, writer_for
from clothsim.formats.animations.surface import Body, Fitting, Original, Poses, Postures, Surface
from clothsim.geometry.rigging.posture import Posture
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
    path: str | Path, scene: Scene, frames: int | None = None, scene_file: Path | None = None
) -> Path:
    """Refuse a name, or a number of steps if that is known, that could not be written."""
    kind = writer_for(path)
    if scene.can_tear and not kind.carries_cuts:
        raise ClothsimError(
            f"this scene's cloth can tear, and {Path(path).suffix} keeps one mesh throughout; "
            "export to NAME.obj, which has a mesh a frame, or stop it tearing with "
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
    poses: Poses | None = None,
    postures: Postures | None = None,
) -> AnimationWriter:
    """Begin an animation of at most `frames` steps at the positions `start`, (vertices, 3) in m.

    The colliders are at `poses` and in `postures`, or else where the scene starts them.
    """
    target = check_animation(path, scene, frames)
    if poses is None:
        poses = np.reshape([collider.pose() for collider in scene.collider], (-1, 3, 4))
    bodies = tuple(
        Body(number, mesh.positions, mesh.triangles, partial(Posture.vertices, mesh=mesh))
        for number, collider in enumerate(scene.collider)
        if (mesh := collider.mesh)
    )
    kind, fitting = writer_for(target), Fitting(assembly.seams, bodies, poses, postures or {})
    surfaces = (surfaces_of if kind.shows_originals else _simulated_surfaces)(scene, assembly)
    return kind(target, start, surfaces, input_files(scene), fitting)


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
