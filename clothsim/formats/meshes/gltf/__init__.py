"""glTF and GLB: every triangle of the default scene, where its node puts it.

trimesh ignores normalized and sparse accessors and triangle fans, so it is read here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.gltf.document import COMPRESSIONS, DAMAGE, DRACO, Document, Json
from clothsim.formats.meshes.gltf.materials import Material, Materials
from clothsim.formats.meshes.gltf.nodes import INSTANCING, instance_matrices, node_matrices
from clothsim.formats.meshes.gltf.rigging import Piece, is_rigged, read_rig
from clothsim.formats.meshes.polygons import UNRIGGED, Integers, Polygons, check_count, cut_short

Floats = NDArray[np.float64]

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNDERSTOOD = (*COMPRESSIONS, INSTANCING, "KHR_mesh_quantization")
_ONLY_LOOKS = ("_materials_", "_texture_", "_lights_")


class _Copy(NamedTuple):
    node: int
    instance: Floats  # (4, 4), to the node's frame
    matrix: Floats  # (4, 4), to the world


def read(path: Path, limit: int) -> Polygons:
    try:
        document = Document(path)
        notes = list(_extension_notes(document.tables))
        polygons, pieces = _flatten(document, limit)
        if is_rigged(document.tables):
            _add_rig(polygons, document, pieces)
    except ClothsimError:
        raise
    except MemoryError:
        raise ClothsimError("it needs more memory than there is; decimate it") from None
    except DAMAGE:
        raise cut_short("its tables do not match its data") from None
    polygons.notes += notes
    return polygons


def _add_rig(polygons: Polygons, document: Document, pieces: list[Piece]) -> None:
    """A mesh is still of use if its animation is not."""
    try:
        polygons.rig = read_rig(document, pieces)
    except (ClothsimError, *DAMAGE) as error:
        known = error if isinstance(error, ClothsimError) else cut_short("its rig does not fit")
        polygons.notes.append(f"{UNRIGGED}{known}")


def _extension_notes(tables: Json) -> Iterator[str]:
    for name in tables.get("extensionsRequired", []):
        if name in _UNDERSTOOD or any(word in name for word in _ONLY_LOOKS):
            continue
        if "compression" in name:
            raise ClothsimError(f"it needs {name:.60}; export it without compression")
        yield f"ignored the extension {name:.60}, which it needs"


def _flatten(document: Document, limit: int) -> tuple[Polygons, list[Piece]]:
    materials = Materials(document)
    positions, triangles, uvs, objects, textures, colours = [], [], [], [], [], []
    vertex_count = face_count = object_count = 0
    has_uvs, pieces = False, []
    for mesh, copies in _placements(document, limit):
        primitives = [
            primitive
            for primitive in mesh["primitives"]
            if primitive.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
            and "POSITION" in primitive["attributes"]
        ]
        users = Counter(primitive["attributes"]["POSITION"] for primitive in primitives)
        for primitive in primitives:
            material = materials.of(primitive)
            is_shared = users[primitive["attributes"]["POSITION"]] > 1
            points, faces, corner_uvs, used = _surface(
                document, primitive, material, is_shared, limit
            )
            face_count += len(copies) * len(faces)
            # A surface has at least half as many vertices as faces.
            check_count(max(vertex_count + len(copies) * len(points), face_count // 2), limit)
            has_uvs |= corner_uvs is not None
            for number, (node, instance, matrix) in enumerate(copies, object_count):
                pieces.append(Piece(node, instance, primitive, points, used))
                order = [2, 1, 0] if np.linalg.det(matrix) < 0 else [0, 1, 2]  # Keep the front.
                positions.append(points @ matrix[:3, :3].T + matrix[:3, 3])
                triangles.append(faces[:, order] + vertex_count)
                uvs.append(
                    np.zeros((*faces.shape, 2)) if corner_uvs is None else corner_uvs[:, order]
                )
                objects.append(np.full(len(faces), number))
                textures.append(np.full(len(faces), -1 if corner_uvs is None else material.texture))
                colours.append(np.broadcast_to(material.colour, faces.shape))
                vertex_count += len(points)
        object_count += len(copies)
    if not face_count:
        raise ClothsimError("its scene has no triangles")
    polygons = Polygons(
        np.concatenate(positions),
        np.concatenate(triangles).ravel(),
        np.full(face_count, 3),
        np.concatenate(uvs, dtype=np.float32).reshape(-1, 2) if has_uvs else None,
        face_objects=np.concatenate(objects),
        textures=materials.pictures,
        face_textures=np.concatenate(textures),
        face_colors=np.concatenate(colours) if any((c[:1] >= 0).any() for c in colours) else None,
        notes=materials.notes,
    )
    return polygons, pieces


def _placements(document: Document, limit: int) -> list[tuple[Json, list[_Copy]]]:
    """Each mesh that is drawn, in the file's order, with its copies."""
    if not document.tables.get("nodes"):
        return [
            (mesh, [_Copy(0, np.eye(4), np.eye(4))]) for mesh in document.tables.get("meshes", [])
        ]
    copies, count = defaultdict[int, list[_Copy]](list), 0
    for index, matrix in node_matrices(document).items():
        if "mesh" in (node := document.item("nodes", index)):
            instances = instance_matrices(document, node, limit)
            check_count(count := count + len(instances), limit)
            copies[node["mesh"]] += map(_Copy, repeat(index), instances, matrix @ instances)
    return [(document.item("meshes", number), copies[number]) for number in sorted(copies)]


def _surface(
    document: Document, primitive: Json, material: Material, is_shared: bool, limit: int
) -> tuple[Floats, Integers, Floats | None, Integers | slice]:
    """A primitive's (vertices, 3) positions, (faces, 3) triangles and (faces, 3, 2) UVs.

    Of positions that it shares with other primitives, it keeps those that it uses, and says which.
    """
    for index in primitive["attributes"].values():
        check_count(document.item("accessors", index)["count"], limit)
    if "indices" in primitive:
        check_count(document.item("accessors", primitive["indices"])["count"] // 6, limit)
    indices, arrays = document.primitive(primitive, "POSITION", material.uv_set)
    points = arrays["POSITION"]
    corners = np.arange(len(points)) if indices is None else indices.astype(np.int64)
    if len(strays := corners[(corners < 0) | (corners >= len(points))]):
        raise ClothsimError(f"a face's vertex index {strays[0]} is out of range")
    is_draco = DRACO in primitive.get("extensions", {})  # It decodes strips to triangles.
    faces = _triangles(corners, _TRIANGLES if is_draco else primitive.get("mode", _TRIANGLES))
    uvs = None
    if material.uv_set in arrays:
        uvs = material.placed(arrays[material.uv_set][faces].astype(np.float64))
    used: Integers | slice = slice(None)
    if is_shared:
        used, renumbered = np.unique(faces, return_inverse=True)
        points, faces = points[used], renumbered.reshape(-1, 3)
    return points.astype(np.float64), faces, uvs, used


def _triangles(corners: Integers, mode: int) -> Integers:
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    if mode == _FAN:
        faces[:, 0] = corners[:1]
    else:
        faces[1::2] = faces[1::2, ::-1]
    return faces
