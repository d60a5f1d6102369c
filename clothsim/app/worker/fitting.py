"""Gives a scene a resolution that suits the machine."""

import numpy as np

from clothsim.geometry.mesh import Mesh
from clothsim.model.editing import with_resolution
from clothsim.model.scene import AREA_A_VERTEX, Scene
from clothsim.model.scene_files.references import is_built_in

UNTIMED = 32  # the resolution that is assumed for a device until it has been timed
_LEEWAY = 2.5  # times the vertices of the default scene
_WORN_SHARE = 0.7  # of the vertices: on a moving body, contact is solved in every substep
_NEAR = 1.25  # times the vertices that are wanted, up to which a mesh is left as it is
_FEWEST = 300  # vertices that still make a garment
_SLIVER = 0.1  # the height of a face, over the spacing that the mesh would have if it were even


def needs_fitting(scene: Scene) -> bool:
    """A grid with a spacing would shrink, and stitches that are listed would move."""
    is_spaced = any(cloth.grid and cloth.grid.spacing for cloth in scene.cloth)
    return not (is_spaced or scene.lists_grid_stitches)


def fitted_scene(scene: Scene, resolution: int) -> Scene:
    """A built-in scene, or a bare mesh or pattern, for a device with this `live_resolution`.

    The default gets that one. The others only come down, if they are far larger.
    """
    if not needs_fitting(scene):
        return scene
    if not any(cloth.grid for cloth in scene.cloth):
        return _spaced(scene, max(resolution**2 // 2, _FEWEST))  # Garments lie in heaps.
    assert scene.resolution is not None
    if scene.name != "default":
        vertices = sum(cloth.vertex_count for cloth in scene.cloth)
        share = min(_LEEWAY * resolution**2 / vertices, 1)
        resolution = int(scene.resolution * share**0.5)
    return scene if resolution == scene.resolution else with_resolution(scene, resolution)


def _spaced(scene: Scene, vertices: int) -> Scene:
    """Meshes or panels with about this many, unless they run well as they are."""
    meshes = [cloth.mesh for cloth in scene.cloth if cloth.mesh]
    if any(mesh.source and is_built_in(mesh.source) for mesh in meshes):
        return scene
    if not meshes or any(len(mesh.seams) for mesh in meshes):  # Small panels need their own.
        vertices = int(_LEEWAY * vertices)
    if any(collider.animation is not None for collider in scene.collider):
        vertices = int(_WORN_SHARE * vertices)
    count = sum(cloth.vertex_count for cloth in scene.cloth)
    if count <= _NEAR * vertices and not any(map(_has_slivers, meshes)):
        return scene
    vertices = min(vertices, max(count, _FEWEST))
    return with_resolution(scene, round((AREA_A_VERTEX * vertices) ** 0.5))


def _has_slivers(mesh: Mesh) -> bool:
    corners = mesh.positions[mesh.triangles]
    edges = corners - np.roll(corners, 1, axis=1)
    doubled = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    heights = doubled / np.linalg.norm(edges, axis=2).max(axis=1)
    return bool(np.quantile(heights, 0.02) < _SLIVER * (mesh.area / len(mesh)) ** 0.5)
