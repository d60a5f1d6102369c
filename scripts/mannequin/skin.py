"""From the form to an even mesh, and its weights."""

from typing import NamedTuple

import numpy as np
import trimesh
import warp as wp
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import map_coordinates
from scipy.sparse.linalg import splu

from clothsim.geometry.stand_in.remeshing import Remesher
from mannequin import form
from mannequin.skeleton import BONES, Floats

_SPACING = 0.028  # m between vertices. Each one costs time in contact.
# How many times closer they are on the skin of these bones, which is more curved.
_DETAIL = {"head": 1.6, "neck": 1.6, "arm": 1.3, "forearm": 1.5, "hand": 2.9, "shin": 1.2}
_DETAIL |= {"foot": 1.7, "toes": 2.4, "chest": 1.2, "shoulder": 1.3}
_HEAT = 2.0  # More keeps each bone's weight closer to it.
_CORNER = np.array([axis[0] for axis in form.AXES])


class Skin(NamedTuple):
    positions: Floats
    normals: Floats
    triangles: NDArray[np.int64]
    weights: Floats
    """(vertices, bones)"""


def make_skin() -> Skin:
    parts = form.parts()
    distances = form.whole(parts)
    grid = wp.array(distances[1::2, ::2, ::2], wp.float32, device="cpu")
    cells, corners = wp.MarchingCubes.extract_surface_marching_cubes(grid)
    points = _CORNER + form.CELL * (2 * cells.numpy() + (1, 0, 0))
    mesh = trimesh.Trimesh(points, corners.numpy().reshape(-1, 3))
    mesh = _remeshed(mesh, _weights(mesh, parts))
    slopes = np.gradient(distances, form.CELL)
    for _ in range(3):  # Newton's steps onto the true surface.
        normals = trimesh.unitize(np.transpose([_sample(each, mesh.vertices) for each in slopes]))
        mesh.vertices = mesh.vertices - normals * _sample(distances, mesh.vertices)[:, None]
    assert mesh.is_volume and mesh.euler_number == 2, "the skin is not one closed surface"
    return Skin(mesh.vertices, mesh.vertex_normals, mesh.faces, _weights(mesh, parts))


def _sample(grid: Floats, points: Floats) -> Floats:
    return map_coordinates(grid, ((points - _CORNER) / form.CELL).T, order=1)


def _remeshed(mesh: trimesh.Trimesh, weights: Floats) -> trimesh.Trimesh:
    """Evened out in a pose with swollen hands, feet and head, which so get smaller triangles."""
    swollen, joints, scales = np.zeros_like(mesh.vertices), {}, {}
    for (name, bone), weight in zip(BONES.items(), weights.T, strict=True):
        scales[name], joints[name] = _DETAIL.get(name.split()[-1], 1.0), bone.joint
        if parent := bone.parent:
            joints[name] = joints[parent] + scales[parent] * (bone.joint - BONES[parent].joint)
        swollen += weight[:, None] * (joints[name] + scales[name] * (mesh.vertices - bone.joint))
    even = Remesher(swollen, np.array(mesh.faces), np.zeros(len(swollen), bool), _SPACING)
    faces, shares = even.surface.locate(even.points, even.faces)
    return trimesh.Trimesh(np.einsum("vc,vcx->vx", shares, mesh.triangles[faces]), even.triangles)


def _weights(mesh: trimesh.Trimesh, parts: dict[str, Floats]) -> Floats:
    """Bone heat (Baran and Popović 2007): each bone warms the skin of its part that is nearest."""
    points = np.array(mesh.vertices)
    part = np.array(list(parts))[np.argmin([_sample(each, points) for each in parts.values()], 0)]
    gaps = np.empty((len(points), len(BONES)))
    for gap, bone in zip(gaps.T, BONES.values(), strict=True):
        axis, offsets = bone.tip - bone.joint, points - bone.joint
        offsets -= np.outer((offsets @ axis / (axis @ axis)).clip(0, 1), axis)
        gap[:] = np.where(part == bone.part, np.linalg.norm(offsets, axis=1), np.inf)
    areas = np.bincount(mesh.faces.ravel(), np.repeat(mesh.area_faces / 3, 3))
    heat = _HEAT * areas / gaps.min(axis=1) ** 2
    cotangents = 0.5 / np.tan(mesh.face_angles[:, [2, 0, 1]].clip(0.1, np.pi / 2).ravel())
    links = sparse.coo_array((cotangents, mesh.edges.T))
    system = sparse.csgraph.laplacian(links + links.T) + sparse.diags_array(heat)
    return splu(system.tocsc()).solve(heat[:, None] * np.eye(len(BONES))[gaps.argmin(axis=1)])
