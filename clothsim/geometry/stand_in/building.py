"""From a mesh to its stand-in."""

import numpy as np

from clothsim.geometry.mesh import Mesh, StandIn
from clothsim.geometry.stand_in.locating import Locator
from clothsim.geometry.stand_in.outline import divide_borders, kept_vertices
from clothsim.geometry.stand_in.remeshing import Remesher
from clothsim.geometry.stand_in.trimmings import fill_holes, hem_faces, loose_faces
from clothsim.geometry.topology import components
from clothsim.geometry.vectors import Floats, Integers, Mask, dot, gradients, length

_REMEMBERED = 32  # stand-ins of one mesh, which several cloths may share
_BUTTON = 1.0  # spacings across, up to which a loose piece moves as one
_UV_SEAM = 0.3  # of a face's size in UV: a corner that is further off is on another island


def stand_in_for(mesh: Mesh, spacing: float) -> StandIn:
    """`spacing` is in the mesh's own unit. The mesh keeps the result, also when it is pickled."""
    if (stand_in := mesh.stand_ins.get(spacing)) is None:
        stand_in = _build(mesh, spacing)
        mesh.stand_ins = dict([*mesh.stand_ins.items(), (spacing, stand_in)][-_REMEMBERED:])
    return stand_in


def _build(mesh: Mesh, spacing: float) -> StandIn:
    points: Floats = mesh.positions
    triangles = mesh.triangles.astype(np.int64)
    sewn = np.bincount(mesh.seams.ravel(), minlength=len(mesh)) > 0
    cloth = np.flatnonzero(~loose_faces(points, triangles, sewn, spacing))
    cloth = cloth[~hem_faces(points, triangles[cloth], sewn, spacing)]
    original = Locator(points, triangles[cloth])

    points, filled = fill_holes(points, triangles[cloth], sewn, spacing)
    used = np.bincount(filled.ravel(), minlength=len(points)) > 0
    numbers = np.cumsum(used) - 1
    seams: Integers = numbers[mesh.seams[used[mesh.seams].all(axis=1)]]
    points, filled, seams = divide_borders(points[used], numbers[filled], seams, spacing)
    fixed = kept_vertices(points, filled, seams, spacing)
    even = Remesher(points, filled, fixed, spacing)

    surface, used = Locator(even.points, even.triangles), used[: len(mesh)]
    starts = np.empty(len(mesh), np.int64)
    starts[used] = surface.face_at(even.heirs[: used.sum()])
    anchors = _anchors(mesh, used, spacing)
    if not used.all():
        # By way of the original, whose layers are easier to tell apart than coarse ones.
        starts[~used] = starts[original.triangles[original.face_near(anchors[~used]), 0]]
    faces, weights = surface.locate(anchors, starts)

    uvs = textures = None
    if mesh.uvs is not None:
        near = _original_faces(original, even, np.flatnonzero(used))
        uvs, homes = _uvs(original, mesh.uvs[cloth], surface, near)
        textures = mesh.face_textures[cloth[homes]]
    simulated = Mesh(
        even.points,
        even.triangles,
        uvs,
        even.heirs[seams[fixed[seams].all(axis=1)]],
        textures=mesh.textures,
        face_textures=textures,
    )
    return StandIn(simulated, faces.astype(np.int32), weights.astype(np.float32))


def _anchors(mesh: Mesh, used: Mask, spacing: float) -> Floats:
    """(vertices, 3): the point by which each is carried. All of a button's vertices share one."""
    if used.all():
        return mesh.positions
    pieces = components(len(mesh), mesh.triangles[:, [0, 1, 1, 2]].reshape(-1, 2))
    sizes = np.zeros(len(mesh))
    np.maximum.at(sizes, pieces, length(mesh.positions - mesh.positions[pieces]))
    is_button = ~used & (sizes[pieces] < _BUTTON * spacing)
    return np.where(is_button[:, None], mesh.positions[pieces], mesh.positions)


def _original_faces(original: Locator, even: Remesher, vertices: Integers) -> Integers:
    """(the stand-in's vertices,): the face of the original that each lies on.

    The remesher's surface starts with the original's `vertices`, and has more that were added.
    """
    triangles = even.surface.triangles
    nearest = np.arange(len(even.surface.points))
    while nearest.max() >= len(vertices):
        np.minimum.at(nearest, triangles.ravel(), np.repeat(nearest[triangles].min(axis=1), 3))
        nearest[: len(vertices)] = np.arange(len(vertices))
    starts = original.face_at(vertices[nearest[triangles[even.faces, 0]]])
    return original.locate(even.points, starts)[0]


def _uvs(
    original: Locator, uvs: Floats, surface: Locator, near: Integers
) -> tuple[Floats, Integers]:
    """(faces, 3, 2) for the stand-in, and the face of the original under each one's middle.

    A face that lies across a seam of the UVs continues the map that its middle has.
    """

    def mapped(faces: Integers, targets: Floats) -> Floats:
        corners = original.points[original.triangles[faces]]
        weights = dot(gradients(corners), targets[:, None] - corners[:, [1, 2, 0]])
        return dot(uvs[faces].swapaxes(1, 2), weights[:, None])

    corners = surface.points[surface.triangles]
    middles = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
    homes = original.locate(middles, near[surface.triangles[:, 0]])[0]
    continued = mapped(np.repeat(homes, 3), corners.reshape(-1, 3)).reshape(-1, 3, 2)
    own = mapped(near, surface.points)[surface.triangles]
    sizes = np.ptp(continued, axis=1).max(axis=1)
    agrees = np.abs(own - continued).max(axis=2) <= _UV_SEAM * sizes[:, None]
    return np.where(agrees[..., None], own, continued), homes
