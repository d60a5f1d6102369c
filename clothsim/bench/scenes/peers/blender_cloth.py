"""Blender's cloth modifier, through its `bpy` package: a spring on each edge of the mesh.

Its solver counts time in units of √0.001 s, whatever the scene's rate of frames, so that gravity is
a thousandth of the scene's. Stiffnesses are converted likewise, and `time_scale` sets the frame.
"""

import itertools
import math
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from clothsim.bench.scenes.peers import Solver
from clothsim.geometry.topology import unique_edges
from clothsim.model.assembly import assemble
from clothsim.model.collider import Collider
from clothsim.model.scene import FRAME_SECONDS, Scene

_TIME_UNIT = math.sqrt(0.001)  # s
_HINGE_SCALE = 40  # With this, a cantilever droops as the heavy elastica does.
_LAST_FRAME = 100_000


def start_careful(scene: Scene, device: str) -> Solver:
    """With more passes over the collisions, as a user would ask for once cloth had crossed."""
    return start(scene, device, collision_quality=5)


def start(scene: Scene, device: str, collision_quality: int = 2) -> Solver:
    """The qualities are Blender's defaults."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    world = bpy.context.scene
    world.gravity, world.frame_end = scene.world.gravity, _LAST_FRAME
    for collider in scene.collider:
        _add_collider(collider, scene.cloth[0].fabric.thickness)
    cloth = _add_cloth(scene)
    modifier = cloth.modifiers[0]
    modifier.collision_settings.collision_quality = collision_quality
    world.frame_set(1)
    frames = itertools.count(2)
    positions = np.empty((len(cloth.data.vertices), 3), np.float32)

    def step() -> NDArray[Any]:
        world.frame_set(next(frames))
        moved = cloth.evaluated_get(bpy.context.evaluated_depsgraph_get())
        moved.data.vertices.foreach_get("co", positions.ravel())
        return positions

    settings = f"Blender {bpy.app.version_string}; quality {modifier.settings.quality}"
    if scene.world.self_collision:
        settings += f", collision quality {collision_quality}"
    return Solver(step, settings)


def _add_cloth(scene: Scene) -> Any:
    fabric, assembly = scene.cloth[0].fabric, assemble(scene)
    mesh = bpy.data.meshes.new("cloth")
    mesh.from_pydata(assembly.positions.tolist(), [], assembly.triangles.tolist())
    cloth = bpy.data.objects.new("cloth", mesh)
    bpy.context.scene.collection.objects.link(cloth)
    cloth.vertex_groups.new(name="pins").add(assembly.pinned.tolist(), 1.0, "REPLACE")
    modifier = cloth.modifiers.new("cloth", "CLOTH")
    modifier.point_cache.frame_end = _LAST_FRAME

    spacing = float(np.linalg.norm(assembly.positions[1] - assembly.positions[0]))
    ends = assembly.positions[unique_edges(assembly.triangles)]
    mean_length = float(np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).mean())
    settings = modifier.settings
    settings.vertex_group_mass = "pins"
    settings.time_scale = FRAME_SECONDS / _TIME_UNIT
    settings.mass = (
        fabric.density * sum(face.area for face in mesh.polygons) / len(assembly.positions)
    )
    settings.air_damping = 100 * scene.world.drag * _TIME_UNIT * settings.mass
    # A sheet of n columns of springs is n - 1 cells wide. Diagonals give half the stretch as shear.
    columns = math.sqrt(len(assembly.positions))
    spring = fabric.stretch[0] * (columns - 1) / columns  # N/m
    # Blender divides a spring's stiffness, but not its damping, by the mean length.
    settings.tension_stiffness = spring * _TIME_UNIT**2 * mean_length
    settings.compression_stiffness = settings.tension_stiffness
    settings.tension_damping = settings.compression_damping = spring * fabric.damping * _TIME_UNIT
    settings.bending_stiffness = _HINGE_SCALE * fabric.bending * _TIME_UNIT**2 / spacing**2
    settings.bending_damping = settings.bending_stiffness * fabric.damping / _TIME_UNIT

    contact = modifier.collision_settings
    contact.use_collision = bool(scene.collider)
    contact.use_self_collision = scene.world.self_collision
    contact.distance_min = contact.self_distance_min = fabric.thickness / 2
    contact.self_friction = 100 * fabric.friction
    return cloth


def _add_collider(collider: Collider, thickness: float) -> None:
    """Blender collides with meshes only."""
    if collider.shape == "plane":
        facing_up = (-math.pi / 2, 0, 0)
        bpy.ops.mesh.primitive_plane_add(size=4, location=collider.position, rotation=facing_up)
    else:
        bpy.ops.mesh.primitive_uv_sphere_add(radius=collider.radius, location=collider.position)
    body = bpy.context.object
    body.modifiers.new("collision", "COLLISION")
    body.collision.thickness_outer = thickness / 2
    body.collision.cloth_friction = 100 * collider.friction
