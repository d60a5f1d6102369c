"""From a rig's channels to its vertices: morph targets, then linear blend skinning."""

import numpy as np

from clothsim.formats.meshes.rig import Floats, Indices, Rig

# A rotation matrix is linear in the products of its quaternion's parts: (4 × 4, 3 × 3).
_X, _Y, _Z, _W = np.eye(4)
_ROTATION = (
    np.array(
        [
            np.outer(_W, _W) + np.outer(_X, _X) - np.outer(_Y, _Y) - np.outer(_Z, _Z),
            2 * (np.outer(_X, _Y) - np.outer(_Z, _W)),
            2 * (np.outer(_X, _Z) + np.outer(_Y, _W)),
            2 * (np.outer(_X, _Y) + np.outer(_Z, _W)),
            np.outer(_W, _W) - np.outer(_X, _X) + np.outer(_Y, _Y) - np.outer(_Z, _Z),
            2 * (np.outer(_Y, _Z) - np.outer(_X, _W)),
            2 * (np.outer(_X, _Z) - np.outer(_Y, _W)),
            2 * (np.outer(_Y, _Z) + np.outer(_X, _W)),
            np.outer(_W, _W) - np.outer(_X, _X) - np.outer(_Y, _Y) + np.outer(_Z, _Z),
        ]
    )
    .reshape(9, 16)
    .T
)


def node_matrices(rig: Rig, channels: Floats) -> Floats:
    """(nodes, 4, 4): from each node's frame to the mesh's. Quaternions may have any length."""
    count = len(rig.parents)
    moves, turns, sizes = channels[: 3 * count].reshape(3, count, 4)
    products = (turns[:, :, None] * turns[:, None]).reshape(count, 16)
    products /= np.einsum("ij,ij->i", turns, turns)[:, None] + 1e-300
    matrices = np.zeros((count + 1, 4, 4))  # The last is the parent of the roots.
    matrices[:-1, :3, :3] = (products @ _ROTATION).reshape(count, 3, 3) * sizes[:, None, :3]
    matrices[:-1, :3, 3] = moves[:, :3]
    matrices[:, 3, 3] = matrices[-1, 0, 0] = matrices[-1, 1, 1] = matrices[-1, 2, 2] = 1
    matrices[:-1] = rig.fixed @ matrices[:-1]
    # Each round doubles the ancestors that a matrix takes in, so a deep tree needs few.
    above = np.concatenate((rig.parents, [-1]))
    while above.max() >= 0:
        matrices, above = matrices.take(above, axis=0) @ matrices, above[above]
    return matrices[:-1]


def bone_matrices(rig: Rig, channels: Floats) -> Floats:
    """(bones, 4, 4): from the rig's points to the mesh's frame."""
    return node_matrices(rig, channels).take(rig.bone_nodes, axis=0) @ rig.binds


def morphed(rig: Rig, channels: Floats) -> Floats:
    """(vertices, 3): the rig's points with its morph targets added."""
    weights = channels[3 * len(rig.parents) :, 0]
    points = rig.points.copy() if weights.any() else rig.points
    for target in np.flatnonzero(weights):
        entries = slice(*rig.morph_bounds[target : target + 2])
        points[rig.morph_vertices[entries]] += weights[target] * rig.morph_offsets[entries]
    return points


def mixed(matrices: Floats, bones: Indices, weights: Floats) -> Floats:
    """(points, 3, 4): each point's map, from its (points, influences) bones and weights."""
    from scipy.sparse import csr_array  # Slow to import, and few scenes need it.

    bounds = np.arange(0, bones.size + 1, bones.shape[1], dtype=np.int32)
    mixer = csr_array((weights.ravel(), bones.ravel(), bounds), (len(bones), len(matrices)))
    return np.reshape(mixer @ matrices[:, :3].reshape(-1, 12), (-1, 3, 4))


def mapped(points: Floats, maps: Floats) -> Floats:
    """(points, 3), each under its own (3, 4) map."""
    moved: Floats = np.einsum("nij,nj->ni", maps[:, :, :3], points)
    return moved + maps[:, :, 3]


def skinned(rig: Rig, channels: Floats) -> Floats:
    """(vertices, 3) in the mesh's frame."""
    maps = mixed(bone_matrices(rig, channels), rig.bones, rig.weights)
    return mapped(morphed(rig, channels), maps)
