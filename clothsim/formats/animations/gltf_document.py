"""The JSON of a glTF animation, and the layout of the binary data that it describes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.animations.surface import FRAME_RATE, Surface, Vectors, split_by_uv

Json = dict[str, Any]

_FLOAT, _UNSIGNED = 5126, 5125
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
# The weights are a table of states × targets. Beyond 4 MB, only its ones are stored.
_MOST_DENSE_WEIGHTS = 2**20


class SplitSurface:
    """glTF has one UV a vertex, so a vertex on a UV seam is stored once for each side."""

    def __init__(self, surface: Surface, start: Vectors) -> None:
        self.surface, self.uvs, self.triangles = surface, None, surface.triangles
        self._copied = np.arange(surface.vertices.stop - surface.vertices.start, dtype=np.int32)
        if surface.uvs is not None:
            self._copied, self.uvs, self.triangles = split_by_uv(surface.triangles, surface.uvs)
        self.start, self.start_normals = self.positions(start), self.normals(start)

    def positions(self, state: Vectors) -> Vectors:
        return state[self.surface.vertices][self._copied]

    def normals(self, state: Vectors) -> Vectors:
        """Unit vectors, smooth across the UV seams. Without them viewers show facets."""
        points, corners = state[self.surface.vertices].T, self.surface.triangles.T
        a, b, c = (points.take(corner, axis=1) for corner in corners)
        areas = np.cross(b - a, c - a, axis=0)
        sums = np.array(
            [np.bincount(corners.ravel(), np.tile(axis, 3), points.shape[1]) for axis in areas]
        )
        sums[1, ~sums.any(axis=0)] = 1
        units: Vectors = (sums / np.linalg.norm(sums, axis=0)).T[self._copied].astype("<f4")
        return units


class Document:
    """The buffer is `constants`, then for each step and surface the moves and the normals' changes.

    Args:
        bounds: (steps, surfaces, 2, 3), m: the least and the greatest move from the start.
    """

    def __init__(self, parts: Sequence[SplitSurface], bounds: Vectors) -> None:
        self.constants: list[bytes] = []
        self.length = 0
        self._tables: dict[str, list[Json]] = {}
        nodes = [
            self._add("nodes", {"name": part.surface.name, "mesh": self._mesh(part)})
            for part in parts
        ]
        self._add("scenes", {"nodes": nodes})
        if len(bounds):
            self._animate(nodes, len(bounds))
            self._add_targets(parts, bounds)
        self._add("buffers", {"byteLength": self.length})
        asset = {"version": "2.0", "generator": "clothsim"}
        self.json: Json = {"asset": asset, "scene": 0, **self._tables}

    def _add(self, table: str, entry: Json) -> int:
        self._tables.setdefault(table, []).append(entry)
        return len(self._tables[table]) - 1

    def _view(self, length: int, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": self.length, "byteLength": length, **more}
        self.length += length + -length % 4
        return self._add("bufferViews", view)

    def _constant(self, content: bytes, **more: int) -> int:
        self.constants.append(content + bytes(-len(content) % 4))
        return self._view(len(content), **more)

    def _accessor(self, values: NDArray[Any], *, bounded: bool = False, **view: int) -> int:
        is_float = values.dtype.kind == "f"
        values = values.astype("<f4" if is_float else "<u4").reshape(len(values), -1)
        accessor: Json = {
            "bufferView": self._constant(values.tobytes(), **view),
            "componentType": _FLOAT if is_float else _UNSIGNED,
            "count": len(values),
            "type": ("SCALAR", "VEC2", "VEC3")[values.shape[1] - 1],
        }
        if bounded:
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._add("accessors", accessor)

    def _mesh(self, part: SplitSurface) -> int:
        attributes = {
            "POSITION": self._accessor(part.start, bounded=True, target=_VERTEX_DATA),
            "NORMAL": self._accessor(part.start_normals, target=_VERTEX_DATA),
        }
        if part.uvs is not None:
            downward = part.uvs * [1, -1] + [0, 1]
            attributes["TEXCOORD_0"] = self._accessor(downward, target=_VERTEX_DATA)
        surface, chosen = part.surface, part.surface.face_textures
        if chosen is None:
            chosen = np.full(len(part.triangles), -1, np.int32)
        primitives = [
            {
                "attributes": attributes,
                "indices": self._accessor(
                    part.triangles[chosen == texture].ravel(), target=_INDEX_DATA
                ),
                "material": self._material(surface, texture),
            }
            for texture in np.unique(chosen)
        ]
        return self._add("meshes", {"name": surface.name, "primitives": primitives})

    def _material(self, surface: Surface, texture: int) -> int:
        look: Json = {"metallicFactor": 0, "roughnessFactor": 0.9}
        if texture < 0:
            look["baseColorFactor"] = [*surface.linear_color, 1]
        else:
            picture = surface.textures[texture]
            kind = "image/png" if picture.startswith(b"\x89PNG") else "image/jpeg"
            image = self._add("images", {"bufferView": self._constant(picture), "mimeType": kind})
            look["baseColorTexture"] = {"index": self._add("textures", {"source": image})}
        material = {"name": surface.name, "pbrMetallicRoughness": look, "doubleSided": True}
        return self._add("materials", material)

    def _animate(self, nodes: list[int], steps: int) -> None:
        """Each step is a morph target, at full weight at its own time only."""
        times = self._accessor(np.arange(steps + 1) / FRAME_RATE, bounded=True)
        count, ones = (steps + 1) * steps, steps + np.arange(steps) * (steps + 1)
        if count <= _MOST_DENSE_WEIGHTS:
            dense = np.zeros(count, np.float32)
            dense[ones] = 1
            weights = self._accessor(dense)
        else:
            places = self._constant(ones.astype("<u4").tobytes())
            sparse = {
                "count": steps,
                "indices": {"bufferView": places, "componentType": _UNSIGNED},
                "values": {"bufferView": self._constant(np.ones(steps, "<f4").tobytes())},
            }
            accessor = {"componentType": _FLOAT, "count": count, "type": "SCALAR", "sparse": sparse}
            weights = self._add("accessors", accessor)
        sampler = {"input": times, "output": weights, "interpolation": "LINEAR"}
        channels = [{"sampler": 0, "target": {"node": node, "path": "weights"}} for node in nodes]
        self._add("animations", {"name": "cloth", "samplers": [sampler], "channels": channels})

    def _add_targets(self, parts: Sequence[SplitSurface], bounds: Vectors) -> None:
        def vectors(count: int, **limits: list[float]) -> int:
            view = self._view(12 * count, target=_VERTEX_DATA)
            accessor = {"bufferView": view, "componentType": _FLOAT, "count": count, "type": "VEC3"}
            return self._add("accessors", accessor | limits)

        for step in bounds.tolist():
            for part, mesh, (low, high) in zip(parts, self._tables["meshes"], step, strict=True):
                count = len(part.start)
                target = {"POSITION": vectors(count, min=low, max=high), "NORMAL": vectors(count)}
                for primitive in mesh["primitives"]:
                    primitive.setdefault("targets", []).append(target)
