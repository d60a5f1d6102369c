"""A mesh kept exactly as it is, for those that no mesh file would give back."""

import hashlib
from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.archive import Arrays, read_archive, write_archive
from clothsim.geometry.mesh import Mesh, MeshSource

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
        source=source,
    )


def store_mesh(mesh: Mesh, scene_path: Path) -> Path:
    """Write it beside a scene, named for its contents so that no other scene's mesh is replaced."""
    arrays, digest = mesh_arrays(mesh), hashlib.sha256()
    for name, values in arrays.items():
        digest.update(name.encode() + values.tobytes())
    stem = scene_path.stem.encode(errors="ignore")[:200].decode(errors="ignore")
    path = scene_path.with_name(f"{stem}.{digest.hexdigest()[:12]}{SUFFIX}")
    write_archive(path, "mesh", _VERSION, arrays)
    return path


def load_stored_mesh(path: Path) -> Mesh:
    with read_archive(path, "mesh", _VERSION) as arrays:
        return mesh_from_arrays(arrays, path.parent)
