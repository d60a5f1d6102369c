"""Reading mesh files into plain arrays."""

import importlib
import logging
from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import LARGEST_BYTES, Polygons, check_count

_READERS = {".obj": "obj", ".ply": "ply", ".stl": "stl", ".gltf": "gltf", ".glb": "gltf"}
MESH_SUFFIXES = tuple(_READERS)
_LARGEST_COORDINATE = 1e12
# How to get a mesh out of the files that people are likely to try.
_TO_GLTF = "then choose File > Export > glTF 2.0"
_WAYS_OUT = {
    ".blend": f"open it in Blender, {_TO_GLTF}",
    ".fbx": f"in Blender choose File > Import > FBX, {_TO_GLTF}",
    ".abc": f"in Blender choose File > Import > Alembic, {_TO_GLTF}",
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), f"import it into Blender, {_TO_GLTF}"),
    **dict.fromkeys(
        (".3ds", ".c4d", ".dae", ".ma", ".max", ".mb", ".skp", ".zpac", ".zprj"),
        "export it from the program that made it",
    ),
}

# With no handler, Python prints the tracebacks that trimesh logs for what it has coped with.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_polygons(path: Path, limit: int) -> Polygons:
    """Read a mesh of at most `limit` vertices, with finite coordinates and valid indices."""
    try:
        if path.suffix.lower() not in _READERS:
            general = f"not a mesh format; export it as {', '.join(MESH_SUFFIXES)}"
            raise ClothsimError(export_advice(path) or general)
        status = path.stat()
        if not path.is_file():
            raise ClothsimError("not an ordinary file")
        if not status.st_size:
            raise ClothsimError("the file is empty; export it again")
        if status.st_size > LARGEST_BYTES:
            raise ClothsimError("the file is larger than the limit of 4 GiB; decimate the mesh")
        reader = importlib.import_module(f"{__name__}.{_READERS[path.suffix.lower()]}")
        with np.errstate(all="ignore"):  # NaN is refused next, by the vertex.
            polygons: Polygons = reader.read(path, limit)
        _check(polygons, limit)
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror}") from None
    except ClothsimError as error:
        raise ClothsimError(f"{path}: {error}") from None
    return polygons


def export_advice(path: Path) -> str | None:
    """For a 3D format that is not read, how to make a file that is."""
    way = _WAYS_OUT.get(suffix := path.suffix.lower())
    return way and f"clothsim reads {', '.join(MESH_SUFFIXES)}, and not {suffix}; {way}"


def _check(polygons: Polygons, limit: int) -> None:
    count = len(polygons.positions)
    if not count:
        raise ClothsimError("it is not a mesh: it has no vertices")
    if not len(polygons.corners):
        raise ClothsimError("it has vertices but no faces: it is a point cloud, or truncated")
    check_count(count, max(limit, len(polygons.corners)))  # STL's are counted once welded.
    bad = np.flatnonzero(~(np.abs(polygons.positions) < _LARGEST_COORDINATE).all(axis=1))
    if len(bad):
        position = polygons.positions[bad[0]]
        problem = "too large" if np.isfinite(position).all() else "not finite (NaN or infinity)"
        raise ClothsimError(
            f"vertex {bad[0] + 1} has a coordinate that is {problem}: {position.tolist()}; "
            "export the mesh again"
        )
    for index in (polygons.corners.min(), polygons.corners.max()):
        if not 0 <= index < count:
            raise ClothsimError(
                f"a face's vertex index {index} is out of range: there are {count:,} vertices"
            )
    if polygons.uvs is not None and not np.isfinite(polygons.uvs).all():
        polygons.uvs = np.nan_to_num(polygons.uvs, nan=0, posinf=0, neginf=0)
        polygons.notes.append("set UVs that were not finite to 0")
