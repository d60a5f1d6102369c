"""glTF and GLB, through trimesh: every triangle of the default scene, where its node puts it."""

import base64
import io
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import Polygons, check_count, cut_short
from clothsim.formats.meshes.textures import as_texture, read_beside
from clothsim.formats.text import decode_text

Json = dict[str, Any]
_TRIMESH: Any = trimesh  # It is only partly annotated.


def read(path: Path, limit: int) -> Polygons:
    header, binary = _split(path.read_bytes())
    try:
        _check(header, limit)
        buffers = _buffers(header, binary, path.parent)
        pictures, materials, notes = _take_materials(header, buffers, path.parent)
        found = _TRIMESH.exchange.gltf.load_gltf(
            io.BytesIO(json.dumps(header).encode()), resolver=buffers, process=False
        )
        polygons = _flatten(found, materials, limit)
    except ClothsimError:
        raise
    except Exception as error:  # trimesh trusts the tables, so bad ones can raise anything.
        if isinstance(error, MemoryError):
            raise ClothsimError("it needs more memory than there is; decimate it") from None
        raise cut_short("its tables do not match its data") from None
    polygons.textures, polygons.notes = pictures, notes
    return polygons


def _split(content: bytes) -> tuple[Json, bytes]:
    binary = b""
    if content.startswith(b"glTF"):
        version, length, text_length = struct.unpack_from("<4xIII", content.ljust(16))
        if len(content) < max(length, 20):
            raise cut_short(f"it has {len(content):,} bytes, fewer than its header says")
        if version != 2:
            raise ClothsimError(f"it is glTF {version}; export it as glTF 2")
        content, binary = content[20 : 20 + text_length], content[28 + text_length :]
    try:
        header = json.loads(decode_text(content))
    except (ValueError, RecursionError):
        if b'"asset"' in content:
            raise cut_short("its JSON is not complete") from None
        header = None
    if not isinstance(header, dict) or "asset" not in header:
        raise ClothsimError("it is not a glTF mesh")
    return header, binary


def _primitives(header: Json) -> list[Json]:
    return [primitive for mesh in header.get("meshes", []) for primitive in mesh["primitives"]]


def _check(header: Json, limit: int) -> None:
    """Refuse what trimesh would read as zeros."""
    if not str(header["asset"].get("version", 2)).startswith("2"):
        raise ClothsimError("it is not glTF 2; export it again")
    for extension in header.get("extensionsRequired", []):
        if "compression" in extension:
            raise ClothsimError(f"it needs {extension}; export it without compression")
    accessors = header.get("accessors", [])
    used = [accessors[n] for n in {p["attributes"]["POSITION"] for p in _primitives(header)}]
    check_count(sum(accessor["count"] for accessor in used), limit)
    if any("sparse" in accessor or "bufferView" not in accessor for accessor in used):
        raise ClothsimError("its positions are sparse or compressed; export them plainly")
    for accessor in accessors:
        if "bufferView" not in accessor:
            accessor["count"] = 0  # Only morph targets and animations are left to use these.


def _fetch(uri: str, folder: Path) -> bytes | None:
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    return read_beside(folder, unquote(uri))


def _buffers(header: Json, binary: bytes, folder: Path) -> dict[str, bytes]:
    buffers = {}
    for number, buffer in enumerate(header.get("buffers", [])):
        content = _fetch(buffer["uri"], folder) if "uri" in buffer else binary
        if content is None:
            raise ClothsimError(f"its data file {buffer['uri']} is missing; put it beside it")
        if len(content) < buffer["byteLength"]:
            raise cut_short("a buffer is too short")
        buffer["uri"] = str(number)
        buffers[str(number)] = content
    return buffers


