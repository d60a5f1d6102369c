"""PLY, as text or binary.

trimesh refuses binary files that mix triangles and quads, as Blender writes them, and splits
concave faces wrongly, so it is parsed here.
"""

import re
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import Integers, Polygons, check_count, cut_short
from clothsim.formats.meshes.textures import as_texture, read_beside
from clothsim.formats.text import decode_text, plain_bytes

_TYPES = {
    name: code
    for code, names in {
        "i1": "char int8",
        "u1": "uchar uint8",
        "i2": "short int16",
        "u2": "ushort uint16",
        "i4": "int int32",
        "u4": "uint uint32",
        "i8": "int64",
        "u8": "uint64",
        "f4": "float float32",
        "f8": "double float64",
    }.items()
    for name in names.split()
}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# Each property's values, one record after another, and how many each record has.
Columns = dict[str, tuple[NDArray[Any], Integers]]


@dataclass(frozen=True)
class _Property:
    name: str
    kind: np.dtype[Any]
    length_kind: np.dtype[Any] | None  # for a list


def read(path: Path, limit: int) -> Polygons:
    content = path.read_bytes()
    if b"format binary" not in content[:4096]:
        content = plain_bytes(content)
    if not content.lstrip().lower().startswith(b"ply"):
        raise ClothsimError("it is not a PLY mesh")
    end = re.search(rb"end_header *\r?\n", content)
    if end is None:
        raise cut_short("`end_header` is missing")
    header, body = decode_text(content[: end.start()]), content[end.end() :]
    is_text, elements = _parse_header(header)
    check_count(elements.get("vertex", (0, []))[0], limit)
    if is_text:  # As an array of doubles it can be read like a binary file.
        try:
            with warnings.catch_warnings(action="error"):
                body = np.fromstring(body, sep=" ").tobytes()
        except (ValueError, DeprecationWarning):
            raise cut_short("it has text among its numbers") from None
    tables, offset = {}, 0
    for name, (count, properties) in elements.items():
        try:
            tables[name], offset = _read_element(body, offset, count, properties)
        except (ValueError, OverflowError, struct.error):
            raise cut_short(f"its header promises {count:,} {name} records") from None
    polygons = _polygons(tables.get("vertex", {}), tables.get("face", {}))
    named = re.search(r"^comment\s+TextureFile\s+(.+)$", header, re.MULTILINE | re.IGNORECASE)
    if named and polygons.uvs is not None:
        if texture := as_texture(read_beside(path.parent, named[1])):
            polygons.textures.append(texture)
        else:
            polygons.notes.append(f"could not read the texture {named[1]}")
    return polygons


def _parse_header(header: str) -> tuple[bool, dict[str, tuple[int, list[_Property]]]]:
    elements: dict[str, tuple[int, list[_Property]]] = {}
    properties: list[_Property] = []
    order = "="

    def kind(name: str) -> np.dtype[Any]:
        return np.dtype("f8" if order == "=" else order + _TYPES[name])

    for line in header.split("\n"):
        try:
            match line.lower().split():
                case ["format", name, *_]:
                    order = _ORDERS[name]
                case ["element", name, count]:
                    properties = []
                    elements[name] = int(count), properties
                case ["property", "list", length, item, name]:
                    properties.append(_Property(name, kind(item), kind(length)))
                case ["property", item, name]:
                    properties.append(_Property(name, kind(item), None))
        except (KeyError, ValueError):
            raise cut_short(f"its header has the line {line[:60]!r}") from None
    return order == "=", elements


def _read_element(
    body: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[Columns, int]:
    """Return the element's columns, and where it ends."""
    if not count or not properties:
        return {}, offset
    if not 0 < count <= len(body):
        raise ValueError
    # Usually every record is as long as the first.
    first, end = _walk(body, offset, 1, properties)
    stride = end - offset
    if offset + stride * count <= len(body):
        columns, is_regular = {}, True
        for item, (place, length) in zip(properties, first[0].tolist(), strict=True):
            shape, strides = (count, length), (stride, item.kind.itemsize)
            values = np.ndarray(shape, item.kind, body, place, strides)
            columns[item.name] = values.ravel(), np.full(count, length)
            if (kind := item.length_kind) is not None:
                lengths = np.ndarray(count, kind, body, place - kind.itemsize, stride)
                is_regular &= bool((lengths == length).all())
        if is_regular:
            return columns, offset + stride * count
    layout, end = _walk(body, offset, count, properties)
    columns = {}
    for item, (places, sizes) in zip(properties, layout.transpose(1, 2, 0), strict=True):
        width = item.kind.itemsize
        steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        at_every_byte = np.ndarray(len(body) - width + 1, item.kind, body, 0, 1)
        columns[item.name] = at_every_byte[np.repeat(places, sizes) + steps * width], sizes
    return columns, end


def _walk(
    body: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[Integers, int]:
    """(count, properties, 2): where each record's values start, and their number; and the end."""
    steps = []
    for item in properties:
        kind = item.length_kind
        code = None if kind is None else struct.Struct(kind.str[0].replace("|", "<") + kind.char)
        steps.append((code, item.kind.itemsize))
    found: list[int] = []
    for _ in range(count):
        for code, width in steps:
            length = 1
            if code is not None:
                length = int(code.unpack_from(body, offset)[0])
                offset += code.size
            found += offset, length
            offset += length * width
            if length < 0 or offset > len(body):
                raise ValueError
    return np.array(found).reshape(count, -1, 2), offset


def _polygons(vertices: Columns, faces: Columns) -> Polygons:
    if not set("xyz") <= set(vertices):
        raise ClothsimError("it is not a mesh: it has no vertices with x, y and z")
    positions = np.column_stack([vertices[axis][0] for axis in "xyz"]).astype(np.float64)
    nothing = np.empty(0, np.int64)
    indices, sizes = faces.get("vertex_indices") or faces.get("vertex_index") or (nothing, nothing)
    if not (np.abs(indices) < 2.0**62).all() or (indices % 1).any():
        raise cut_short("a face's vertex index is not a whole number")
    polygons = Polygons(positions, indices.astype(np.int64), sizes)
    for u, v in (("s", "t"), ("u", "v"), ("texture_u", "texture_v")):
        if u in vertices and v in vertices:
            table = np.column_stack([vertices[u][0], vertices[v][0]]).astype(np.float32)
            polygons.uvs = table.take(polygons.corners, axis=0, mode="clip")
    if "texcoord" in faces and np.array_equal(faces["texcoord"][1], 2 * sizes):
        polygons.uvs = faces["texcoord"][0].astype(np.float32).reshape(-1, 2)
    return polygons
