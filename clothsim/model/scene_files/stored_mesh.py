"""A mesh kept exactly as it is, for those that no mesh file would give back."""

import hashlib
import itertools
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.archive import Arrays, from_folder, in_folder, read_archive, write_archive
from clothsim.formats.meshes.rig import Clip, Rig, arrays_of
from clothsim.geometry.mesh import Mesh, MeshSource, StandIn
from clothsim.geometry.rigging.sampling import Sampler
from clothsim.geometry.rigging.skinning import skinned

SUFFIX = ".npz"
_VERSION = 1


def mesh_arrays(mesh: Mesh) -> Arrays:
    arrays: Arrays = {"positions": mesh.positions, "triangles": mesh.triangles, "seams": mesh.seams}
    if mesh.uvs is not None:
        arrays["uvs"] = mesh.uvs
    if mesh.textures:
        arrays["face_textures"] = mesh.face_textures
    for number, texture in enumerate(mesh.textures):
        arrays[f"texture_{number}"] = np.frombuffer(texture, np.uint8)
    if (source := mesh.source) is not None:
        # Only the name: a file that is passed on should not tell where its author keeps things.
        arrays["source_name"] = np.array(source.path.name)
        arrays["source_vertices"], arrays["source_triangles"] = source.vertices, source.triangles
        if source.uvs is not None:
            arrays["source_uvs"] = source.uvs
    if mesh.face_colors is not None:
        arrays["face_colors"] = mesh.face_colors
    if mesh.rig:
        arrays |= in_folder("rig", arrays_of(mesh.rig))
        for number, clip in enumerate(mesh.rig.clips):
            arrays |= in_folder(f"clip_{number}", arrays_of(clip))
    return arrays


def mesh_from_arrays(arrays: Arrays, folder: Path) -> Mesh:
    """The inverse of `mesh_arrays`. The file that it came from is taken to be in `folder`."""
    source = None
    if "source_name" in arrays:
        vertices = arrays["source_vertices"]
        if vertices.min() < 0 or vertices.max() >= len(arrays["positions"]):
            raise ClothsimError("a mesh's source vertices are out of range")
        path = folder.absolute() / Path(str(arrays["source_name"])).name
        source = MeshSource(path, vertices, arrays["source_triangles"], arrays.get("source_uvs"))
    textures = sum(name.startswith("texture_") for name in arrays)
    return Mesh(
        arrays["positions"],
        arrays["triangles"],
        arrays.get("uvs"),
        arrays["seams"],
        textures=[arrays[f"texture_{number}"].tobytes() for number in range(textures)],
        face_textures=arrays.get("face_textures"),
        face_colors=arrays.get("face_colors"),
        source=source,
        rig=_rig_from_arrays(arrays),
    )


def _rig_from_arrays(arrays: Arrays) -> Rig | None:
    if not (own := from_folder("rig", arrays)):
        return None
    clips: list[Clip] = []
    while f"clip_{len(clips)}/name" in arrays:
        found: dict[str, Any] = {
            field.name: arrays[f"clip_{len(clips)}/{field.name}"] for field in fields(Clip)
        }
        clips.append(Clip(str(found.pop("name")), **found))
    rig = Rig(**own, clips=tuple(clips))
    # Trying it out shows damage now, and not in the middle of a run.
    has_order = (rig.parents < np.arange(len(rig.parents))).all() and rig.parents.min() >= -1
    if not (has_order and 0 <= rig.bones.min() <= rig.bones.max() < len(rig.binds)):
        raise ClothsimError("a mesh's rig is out of range")
    tried: list[Any] = [Sampler(rig, clip).channels(0) for clip in clips] + [
        skinned(rig, rig.rest + 1)
    ]
    tried += [values for clip in clips for values in (clip.times, clip.values, clip.tangents)]
    if len(rig.points) != len(arrays["positions"]) or not all(np.isfinite(x).all() for x in tried):
        raise ClothsimError("a mesh's rig does not fit it")
    return rig


def stand_in_arrays(mesh: Mesh, stand_ins: Collection[StandIn | None]) -> Arrays:
    """Those of the `stand_ins` that are this mesh's, for a state that belongs to their vertices."""
    arrays: Arrays = {}
    wanted = [(spacing, each) for spacing, each in mesh.stand_ins.items() if each in stand_ins]
    for number, (spacing, each) in enumerate(wanted):
        own = {"spacing": np.array(spacing), "faces": each.faces, "weights": each.weights}
        shape = mesh_arrays(each.mesh).items()  # The pictures are the mesh's own.
        own |= {name: values for name, values in shape if not name.startswith("texture_")}
        arrays |= in_folder(f"stand_in_{number}", own)
    return arrays


def with_stand_ins(mesh: Mesh, arrays: Arrays) -> Mesh:
    """Give the mesh back what `stand_in_arrays` took, in place of any that would be built now."""
    textures = {name: values for name, values in arrays.items() if name.startswith("texture_")}
    for number in itertools.count():
        if not (own := from_folder(f"stand_in_{number}", arrays)):
            break
        shape, faces, weights = (
            mesh_from_arrays(own | textures, Path()),
            own["faces"],
            own["weights"],
        )
        corners = shape.triangles[faces]
        if not (corners.shape == weights.shape == (len(mesh), 3) and (abs(weights) < 2).all()):
            raise ClothsimError("a mesh's stand-in does not fit it")
        mesh.stand_ins[float(own["spacing"])] = StandIn(shape, faces, weights.astype(np.float32))
    return mesh


def store_mesh(mesh: Mesh, scene_path: Path) -> Path:
    return store_beside(scene_path, "mesh", _VERSION, mesh_arrays(mesh))


def store_beside(scene_path: Path, kind: str, version: int, arrays: Arrays) -> Path:
    """Write an archive that is named for its contents, so that no other scene's is replaced."""
    digest = hashlib.sha256()
    for name, values in arrays.items():
        digest.update(name.encode() + values.tobytes())
    stem = scene_path.stem.encode(errors="ignore")[:200].decode(errors="ignore")
    path = scene_path.with_name(f"{stem}.{digest.hexdigest()[:12]}{SUFFIX}")
    write_archive(path, kind, version, arrays)
    return path


def load_stored_mesh(path: Path) -> Mesh:
    with read_archive(path, "mesh", _VERSION) as arrays:
        return mesh_from_arrays(arrays, path.parent)