def _take_materials(
    header: Json, buffers: dict[str, bytes], folder: Path
) -> tuple[list[bytes], list[tuple[int, Json]], list[str]]:
    """Return the pictures; each material's picture and UV transform; and notes.

    It leaves numbered materials on every primitive, since trimesh drops UVs that have none.
    """
    pictures: list[bytes] = []
    materials, notes = [], []
    slots: dict[int | None, int] = {None: -1}
    listed: list[Json] = [*header.get("materials", []), {}]
    for material in listed:
        colour = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
        source = header["textures"][colour["index"]].get("source") if colour else None
        if source not in slots:
            image = header["images"][source]
            if "uri" in image:
                picture = as_texture(_fetch(image["uri"], folder))
            else:
                view = header["bufferViews"][image["bufferView"]]
                start = view.get("byteOffset", 0)
                picture = as_texture(buffers[str(view["buffer"])][start:][: view["byteLength"]])
            slots[source] = -1 if picture is None else len(pictures)
            if picture is None:
                notes.append(f"could not read the texture {image.get('uri', source)!s:.80}")
            else:
                pictures.append(picture)
        transform = colour.get("extensions", {}).get("KHR_texture_transform", {})
        materials.append((slots[source], transform))
    header["materials"] = [{"name": str(number)} for number in range(len(materials))]
    header.pop("images", None)
    for primitive in _primitives(header):
        primitive.setdefault("material", len(materials) - 1)
    return pictures, materials, notes


def _flatten(found: Json, materials: list[tuple[int, Json]], limit: int) -> Polygons:
    graph = _TRIMESH.scene.transforms.SceneGraph(base_frame=found["base_frame"])
    for edge in found["graph"]:
        graph.update(**edge)
    order = {name: number for number, name in enumerate(found["geometry"])}
    edges = [edge for edge in found["graph"] if edge.get("geometry") in order]
    edges = [edge for edge in edges if "faces" in found["geometry"][edge["geometry"]]]
    if not edges:
        raise ClothsimError("its scene has no triangles")
    check_count(sum(len(found["geometry"][edge["geometry"]]["vertices"]) for edge in edges), limit)
    positions, triangles, uvs, objects, textures = [], [], [], [], []
    owners: dict[str, int] = {}
    count, has_uvs = 0, False
    for edge in sorted(edges, key=lambda edge: order[edge["geometry"]]):
        part, matrix = found["geometry"][edge["geometry"]], graph[edge["frame_to"]][0]
        faces = np.asarray(part["faces"], np.int64)
        if faces.size and faces.max() >= len(part["vertices"]):
            raise ClothsimError(f"a face's vertex index {faces.max()} is out of range")
        if np.linalg.det(matrix) < 0:
            faces = faces[:, ::-1]
        texture, transform = materials[int(part["visual"].material.name)]
        if part["visual"].uv is None:
            uvs.append(np.zeros((faces.size, 2)))
            texture = -1
        else:
            uvs.append(_transformed(np.asarray(part["visual"].uv), transform)[faces.ravel()])
            has_uvs = True
        positions.append(part["vertices"] @ matrix[:3, :3].T + matrix[:3, 3])
        triangles.append(faces + count)
        count += len(part["vertices"])
        # The primitives of one mesh hang under a node of their own.
        owner = edge["frame_from" if part["metadata"]["from_gltf_primitive"] else "frame_to"]
        objects.append(np.full(len(faces), owners.setdefault(owner, len(owners))))
        textures.append(np.full(len(faces), texture))
    corners = np.concatenate(triangles).ravel()
    return Polygons(
        np.concatenate(positions),
        corners,
        np.full(len(corners) // 3, 3),
        np.concatenate(uvs, dtype=np.float32) if has_uvs else None,
        face_objects=np.concatenate(objects),
        face_textures=np.concatenate(textures),
    )


def _transformed(uvs: NDArray[np.float64], transform: Json) -> NDArray[np.float64]:
    if not transform:
        return uvs
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    downward = (uvs * [1, -1] + [0, 1]) * transform.get("scale", 1)  # glTF's v runs down.
    return np.asarray((downward @ turn + transform.get("offset", 0)) * [1, -1] + [0, 1])
