"""The skins, morph targets and nodes of a glTF scene, gathered into one rig."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.gltf.clips import read_clips
from clothsim.formats.meshes.gltf.document import Document, Json
from clothsim.formats.meshes.polygons import Integers, cut_short
from clothsim.formats.meshes.rig import Floats, Rig

MOST_BONES = 10_000  # and as many nodes
MOST_INFLUENCES = 32  # on a vertex
MOST_MORPH_ENTRIES = 2**25  # each is one target's offset of one vertex


class Piece(NamedTuple):
    """One copy of one primitive."""

    node: int
    instance: Floats  # (4, 4): where it is in the node's frame
    primitive: Json
    points: Floats  # (vertices, 3)
    used: Integers | slice  # which of the primitive's vertices those are


def is_rigged(tables: Json) -> bool:
    """Whether anything in the file could take a vertex from where its node puts it."""
    has_weights = any(
        "weights" in each for key in ("meshes", "nodes") for each in tables.get(key, [])
    )
    moves = tables.get("animations") or tables.get("skins") or has_weights
    return bool(moves and tables.get("nodes"))


def read_rig(document: Document, pieces: Sequence[Piece]) -> Rig:
    """For the vertices of these pieces, in order."""
    bone_nodes, binds, bones, weights = _skin(document, pieces)
    numbers, parents = _tree(document, bone_nodes)
    nodes = [document.item("nodes", index) for index in numbers]
    rest = np.zeros((3, len(nodes), 4))
    rest[0, :, :3] = [node.get("translation", (0, 0, 0)) for node in nodes]
    rest[1] = [node.get("rotation", (0, 0, 0, 1)) for node in nodes]
    rest[1, ~rest[1].any(axis=1), 3] = 1  # Some exporters write zeros for no turn.
    rest[2, :, :3] = [node.get("scale", (1, 1, 1)) for node in nodes]
    rows = {
        (index, path): range(row := kind * len(nodes) + number, row + 1)
        for kind, path in enumerate(("translation", "rotation", "scale"))
        for index, number in numbers.items()
    }
    defaults = []
    entries: list[tuple[Integers, Floats]] = []
    for index, of_node, targets in _morphs(document, pieces):
        rows[index, "weights"] = range(row := 3 * len(nodes) + len(entries), row + len(targets))
        defaults += [(weight, 0, 0, 0) for weight in of_node]
        entries += targets
    fixed = np.array([node.get("matrix", np.eye(4).ravel()) for node in nodes], float)
    rig = Rig(
        parents=np.array(parents, np.int32),
        fixed=fixed.reshape(-1, 4, 4).transpose(0, 2, 1),
        rest=np.vstack([*rest, *defaults]),
        bone_nodes=np.array([numbers[index] for index in bone_nodes], np.int32),
        binds=binds,
        points=np.concatenate([piece.points for piece in pieces]),
        bones=bones,
        weights=weights,
        morph_bounds=np.cumsum([0, *(len(each) for each, _ in entries)], dtype=np.int32),
        morph_vertices=np.concatenate([[], *(each for each, _ in entries)]).astype(np.int32),
        morph_offsets=np.vstack([np.empty((0, 3)), *(each for _, each in entries)], dtype="f4"),
        clips=read_clips(document, rows),
    )
    numeric = rig.fixed, rig.rest, rig.binds, rig.weights, rig.morph_offsets
    if not all(np.isfinite(values).all() for values in numeric):
        raise cut_short("a skin or a morph target is not finite")
    return rig


def _skin(
    document: Document, pieces: Sequence[Piece]
) -> tuple[list[int], Floats, NDArray[np.int32], Floats]:
    """Each bone's node in the file and its bind matrix; then each vertex's bones and weights."""
    nodes: list[int] = []
    binds, bones, weights = [], [], []
    firsts: dict[object, int] = {}
    for piece in pieces:
        node = document.item("nodes", piece.node)
        # A skinned mesh follows its joints alone, and not its own node.
        is_skinned = "skin" in node and "JOINTS_0" in piece.primitive["attributes"]
        skin: Json = (
            document.item("skins", node["skin"]) if is_skinned else {"joints": [piece.node]}
        )
        key = is_skinned, node["skin"] if is_skinned else piece.node, piece.instance.tobytes()
        count = len(skin["joints"])
        if key not in firsts:
            firsts[key] = len(nodes)
            nodes += skin["joints"]
            _check_count(len(nodes), MOST_BONES, "joints and parts")
            inverses = np.tile(np.eye(4), (count, 1, 1))
            if (index := skin.get("inverseBindMatrices")) is not None:
                _check_count(document.item("accessors", index)["count"], MOST_BONES, "joints")
                inverses[:] = document.accessor(index)[:count].reshape(count, 4, 4).swapaxes(1, 2)
            binds.append(inverses @ piece.instance)
        joints, shares = np.zeros((len(piece.points), 1), int), np.ones((len(piece.points), 1))
        if is_skinned:
            joints, shares = _influences(document, piece)
        if len(joints) != len(piece.points) or ((joints < 0) | (joints >= count)).any():
            raise cut_short("a vertex has no joint, or one that its skin lacks")
        bones.append(joints + firsts[key])
        weights.append(shares)
    width = max(each.shape[1] for each in bones)
    all_bones, all_weights = (
        np.vstack([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in parts])
        for parts in (bones, weights)
    )
    return nodes, np.concatenate(binds), all_bones.astype(np.int32), all_weights


def _influences(document: Document, piece: Piece) -> tuple[Integers, Floats]:
    """(vertices, influences) joints and weights, the heaviest first."""
    sets = sum(name.startswith("JOINTS_") for name in piece.primitive["attributes"])
    _check_count(4 * sets, MOST_INFLUENCES, "weights on a vertex")
    names = [[f"{kind}_{number}" for number in range(sets)] for kind in ("JOINTS", "WEIGHTS")]
    arrays = document.primitive(piece.primitive, *names[0], *names[1])[1]
    joints, weights = (np.hstack([arrays[name] for name in each])[piece.used] for each in names)
    weights = weights.astype(np.float64).clip(min=0)
    weights[~weights.any(axis=1), 0] = 1  # Left out of the painting: it goes with its first joint.
    order = np.argsort(-weights, axis=1, kind="stable")
    order = order[:, : np.count_nonzero(weights, axis=1).max(initial=1)]
    joints, weights = (np.take_along_axis(each, order, axis=1) for each in (joints, weights))
    return joints.astype(np.int64) * (weights > 0), weights / weights.sum(axis=1, keepdims=True)


def _tree(document: Document, wanted: Sequence[int]) -> tuple[dict[int, int], list[int]]:
    """Number these nodes and their ancestors, parents first. Returns that, and the parents."""
    nodes = document.tables["nodes"]
    above = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}
    numbers: dict[int, int] = {}
    for index in wanted:
        line: list[int] = []
        ancestor: int | None = index
        while ancestor is not None and ancestor not in numbers:
            line.append(ancestor)
            if len(line) > len(nodes):
                raise cut_short("a node is its own ancestor")
            ancestor = above.get(ancestor)
        for each in reversed(line):
            numbers[each] = len(numbers)
    _check_count(len(numbers), MOST_BONES, "nodes")
    return numbers, [numbers[above[index]] if index in above else -1 for index in numbers]


def _morphs(
    document: Document, pieces: Sequence[Piece]
) -> Iterator[tuple[int, list[float], list[tuple[Integers, Floats]]]]:
    """Each node that has morph targets, their weights, and each one's vertices and offsets."""
    starts = np.cumsum([0, *(len(piece.points) for piece in pieces)])
    of_nodes: dict[int, list[tuple[Piece, int]]] = {}
    for piece, start in zip(pieces, starts, strict=False):
        if piece.primitive.get("targets"):
            of_nodes.setdefault(piece.node, []).append((piece, start))
    entries = 0
    for index, own in of_nodes.items():
        node, targets = document.item("nodes", index), []
        for number in range(max(len(piece.primitive["targets"]) for piece, _ in own)):
            found = [_offsets(document, piece, number, start) for piece, start in own]
            vertices, offsets = map(np.concatenate, zip(*found, strict=True))
            _check_count(entries := entries + len(vertices), MOST_MORPH_ENTRIES, "morph offsets")
            targets.append((vertices, offsets))
        weights = node.get("weights") or document.item("meshes", node["mesh"]).get("weights", [])
        yield index, [*weights, *[0.0] * len(targets)][: len(targets)], targets


def _offsets(document: Document, piece: Piece, target: int, start: int) -> tuple[Integers, Floats]:
    """The vertices that a target moves, counted from `start`, and (vertices, 3) by how much."""
    targets, offsets = piece.primitive["targets"], np.zeros((0, 3))
    if target < len(targets) and "POSITION" in targets[target]:
        indices = targets[target]["POSITION"], piece.primitive["attributes"]["POSITION"]
        if len({document.item("accessors", index)["count"] for index in indices}) > 1:
            raise cut_short("a morph target does not fit its mesh")
        offsets = document.accessor(indices[0], keep=False)[piece.used]
    moved = np.flatnonzero(offsets.any(axis=1))
    return moved + start, offsets[moved]


def _check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ClothsimError(f"it has more than the limit of {limit:,} {things}; simplify it")
