"""From a scene to what the renderer draws and where the camera starts."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from clothsim.model.assembly import Assembly
from clothsim.model.scene import Scene
from clothsim.render.camera import Camera, Vector
from clothsim.render.stage import Stage, outline_indices

# Points on a swing, from 0 at the start through 1 hanging down. Air and folds eat the rest.
_SWING = (0.25, 0.5, 0.75, 1.0, 1.25, 1.5)
_STRETCH_ALLOWANCE = 1.04
_FLOOR_GAP = 0.04  # of the cloth's size
_LIGHT_OFFSET = -68.0  # degrees from the start camera: light from the side shows the folds


def stage_scene(scene: Scene, assembly: Assembly, aspect: float = 16 / 9) -> tuple[Stage, Camera]:
    """The renderer's inputs, and the start camera for a picture of this width over height."""
    reach = _reach(assembly, np.array(scene.world.gravity, dtype=np.float64))
    size = float(np.ptp(assembly.positions, axis=0).max())
    stage = Stage(
        positions=assembly.positions,
        triangles=assembly.triangles,
        uvs=assembly.uvs,
        pinned=assembly.pinned,
        vertex_cloth=assembly.vertex_cloth,
        colors=np.array([(cloth.color, cloth.back_color) for cloth in scene.cloth], np.float32),
        reach=reach,
        floor_height=float(reach[:, 1].min()) - _FLOOR_GAP * size,
        light_azimuth=scene.camera.azimuth + _LIGHT_OFFSET,
    )
    camera = Camera(azimuth=scene.camera.azimuth, elevation=scene.camera.elevation)
    camera.frame(reach, aspect)
    if scene.camera.target is not None:
        camera.target = np.array(scene.camera.target, dtype=np.float64)
        camera.distance = camera.distance_to_see(reach, aspect)
    if scene.camera.distance is not None:
        camera.distance = scene.camera.distance
    return stage, camera


def _reach(assembly: Assembly, gravity: Vector) -> Vector:
    """Where the cloth starts and where gravity will take it, (points, 3)."""
    outline = outline_indices(assembly.positions)
    start = assembly.positions[outline].astype(np.float64)
    strength = np.linalg.norm(gravity)
    if strength == 0:
        return start
    down = gravity / strength
    places = [start]
    for cloth in np.unique(assembly.vertex_cloth[outline]):
        points = start[assembly.vertex_cloth[outline] == cloth]
        pins = assembly.positions[assembly.pinned[assembly.vertex_cloth[assembly.pinned] == cloth]]
        if len(pins):
            places += _swing(points, pins, down)
        else:
            places.append(points + down * np.ptp(points, axis=0).max())
    return np.concatenate(places)


def _swing(points: Vector, pins: NDArray[np.float32], down: Vector) -> list[Vector]:
    """Swing each point as a pendulum about its nearest pin."""
    pivots = pins[KDTree(pins).query(points)[1]].astype(np.float64)
    # Along a row of pins the cloth is held from both sides, so it swings about the row.
    spread = pins - pins.mean(axis=0, dtype=np.float64)
    extents, directions = np.linalg.eigh(spread.T @ spread)
    row = directions[:, 2]
    if extents[2] > 0 and abs(row @ down) < 0.5:
        along = spread @ row
        wanted = np.clip((points - pins.mean(axis=0)) @ row, along.min(), along.max())
        pivots += np.outer(wanted - (pivots - pins.mean(axis=0)) @ row, row)
    arms = points - pivots
    lengths = _STRETCH_ALLOWANCE * np.linalg.norm(arms, axis=1, keepdims=True)
    drop = (arms @ down)[:, None]
    sideways = arms - drop * down
    offset = np.linalg.norm(sideways, axis=1, keepdims=True)
    sideways /= np.maximum(offset, 1e-12)
    angles = [np.arctan2(offset, drop) * (1 - progress) for progress in _SWING]
    return [pivots + lengths * (np.cos(turn) * down + np.sin(turn) * sideways) for turn in angles]
