"""The edits that a throw and a live drag make to a scene's colliders."""

from typing import Any

import numpy as np

from clothsim.app.editing.items import Item
from clothsim.app.editing.objects import without
from clothsim.model.collider import Displacement
from clothsim.model.editing import with_values
from clothsim.model.motion import euler_angles, euler_rotation
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector

_BALL_COLORS = ("#f2c14e", "#4fb0c6", "#f78154", "#8fd16a", "#e9e4da", "#d16ba5")
_BALL_RADIUS = 0.06  # of the cloth's size
_THROW_RANGE = 1.2  # of the cloth's size
_THROW_SPEED = 4.5  # m/s at a cloth of 1 m


def with_ball_thrown(scene: Scene, eye: Vector, target: Vector, size: float) -> Scene:
    """Add a ball whose arc, from the side of `eye`, meets `target`. The oldest makes way.

    `size` is the cloth's, m. The ball weighs as much as a square of that cloth.
    """
    balls = [number for number, each in enumerate(scene.collider) if each.mass]
    if len(balls) >= len(_BALL_COLORS):
        scene = without(scene, Item("collider", balls[0]))
    colliders = scene.collider
    taken = {"#" + bytes(round(255 * part) for part in each.color).hex() for each in colliders}
    distance = float(np.linalg.norm(eye - target)) + 1e-9
    start = target + (eye - target) * min(_THROW_RANGE * size / distance, 0.7)
    seconds = float(np.linalg.norm(target - start)) / (_THROW_SPEED * size**0.5) + 1e-9
    velocity = (target - start) / seconds - np.array(scene.world.gravity) * seconds / 2
    cloth = scene.cloth[0]
    mass = (cloth.springs.vertex_mass or 0) * cloth.vertex_count * (cloth.model == "springs")
    ball = {
        "shape": "sphere",
        "radius": float(f"{_BALL_RADIUS * size:.2g}"),
        "mass": float(f"{np.clip(mass or cloth.fabric.density * size**2, 1e-3, 1e4):.2g}"),
        "position": start.round(4).tolist(),
        "velocity": velocity.clip(-100, 100).round(3).tolist(),
        "friction": 0.05,  # It does not spin, so sliding freely stands in for rolling.
        "color": min(_BALL_COLORS, key=taken.__contains__),
    }
    return with_values(scene, {"collider": [*colliders, ball]})


def with_collider_displaced(scene: Scene, number: int, by: Displacement) -> Scene:
    """Make a displacement part of the scene. The collider takes its scripted path along."""
    collider = scene.collider[number]
    turn, scale = euler_rotation(by.rotate), float(np.clip(collider.scale * by.scale, 1e-5, 1e5))
    arm = collider.placement()[:, :3] @ collider.middle
    shift = (arm - turn @ arm * scale / collider.scale).round(6)
    changes: dict[str, Any] = {}
    if (moved := (by.offset + shift).round(6)).any():
        changes["position"] = (collider.position + moved).round(6)
    # Its script must go on turning it about the same point of its path.
    if collider.pivot or (collider.moves and shift.any()):
        changes["pivot"] = (by.offset + (collider.pivot or collider.position)).round(6)
    if by.rotate.round(4).any():
        changes["rotate"] = euler_angles(turn @ euler_rotation(collider.rotate)).round(4) + 0
    if round(by.scale, 6) != 1:
        changes["scale"] = float(f"{scale:.6g}")
    return with_values(scene, {f"collider.{number}.{key}": new for key, new in changes.items()})
