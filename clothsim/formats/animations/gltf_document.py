"""The JSON of a glTF animation, and the layout of the binary data that it describes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.animations.stage import CLIP_PLANES, Floats, Setting, Stage, View
from clothsim.formats.animations.surface import Material, Surface, Vectors, split_by_uv

Json = dict[str, Any]

_FLOAT, _UNSIGNED = 5126, 5125
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
# The weights are a table of states × targets. Beyond 4 MB, only its ones are stored.
_MOST_DENSE_WEIGHTS = 2**20
_SHEEN = 0.2  # glTF's, which is white and covers the cloth, for ours at its strongest


class SplitSurface:
    """glTF has one UV a vertex, so a vertex on a UV seam is stored once for each side."""

    def __init__(self, surface: Surface, start: Vectors) -> None:
        self.surface, self.uvs, self.triangles = surface, None, surface.triangles
        self._copied = np.arange(surface.vertices.stop - surface.vertices.start, dtype=np.int32)
        corners = [each for each in (surface.uvs, surface.normals) if each is not None]
        if corners:
            self._copied, kept, self.triangles = split_by_uv(surface.triangles, np.dstack(corners))
            self.uvs = None if surface.uvs is None else kept[:, :2]
        self.start = self.positions(start)
        self.start_normals = (
            self.normals(start) if surface.normals is None else _unit(kept[:, -3:].T).T
        )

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
        return _unit(sums).T[self._copied]


def _unit(vectors: NDArray[Any]) -> Vectors:
    """Of (3, count). One of no length points up."""
    vectors = np.where(vectors.any(axis=0), vectors, [[0], [1], [0]])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=0), "<f4")


class Document:
    """The buffer is `constants`, then for each step and surface the moves and the normals' changes.

    Args:
        bounds: (steps, surfaces, 2, 3), m: the least and the greatest move from the start.
        stages: One for each state, if there is a camera or a rigid body.
    """

    def __init__(
        self,
        parts: Sequence[SplitSurface],
        bounds: Vectors,
        setting: Setting,
        stages: Sequence[Stage],
    ) -> None:
        self.constants: list[bytes] = []
        self.length = 0
        self._tables: dict[str, list[Any]] = {}
        self._animation: Json = {"name": "cloth", "samplers": [], "channels": []}
        self._fps, self._steps = setting.fps, len(bounds)
        nodes = [self._node(part) for part in parts]
        if len(bounds):
            self._morph(nodes, len(bounds))
        for body in setting.bodies:
            if body.is_rigid:
                node = self._node(SplitSurface(body.surface, body.start_vertices(setting.start)))
                self._place(node, np.array([body.place(stage, setting.start) for stage in stages]))
        if views := [stage.view for stage in stages if stage.view]:
            self._camera(views, setting.aspect)
        self._add("scenes", {"nodes": list(range(len(self._tables["nodes"])))})
        if len(bounds):
            self._add("animations", self._animation)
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
            "type": ("SCALAR", "VEC2", "VEC3", "VEC4")[values.shape[1] - 1],
        }
        if bounded:
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._add("accessors", accessor)

    def _extension(self, name: str, entry: Json) -> Json:
        """A reader that does not know it loses only what it adds."""
        if name not in self._tables.setdefault("extensionsUsed", []):
            self._tables["extensionsUsed"].append(name)
        return {"extensions": {name: entry}}

    def _node(self, part: SplitSurface) -> int:
        return self._add("nodes", {"name": part.surface.name, "mesh": self._mesh(part)})

    def _mesh(self, part: SplitSurface) -> int:
        attributes = {
            "POSITION": self._accessor(part.start, bounded=True, target=_VERTEX_DATA),
            "NORMAL": self._accessor(part.start_normals, target=_VERTEX_DATA),
        }
        if part.uvs is not None:
            downward = part.uvs * [1, -1] + [0, 1]
            attributes["TEXCOORD_0"] = self._accessor(downward, target=_VERTEX_DATA)
        primitives = [
            {
                "attributes": attributes,
                "indices": self._accessor(
                    part.triangles[material.faces].ravel(), target=_INDEX_DATA
                ),
                "material": self._material(material),
            }
            for material in part.surface.materials()
        ]
        return self._add("meshes", {"name": part.surface.name, "primitives": primitives})

    def _material(self, material: Material) -> int:
        look: Json = {"metallicFactor": 0, "roughnessFactor": material.finish.roughness}
        if not (material.texture and min(material.color) == 1):
            look["baseColorFactor"] = [*material.color, 1]
        if picture := material.texture:
            kind = "image/png" if picture.startswith(b"\x89PNG") else "image/jpeg"
            image = self._add("images", {"bufferView": self._constant(picture), "mimeType": kind})
            look["baseColorTexture"] = {"index": self._add("textures", {"source": image})}
        entry = {"name": material.name, "pbrMetallicRoughness": look, "doubleSided": True}
        if sheen := material.finish.sheen:
            glow = {"sheenColorFactor": [_SHEEN * sheen] * 3, "sheenRoughnessFactor": 0.5}
            entry |= self._extension("KHR_materials_sheen", glow)
        return self._add("materials", entry)

    @cached_property
    def _times(self) -> int:
        return self._accessor(np.arange(self._steps + 1) / self._fps, bounded=True)

    def _animate(self, values: int, *targets: Json) -> None:
        """`values` is an accessor with a key for each state."""
        samplers = self._animation["samplers"]
        self._animation["channels"] += [
            {"sampler": len(samplers), "target": one} for one in targets
        ]
        samplers.append({"input": self._times, "output": values, "interpolation": "LINEAR"})

    def _place(self, node: int, places: Floats) -> None:
        """Move it through (states, 3, 4) maps that have no shear."""
        from scipy.spatial.transform import Rotation  # Slow to import, and few exports need it.

        scales = np.linalg.norm(places[:, :, :3], axis=1)
        turns = Rotation.from_matrix(places[:, :, :3] / scales[:, None]).as_quat()
        # q and −q are one rotation, but some players go from one to the other the long way round.
        turns[1:] *= np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1).cumprod()[:, None]
        for path, keys in ("translation", places[:, :, 3]), ("rotation", turns), ("scale", scales):
            self._tables["nodes"][node][path] = keys[0].tolist()
            if np.ptp(keys, axis=0).max() > 1e-9:
                self._animate(self._accessor(keys), {"node": node, "path": path})

    def _camera(self, views: Sequence[View], aspect: float) -> None:
        angles, (near, far) = np.array([view.field_of_view for view in views]), CLIP_PLANES
        lens = {"yfov": angles[0], "aspectRatio": aspect, "znear": near, "zfar": far}
        camera = self._add(
            "cameras", {"name": "camera", "type": "perspective", "perspective": lens}
        )
        node = self._add("nodes", {"name": "camera", "camera": camera})
        self._place(node, np.array([view.pose for view in views]))
        if np.ptp(angles) > 1e-9:
            pointer = {"pointer": f"/cameras/{camera}/perspective/yfov"}
            target = {"path": "pointer"} | self._extension("KHR_animation_pointer", pointer)
            self._animate(self._accessor(angles), target)

    def _morph(self, nodes: list[int], steps: int) -> None:
        """Each step is a morph target, at full weight at its own time only."""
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
        self._animate(weights, *({"node": node, "path": "weights"} for node in nodes))

    def _add_targets(self, parts: Sequence[SplitSurface], bounds: Vectors) -> None:
        def vectors(count: int, **limits: list[float]) -> int:
            view = self._view(12 * count, target=_VERTEX_DATA)
            accessor = {"bufferView": view, "componentType": _FLOAT, "count": count, "type": "VEC3"}
            return self._add("accessors", accessor | limits)

        for step in bounds.tolist():
            for part, mesh, (low, high) in zip(parts, self._tables["meshes"], step, strict=False):
                count = len(part.start)
                target = {"POSITION": vectors(count, min=low, max=high), "NORMAL": vectors(count)}
                for primitive in mesh["primitives"]:
                    primitive.setdefault("targets", []).append(target)
