"""Adding and freeing pins, and taking them along with their cloth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
from clothsim.geometry.nearest import nearest_points
from clothsim.model.editing import with_values
from clothsim.model.motion import transformed
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector

Vertices = NDArray[np.integer]


def with_pin_added(scene: Scene, layout: Layout, vertices: Vertices) -> Scene:
    """Each cloth gets one new pin, for those of its vertices that are free."""
    free = np.setdiff1d(vertices, layout.assembly.pinned)
    owners, values = layout.assembly.vertex_cloth[free], {}
    for number in np.unique(owners).tolist():
        pin = _naming(layout, number, free[owners == number])
        values[f"cloth.{number}.pins"] = [*scene.cloth[number].pins, pin]
    return with_values(scene, values)


def with_pin_toggled(scene: Scene, layout: Layout, vertex: int) -> Scene:
    """Pin a free vertex, or take a pinned one out of every pin that holds it."""
    if vertex not in layout.assembly.pinned:
        return with_pin_added(scene, layout, np.array([vertex]))
    return without_pins(
        scene, layout, int(layout.assembly.vertex_cloth[vertex]), np.array([vertex])
    )


def without_pins(scene: Scene, layout: Layout, number: int, freed: Vertices) -> Scene:
    """Free these vertices of a cloth."""
    pins = list[Any]()
    for pin, held in zip(scene.cloth[number].pins, layout.assembly.parts[number].pins, strict=True):
        if len(kept := np.setdiff1d(held, freed)) == len(held):
            pins.append(pin)
        elif len(kept):
            changes = _naming(layout, number, kept)
            if pin.moves and pin.pivot is None:  # It turns about its centre, which must not move.
                changes["pivot"] = layout.assembly.start[held].mean(axis=0, dtype=float).tolist()
            pins.append(dict(pin) | changes)
    return with_values(scene, {f"cloth.{number}.pins": pins})


def pins_carried(layout: Layout, item: Item, motion: Vector) -> list[dict[str, Any]]:
    """A cloth's pins, on the same vertices once it or a panel has been through a (3, 4) map."""
    cloth, assembly = layout.scene.cloth[item.number], layout.assembly
    is_shift = item.kind == "cloth" and np.allclose(motion[:, :3], np.eye(3))
    part, moved, pins = assembly.parts[item.number].vertices, layout.vertices(item), []

    def carried(points: Any) -> Any:
        points = np.array(points, np.float64)
        goes = np.isin(part.start + nearest_points(points, assembly.positions[part])[1], moved)
        return np.where(goes[:, None], transformed(points, motion).round(7) + 0, points).tolist()

    for pin, held in zip(cloth.pins, assembly.parts[item.number].pins, strict=True):
        table = dict(pin)
        if (pin.box and not is_shift) or (pin.vertices and item.kind == "panel"):
            table |= _naming(layout, item.number, held)
        table |= {key: carried(table[key]) for key in ("points", "box") if table[key]}
        pins.append(table | {"pivot": pin.pivot and carried([pin.pivot])[0]})
    return pins


def _naming(layout: Layout, number: int, vertices: Vertices) -> dict[str, Any]:
    """By their places where a `spacing` makes the vertices, so that they outlast a change."""
    cloth, assembly = layout.scene.cloth[number], layout.assembly
    table: dict[str, Any] = {"vertices": (), "points": (), "box": None, "grid": None}
    if cloth.spacing or cloth.panels:
        return table | {"points": assembly.positions[vertices].astype(float).round(7).tolist()}
    return table | {"vertices": (vertices - assembly.parts[number].vertices.start).tolist()}
