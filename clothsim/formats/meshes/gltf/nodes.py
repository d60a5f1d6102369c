"""Where the nodes of a glTF scene put their meshes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from clothsim.formats.meshes.gltf.document import Document, Json, extension
from clothsim.formats.meshes.polygons import check_count

INSTANCING = "EXT_mesh_gpu_instancing"
_POSE = ("translation", "rotation", "scale")


def node_matrices(document: Document) -> dict[int, NDArray[np.float64]]:
    """The (4, 4) map to the world of each node of the default scene.

    The last child comes first. That decides how the copies of a mesh are numbered, which the
    pins of users' scenes rely on.
    """
    tables = document.tables
    if tables.get("scenes"):
        roots = document.item("scenes", tables.get("scene", 0)).get("nodes", [])
    else:
        nodes = tables.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
    matrices: dict[int, NDArray[np.float64]] = {}
    waiting = [(root, np.eye(4)) for root in roots]
    while waiting:
        index, parent = waiting.pop()
        if index in matrices:  # Only a damaged file reaches a node twice.
            continue
        node = document.item("nodes", index)
        local = pose_matrices(**{key: node[key] for key in _POSE if key in node})[0]
        if "matrix" in node:
            local = np.array(node["matrix"], np.float64).reshape(4, 4).T @ local
        matrices[index] = parent @ local
        waiting += [(child, matrices[index]) for child in node.get("children", [])]
    return matrices


def instance_matrices(document: Document, node: Json, limit: int) -> NDArray[np.float64]:
    """(copies, 4, 4): where a node's mesh is drawn, in the node's own frame."""
    attributes = extension(node, INSTANCING).get("attributes", {})
    accessors = {key: attributes[key.upper()] for key in _POSE if key.upper() in attributes}
    for index in accessors.values():
        check_count(3 * document.item("accessors", index)["count"], limit)
    return pose_matrices(**{key: document.accessor(index) for key, index in accessors.items()})


def pose_matrices(
    translation: ArrayLike = (0, 0, 0),
    rotation: ArrayLike = (0, 0, 0, 1),
    scale: ArrayLike = (1, 1, 1),
) -> NDArray[np.float64]:
    """(poses, 4, 4): scale, turn by a quaternion (x, y, z, w), then move. Each has a row a pose."""
    moves, turns, sizes = (
        np.array(rows, float, ndmin=2) for rows in (translation, rotation, scale)
    )
    turns[~turns.any(axis=1), 3] = 1  # Some exporters write zeros for no turn.
    matrices = np.tile(np.eye(4), (max(len(moves), len(turns), len(sizes)), 1, 1))
    matrices[:, :3, :3] = Rotation.from_quat(turns).as_matrix() * sizes[:, None]
    matrices[:, :3, 3] = moves
    return matrices
