"""The edits that tools make to a scene's pins and colliders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.collider import Displacement
from clothsim.model.editing import with_values
from clothsim.model.motion import euler_angles, euler_rotation
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector

_NEW_RADIUS = 0.13  # of the cloth's size
_NEW_COLORS = {"sphere": "#e0a83c", "box": "#b08968", "capsule": "#9c8fb8"}
_BALL_COLORS = ("#f2c14e", "#4fb0c6", "#f78154", "#8fd16a", "#e9e4da", "#d16ba5")
_BALL_RADIUS = 0.06  # of the cloth's size
_THROW_RANGE = 1.2  # of the cloth's size
_THROW_SPEED = 4.5  # m/s at a cloth of 1 m


def with_pin_toggled(scene: Scene, assembly: Assembly, vertex: int) -> Scene:
    """Pin a free vertex, or take a pinned one out of every pin that holds it."""
    number = int(assembly.vertex_cloth[vertex])
    part, pins = assembly.parts[number], list[Any]()
    # A scene names the vertices of the uncut cloth, which come before their copies.
    originals = np.unique(assembly.origins, return_index=True)[1]
    vertex = int(originals[assembly.origins[vertex]])

    def naming(vertices: NDArray[np.integer]) -> dict[str, Any]:
        """By their places where a `spacing` makes the vertices, so that they outlast a change."""
        if scene.cloth[number].spacing or scene.cloth[number].panels:
            return {
                "vertices": (),
                "points": assembly.positions[vertices].astype(float).round(7).tolist(),
            }
        return {"vertices": (vertices - part.vertices.start).tolist(), "points": ()}

    for pin, with_copies in zip(scene.cloth[number].pins, part.pins, strict=True):
        held = with_copies[originals[assembly.origins[with_copies]] == with_copies]
        if vertex not in held:
            pins.append(pin)
        elif len(held) > 1:
            changes = naming(held[held != vertex]) | {"box": None, "grid": None}
            if pin.moves and pin.pivot is None:  # It turns about its centre, which must not move.
                changes["pivot"] = assembly.positions[held].mean(axis=0, dtype=float).tolist()
            pins.append(dict(pin) | changes)
    if vertex not in assembly.pinned:
        pins.append(naming(np.array([vertex])))
    return with_values(scene, {f"cloth.{number}.pins": pins})


def with_ball_thrown(scene: Scene, eye: Vector, target: Vector, size: float) -> Scene:
    """Add a ball whose arc, from the side of `eye`, meets `target`. The oldest makes way.

    `size` is the cloth's, m. The ball weighs as much as a square of that cloth.
    """
    balls = [number for number, each in enumerate(scene.collider) if each.mass]
    if len(balls) >= len(_BALL_COLORS):
        scene = without_collider(scene, balls[0])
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


def without_collider(scene: Scene, number: int) -> Scene:
    """Pins that rode on it stay where they are."""
    values: dict[str, Any] = {"collider": scene.collider[:number] + scene.collider[number + 1 :]}
    for cloth, each in enumerate(scene.cloth):
        for place, pin in enumerate(each.pins):
            if pin.attach is not None and pin.attach >= number:
                later = pin.attach - 1 if pin.attach > number else None
                values[f"cloth.{cloth}.pins.{place}.attach"] = later
    return with_values(scene, values)


def with_new_collider(
    scene: Scene, shape: str, taken: Vector, size: float, side: Vector, floor: float | None
) -> Scene:
    """Add a shape clear of the (points, 3) that are `taken`: a plane below them, others beside.

    `size` is the cloth's, m; `side` a level unit vector; `floor` the height to stand on, if any.
    """
    low, high = taken.min(axis=0), taken.max(axis=0)
    collider: dict[str, Any] = {"shape": shape}
    if shape == "plane":
        collider["position"] = (0, round(float(low[1]) - 0.05 * size, 3), 0)
    else:
        radius = float(f"{_NEW_RADIUS * size:.2g}")
        place = (low + high) / 2
        place += side * (((taken - place) @ side).max() + 1.6 * radius)
        if floor is not None:
            place[1] = floor + radius * (1.5 if shape == "capsule" else 1)
        dimensions = {
            "sphere": {"radius": radius},
            "box": {"size": 2 * radius},
            "capsule": {"radius": radius / 2, "length": 2 * radius},
        }
        collider |= dimensions[shape]
        collider |= {"position": np.round(place, 4).tolist(), "color": _NEW_COLORS[shape]}
    return with_values(scene, {"collider": [*scene.collider, collider]})
