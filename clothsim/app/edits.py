"""The edits that tools make to a scene's pins and colliders."""

from typing import Any

import numpy as np

from clothsim.model.assembly import Assembly
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector

_NEW_RADIUS = 0.13  # of the cloth's size
_NEW_COLORS = {"sphere": "#e0a83c", "box": "#b08968", "capsule": "#9c8fb8"}


def with_pin_toggled(scene: Scene, assembly: Assembly, vertex: int) -> Scene:
    """Pin a free vertex, or take a pinned one out of every pin that holds it."""
    number = int(assembly.vertex_cloth[vertex])
    part, pins = assembly.parts[number], list[Any]()
    for pin, held in zip(scene.cloth[number].pins, part.pins, strict=True):
        if vertex not in held:
            pins.append(pin)
        elif len(held) > 1:
            kept = (held[held != vertex] - part.vertices.start).tolist()
            changes: dict[str, Any] = {"vertices": kept, "box": None, "grid": None}
            if pin.moves and pin.pivot is None:  # It turns about its centre, which must not move.
                changes["pivot"] = assembly.positions[held].mean(axis=0, dtype=float).tolist()
            pins.append(dict(pin) | changes)
    if vertex not in assembly.pinned:
        pins.append({"vertices": [vertex - part.vertices.start]})
    return with_values(scene, {f"cloth.{number}.pins": pins})


def with_collider_moved(scene: Scene, number: int, offset: Vector) -> Scene:
    """Shift a collider together with the whole of its scripted path."""
    collider = scene.collider[number]
    places = {"position": collider.position, "pivot": collider.pivot}
    return with_values(
        scene,
        {
            f"collider.{number}.{key}": (offset + place).round(6)
            for key, place in places.items()
            if place is not None
        },
    )


def without_collider(scene: Scene, number: int) -> Scene:
    return with_values(scene, {"collider": scene.collider[:number] + scene.collider[number + 1 :]})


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
