"""Animated glTF files and point caches, made and played without any of clothsim's code."""

import base64
import json
import struct

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation, Slerp

_CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Figure:
    """Builds a file, and plays it one vertex at a time as the specification words it."""

    def __init__(self):
        self.tables, self._data, self._meant = {"asset": {"version": "2.0"}}, b"", []

    @classmethod
    def read(cls, path):
        """From a GLB whose accessors are all plain and tightly packed."""
        figure, content = cls(), path.read_bytes()
        (length,) = struct.unpack_from("<I", content, 12)
        figure.tables = tables = json.loads(content[20 : 20 + length])
        kinds, widths = ({value: key for key, value in each.items()} for each in (_CODES, _TYPES))
        for each in tables["accessors"]:
            view, width = tables["bufferViews"][each["bufferView"]], widths[each["type"]]
            start = 28 + length + view.get("byteOffset", 0) + each.get("byteOffset", 0)
            rows = np.frombuffer(
                content, kinds[each["componentType"]], each["count"] * width, start
            )
            figure._meant.append(rows.reshape(-1, width).astype(float))
        return figure

    def add(self, table, **entry):
        self.tables.setdefault(table, []).append(entry)
        return len(self.tables[table]) - 1

    def node(self, parent=None, **keys):
        index = self.add("nodes", **{key: np.asarray(keys[key]).tolist() for key in keys})
        if parent is not None:
            self.tables["nodes"][parent].setdefault("children", []).append(index)
        return index

    def accessor(self, rows, kind="f4", normalized=False, sparse=False):
        rows = np.asarray(rows, float).reshape(len(rows), -1)
        scale = np.iinfo(kind).max if normalized else 1
        stored = (rows if kind == "f4" else np.rint(rows * scale)).astype(kind)
        self._meant.append(stored / np.float64(scale))
        entry = {"componentType": _CODES[kind], "count": len(rows), "type": _TYPES[rows.shape[1]]}
        if sparse:
            used = np.flatnonzero(stored.any(axis=1)).astype("u2")
            indices = {"bufferView": self._view(used), "componentType": _CODES["u2"]}
            values = {"bufferView": self._view(stored[used])}
            entry["sparse"] = {"count": len(used), "indices": indices, "values": values}
        else:
            entry["bufferView"] = self._view(stored)
        return self.add("accessors", normalized=normalized, **entry)

    def mesh(self, points, faces, joints=None, weights=None, targets=(), kind="f4", **more):
        attributes = {"POSITION": self.accessor(points)}
        for number in range(0 if joints is None else np.shape(joints)[1] // 4):
            own = np.s_[:, 4 * number : 4 * number + 4]
            attributes[f"JOINTS_{number}"] = self.accessor(joints[own], "u1")
            attributes[f"WEIGHTS_{number}"] = self.accessor(weights[own], kind, kind != "f4")
        primitive = {"attributes": attributes, "indices": self.accessor(np.ravel(faces), "u2")}
        if len(targets):
            primitive["targets"] = [{"POSITION": self.accessor(t, sparse=True)} for t in targets]
        if "defaults" in more:
            more["weights"] = more.pop("defaults")
        return self.add("meshes", primitives=[primitive], **more)

    def skin(self, joints, bound=None):
        """It is bound as the joints stand now, but for (joints, 4, 4) `bound` after that."""
        inverses = np.array([np.linalg.inv(self._world(joint, {})) for joint in joints])
        inverses = inverses if bound is None else bound @ inverses
        matrices = self.accessor(inverses.transpose(0, 2, 1))
        return self.add("skins", joints=list(joints), inverseBindMatrices=matrices)

    def clip(self, name, *tracks):
        """A track is (node, path, times, values), then perhaps its mode and its component type."""
        samplers, channels = [], []
        for node, path, times, values, *more in tracks:
            mode, kind = (*more, *("LINEAR", "f4")[len(more) :])
            output = self.accessor(
                np.ravel(values) if path == "weights" else values, kind, kind != "f4"
            )
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append(
                {"input": self.accessor(times), "output": output, "interpolation": mode}
            )
        return self.add("animations", name=name, samplers=samplers, channels=channels)

    def save(self, path):
        nodes = self.tables["nodes"]
        roots = set(range(len(nodes))) - {c for node in nodes for c in node.get("children", [])}
        uri = "data:application/octet-stream;base64," + base64.b64encode(self._data).decode()
        more = {"buffers": [{"uri": uri, "byteLength": len(self._data)}]}
        tables = self.tables | more | {"scenes": [{"nodes": sorted(roots)}]}
        path.write_text(json.dumps(tables), encoding="utf-8")
        return path

    def vertices(self, clip=None, time=0.0):
        """(vertices, 3) of all the meshes, in the file's order."""
        state, found = {}, []
        animation = {"channels": []} if clip is None else self.tables["animations"][clip]
        for channel in animation["channels"]:
            node, path = channel["target"]["node"], channel["target"]["path"]
            state[node, path] = self._sampled(animation["samplers"][channel["sampler"]], path, time)
        nodes = self.tables["nodes"]
        worlds = [self._world(index, state) for index in range(len(nodes))]
        for number, index in sorted((n["mesh"], k) for k, n in enumerate(nodes) if "mesh" in n):
            mesh, node = self.tables["meshes"][number], nodes[index]
            for primitive in mesh["primitives"]:
                arrays = {name: self._meant[k] for name, k in primitive["attributes"].items()}
                points = arrays["POSITION"].copy()
                morphs = state.get((index, "weights"), node.get("weights", mesh.get("weights", [])))
                for weight, target in zip(morphs, primitive.get("targets", []), strict=False):
                    points += weight * self._meant[target["POSITION"]]
                for vertex, point in enumerate(points):
                    matrix = (
                        self._skinning(node, arrays, vertex, worlds)
                        if "skin" in node
                        else worlds[index]
                    )
                    found.append((matrix @ (*point, 1))[:3])
        return np.array(found)

    def _skinning(self, node, arrays, vertex, worlds):
        skin, matrix = self.tables["skins"][node["skin"]], np.zeros((4, 4))
        inverses = self._meant[skin["inverseBindMatrices"]].reshape(-1, 4, 4)
        for number in range(sum(name.startswith("JOINTS") for name in arrays)):
            joints, weights = (arrays[f"{name}_{number}"][vertex] for name in ("JOINTS", "WEIGHTS"))
            for joint, weight in zip(joints.astype(int), weights, strict=True):
                matrix += weight * worlds[skin["joints"][joint]] @ inverses[joint].T
        return matrix / matrix[3, 3]

    def _world(self, index, state):
        nodes, matrix = self.tables["nodes"], np.eye(4)
        move, turn, size = (
            state.get((index, key), nodes[index].get(key, default))
            for key, default in (
                ("translation", 0),
                ("rotation", (0, 0, 0, 1)),
                ("scale", (1, 1, 1)),
            )
        )
        matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(turn).as_matrix() @ np.diag(size), move
        matrix = np.reshape(nodes[index].get("matrix", matrix.T), (4, 4)).T
        parents = [k for k, node in enumerate(nodes) if index in node.get("children", [])]
        return self._world(parents[0], state) @ matrix if parents else matrix

    def _sampled(self, sampler, path, time):
        times, mode = self._meant[sampler["input"]].ravel(), sampler["interpolation"]
        keys = self._meant[sampler["output"]].reshape(
            len(times), 3 if mode == "CUBICSPLINE" else 1, -1
        )
        values, k = keys[:, keys.shape[1] // 2], max(np.sum(times <= time + 1e-7) - 1, 0)
        if mode == "STEP" or time <= times[0] or k == len(times) - 1:
            return values[k]
        span = times[k + 1] - times[k]
        t = max((time - times[k]) / span, 0)
        if mode == "CUBICSPLINE":
            return (
                (2 * t**3 - 3 * t**2 + 1) * values[k]
                + span * (t**3 - 2 * t**2 + t) * keys[k, 2]
                + (-2 * t**3 + 3 * t**2) * values[k + 1]
                + span * (t**3 - t**2) * keys[k + 1, 0]
            )
        if path == "rotation":
            return Slerp([0, 1], Rotation.from_quat(values[k : k + 2]))(t).as_quat()
        return (1 - t) * values[k] + t * values[k + 1]

    def _view(self, array):
        place = {"buffer": 0, "byteOffset": len(self._data), "byteLength": array.nbytes}
        self._data += array.tobytes() + bytes(-array.nbytes % 4)
        return self.add("bufferViews", **place)


def turn(axis, *degrees):
    """A quaternion for each angle."""
    return Rotation.from_euler(axis, np.reshape(degrees, (-1, 1)), degrees=True).as_quat()


def box(*sides):
    shape = trimesh.creation.box(sides).subdivide()
    return np.array(shape.vertices), np.array(shape.faces)


def oddity(seed):
    """Two skins of eight weights a vertex, morph targets, a rigid part, and every kind of key."""
    random, figure, (points, faces) = np.random.default_rng(seed), Figure(), box(0.4, 0.6, 0.3)

    def values(path, count):
        if path == "rotation":
            return Rotation.random(count, random).as_quat()
        return random.uniform(-0.3, 0.3, (count, 2 if path == "weights" else 3)) + (path == "scale")

    paths = "translation", "rotation", "scale"
    top = np.vstack(
        [
            np.column_stack([0.9 * Rotation.random(None, random).as_matrix(), [1, 0, 2]]),
            [0, 0, 0, 1],
        ]
    )
    joints = [figure.node(matrix=top.T.ravel())]
    for _ in range(9):
        parent = int(random.choice(joints))
        joints.append(figure.node(parent, **{path: values(path, 1)[0] for path in paths}))
    targets = random.uniform(-0.1, 0.1, (2, len(points), 3)) * (
        random.random((2, len(points), 1)) < 0.5
    )
    morphing = []
    for own, kind in ((joints[1:], "u2"), (joints[:0:-1], "f4")):
        chosen = random.integers(0, 9, (len(points), 8))
        weights = random.dirichlet(np.ones(8), len(points))
        mesh = figure.mesh(points, faces, chosen, weights, targets, kind, defaults=[0.3, 0])
        bound = np.eye(4) + np.pad(random.uniform(-0.1, 0.1, (9, 3, 4)), ((0, 0), (0, 1), (0, 0)))
        morphing.append(figure.node(mesh=mesh, skin=figure.skin(own, bound), translation=[5, 0, 0]))
    morphing.append(figure.node(joints[-1], mesh=figure.mesh(points, faces, targets=targets)))
    tracks = []
    targets = [(j, path) for j in joints[1:] for path in paths] + [(n, "weights") for n in morphing]
    for number, (node, path) in enumerate(targets):
        mode = ("STEP", "LINEAR", "CUBICSPLINE")[(number + number // 3) % 3]
        times = np.sort(random.choice(np.arange(1, 10) / 10, random.integers(1, 5), replace=False))
        keys = values(path, len(times) * (3 if mode == "CUBICSPLINE" else 1))
        kind = "i2" if (path, mode) == ("rotation", "LINEAR") else "f4"
        tracks.append((node, path, times, keys, mode, kind))
    figure.clip("Odd", *tracks)
    return figure


def walker():
    """A post 1 m tall that bends at its middle, on a root that travels."""
    figure, (points, faces) = Figure(), box(0.2, 1, 0.2)
    points[:, 1] += 0.5
    root = figure.node()
    waist = figure.node(root, translation=[0, 0.5, 0])
    weights = np.column_stack([1 - points[:, 1], points[:, 1], np.zeros((len(points), 2))])
    joints = np.tile([0, 1, 0, 0], (len(points), 1))
    figure.node(mesh=figure.mesh(points, faces, joints, weights), skin=figure.skin([root, waist]))
    sway = waist, "rotation", [0, 0.25, 0.5], turn("x", 10, 40, 10)
    figure.clip("Walk", sway, (root, "translation", [0, 0.5], [[0, 0, 0], [0, 0, 0.5]]))
    figure.clip("Bow", (waist, "rotation", [0, 0.5], turn("z", -20, 60)))
    figure.clip(
        "Veer",
        sway,
        (root, "rotation", [0, 0.5], turn("y", 0, 90)),
        (root, "translation", [0, 0.5], [[0, 0, 0], [1, 0, 1]]),
    )
    figure.clip(
        "Hop", (root, "translation", [0, 0.4, 0.8], [[0, 0, 0], [0.6, 0, 0], [0, 0, 0]], "STEP")
    )
    figure.clip(
        "Stagger",
        (waist, "rotation", [0, 0.5], turn("z", 0, 50)),
        (root, "translation", [0, 0.5], [[0, 0, 0], [0.3, 0.1, 0]]),
    )
    return figure


def write_pc2(path, states, stride=1.0):
    header = struct.pack(
        "<12siiffi", b"POINTCACHE2", 1, np.shape(states)[1], 0, stride, len(states)
    )
    path.write_bytes(header + np.asarray(states, "<f4").tobytes())
    return path
