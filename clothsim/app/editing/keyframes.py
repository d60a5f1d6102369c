"""Setting and changing the keyframes of a pin or a collider."""

from typing import Any

import numpy as np

from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
from clothsim.model.collider import Displacement
from clothsim.model.motion import Moving, euler_angles, euler_rotation
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.render.camera import Vector


def can_move(scene: Scene, item: Item) -> bool:
    """A ball and a pin that rides follow no script."""
    table = item.table(scene)
    return (item.kind == "pin" and table.attach is None) or (
        item.kind == "collider" and not table.mass
    )


def key_at(moving: Moving, frame: int) -> int | None:
    frames = [round(key.time / FRAME_SECONDS) for key in moving.keyframes]
    return frames.index(frame) if frame in frames else None


def pivot_of(layout: Layout, item: Item) -> Vector:
    """(3,), m: the point that its keyframes move and turn it about, at the start."""
    table = item.table(layout.scene)
    if table.pivot or item.kind == "collider":
        return np.array(table.pivot or table.position)
    return np.asarray(layout.assembly.start[layout.vertices(item)].mean(axis=0, dtype=np.float64))


def with_key_added(scene: Scene, item: Item, frame: int) -> Scene:
    """With the pose that it has in that frame."""
    table, time = item.table(scene), round(frame * FRAME_SECONDS, 4)
    if key_at(table, frame) is not None:
        return scene
    move, rotate, scale = table.keyed_pose(time).round(5).tolist()
    key = {"time": time, "move": move, "rotate": rotate, "scale": scale}
    return _with_keys(scene, item, [*map(dict, table.keyframes), key])


def with_key_changed(scene: Scene, item: Item, number: int, values: dict[str, Any]) -> Scene:
    keys = list(map(dict, item.table(scene).keyframes))
    keys[number] |= values
    return _with_keys(scene, item, keys)


def with_key_displaced(scene: Scene, item: Item, number: int, by: Displacement) -> Scene:
    """Resize and turn a keyframe's pose about the pivot, and then move it."""
    key = item.table(scene).keyframes[number]
    rotate = key.rotate + by.rotate  # Whole turns are kept while it turns about one axis.
    rotation = euler_rotation(by.rotate) @ euler_rotation(key.rotate)
    if not np.allclose(euler_rotation(rotate), rotation, atol=1e-6):
        rotate = euler_angles(rotation)
    pose = {
        "move": key.move + by.offset,
        "rotate": rotate,
        "scale": np.multiply(key.scale, by.scale),
    }
    values = {name: (part.round(4) + 0).tolist() for name, part in pose.items()}
    return with_key_changed(scene, item, number, values)


def without_key(scene: Scene, item: Item, number: int) -> Scene:
    keys = list(map(dict, item.table(scene).keyframes))
    return _with_keys(scene, item, keys[:number] + keys[number + 1 :])


def _with_keys(scene: Scene, item: Item, keys: list[dict[str, Any]]) -> Scene:
    values: dict[str, Any] = {"keyframes": sorted(keys, key=lambda key: key["time"])}
    if not keys:  # These would be reported as keys that do nothing. A clip can loop too.
        table = item.table(scene)
        values |= {"ease": False, "loop": table.loop and item.kind == "collider" and table.deforms}
    return item.set(scene, values)
