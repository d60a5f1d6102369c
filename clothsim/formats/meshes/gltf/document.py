"""A glTF 2.0 file as its JSON tables, and the arrays that its accessors describe.

It trusts the tables: a damaged file can raise any of `DAMAGE`.
"""

import base64
import importlib
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import LARGEST_BYTES, cut_short
from clothsim.formats.meshes.textures import read_beside
from clothsim.formats.text import decode_text

Json = dict[str, Any]
DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

DRACO = "KHR_draco_mesh_compression"
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
COMPRESSIONS = (DRACO, *_MESHOPT)

_COMPONENT_TYPES = {
    5120: "<i1",
    5121: "<u1",
    5122: "<i2",
    5123: "<u2",
    5124: "<i4",  # The specification leaves it out, and some exporters write it.
    5125: "<u4",
    5126: "<f4",
}
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def extension(table: Json, *names: str) -> Json:
    """What the first of these extensions adds to a table; empty if it has none of them."""
    found = table.get("extensions", {})
    return next((found[name] for name in names if name in found), {})


class Document:
    """Data is read and decoded when first needed, and then kept: do not change the arrays."""

    def __init__(self, path: Path) -> None:
        self.tables, self._binary = _split(path.read_bytes())
        self._folder = path.parent
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._accessors: dict[int, NDArray[Any]] = {}

    def item(self, table: str, index: int) -> Json:
        """An entry of a top-level table, such as `nodes`."""
        if index < 0:
            raise IndexError(index)
        entry: Json = self.tables[table][index]
        return entry

    def accessor(self, index: int, *, keep: bool = True) -> NDArray[Any]:
        """(count, components), with sparse values filled in and normalized integers as floats."""
        if not keep:
            return self._decoded(self.item("accessors", index))
        if index not in self._accessors:
            self._accessors[index] = self._decoded(self.item("accessors", index))
        return self._accessors[index]

    def primitive(
        self, primitive: Json, *names: str
    ) -> tuple[NDArray[Any] | None, dict[str, NDArray[Any]]]:
        """Its (corners,) indices, if it has any; and those of the named attributes that it has."""
        wanted = {name: index for name, index in primitive["attributes"].items() if name in names}
        indices, arrays = None, {}
        if draco := extension(primitive, DRACO):
            library = _decoder("DracoPy")
            try:
                decoded = library.decode(bytes(self.view(draco["bufferView"])))
            except (library.FileTypeException, RuntimeError):
                raise cut_short("its Draco data cannot be decoded") from None
            indices = decoded.faces.ravel()
            for name in wanted.keys() & draco["attributes"].keys():
                values = decoded.get_attribute_by_unique_id(draco["attributes"][name])["data"]
                arrays[name] = _normalized(values, self.item("accessors", wanted.pop(name)))
        elif "indices" in primitive:
            indices = self.accessor(primitive["indices"]).ravel()
        return indices, arrays | {name: self.accessor(index) for name, index in wanted.items()}

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        if index not in self._views:
            view = self.item("bufferViews", index)
            if packed := extension(view, *_MESHOPT):
                count, stride = packed["count"], packed["byteStride"]
                if count * stride > LARGEST_BYTES:
                    raise ValueError(count)
                rows = _decoder("meshopt").decode_gltf_buffer(
                    bytes(self._stored(packed)), count, stride, packed["mode"], packed.get("filter")
                )
                self._views[index] = memoryview(rows.tobytes())
            else:
                self._views[index] = self._stored(view)
        return self._views[index]

    def fetch(self, uri: str) -> bytes | None:
        """The contents of a data URI, or of a file beside this one; None if there is none."""
        if uri.startswith("data:"):
            return base64.b64decode(unquote(uri.partition(",")[2]))
        return read_beside(self._folder, unquote(uri))

    def _decoded(self, accessor: Json) -> NDArray[Any]:
        shape = accessor["count"], _COMPONENTS[accessor["type"]]
        kind = accessor["componentType"]
        if "bufferView" in accessor:
            values = self._array(accessor, shape, kind)
        else:
            values = np.zeros(shape, _COMPONENT_TYPES[kind])
        if sparse := accessor.get("sparse"):
            count, places = sparse["count"], sparse["indices"]
            rows = self._array(places, (count, 1), places["componentType"]).ravel()
            values = values.copy()
            values[rows] = self._array(sparse["values"], (count, shape[1]), kind)
        return _normalized(values, accessor)

    def _array(self, place: Json, shape: tuple[int, int], component_type: int) -> NDArray[Any]:
        kind, view = np.dtype(_COMPONENT_TYPES[component_type]), place["bufferView"]
        stride = self.item("bufferViews", view).get("byteStride") or kind.itemsize * shape[1]
        offset = place.get("byteOffset", 0)
        if offset < 0 or offset + stride * (shape[0] - 1) >= len(self.view(view)):
            raise cut_short("an accessor runs past its data")
        return np.ndarray(shape, kind, self.view(view), offset, (stride, kind.itemsize))

    def _stored(self, view: Json) -> memoryview:
        if (index := view["buffer"]) not in self._buffers:
            buffer = self.item("buffers", index)
            content = self.fetch(buffer["uri"]) if "uri" in buffer else self._binary
            if content is None:
                raise ClothsimError(f"its data file {buffer['uri']} is missing; put it beside it")
            if len(content) < buffer["byteLength"]:
                raise cut_short("a buffer is too short")
            self._buffers[index] = memoryview(content)
        return self._buffers[index][view.get("byteOffset", 0) :][: view["byteLength"]]


def _normalized(values: NDArray[Any], accessor: Json) -> NDArray[Any]:
    """Normalized integers stand for 0 to 1, or if they are signed for -1 to 1."""
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    return np.asarray(values / np.iinfo(values.dtype).max).clip(min=-1)


def _split(content: bytes) -> tuple[Json, memoryview]:
    """The tables, and the binary chunk of a GLB."""
    binary = memoryview(b"")
    if content.startswith(b"glTF"):
        version, length, text_length = struct.unpack_from("<4xIII", content.ljust(16))
        if len(content) < max(length, 20):
            raise cut_short(f"it has {len(content):,} bytes, fewer than its header says")
        if version != 2:
            raise ClothsimError(f"it is glTF {version}; export it as glTF 2")
        content, binary = content[20 : 20 + text_length], memoryview(content)[28 + text_length :]
    try:
        tables = json.loads(decode_text(content))
    except (ValueError, RecursionError):
        if b'"asset"' in content:
            raise cut_short("its JSON is not complete") from None
        tables = None
    if not isinstance(tables, dict) or "asset" not in tables:
        raise ClothsimError("it is not a glTF mesh")
    if not str(tables["asset"].get("version", 2)).startswith("2"):
        raise ClothsimError("it is not glTF 2; export it again")
    return tables, binary


def _decoder(package: str) -> Any:
    """Neither has a wheel for Windows on Arm."""
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError:
        raise ClothsimError(
            f"it is compressed, and {package} is not installed; export it without compression"
        ) from None
