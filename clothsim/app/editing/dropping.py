"""Lowering something until it rests on what is below it."""

import numpy as np

from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.placing import with_shifted
from clothsim.errors import ClothsimError
from clothsim.geometry.topology import Indices
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector

_CELLS = 64  # along each side of the footprint, which is compared column by column


def with_dropped(scene: Scene, item: Item) -> Scene:
    """One that is sunk into what is below rises. Cloth stops its thickness short."""
    layout = Layout(scene)
    points, triangles = layout.surface(item)
    low, high = layout.box(item)[:, ::2]
    cell = np.maximum(high - low, 1e-3 * np.ptp(points, axis=0).max()) / (_CELLS - 1e-6)
    bottom, top = _heights(points, triangles, low, cell)
    falls = []
    for other in _others(layout, item):
        under, over = _heights(*layout.surface(other), low, cell)
        if (is_below := under < top + 1e-6).any():
            falls.append((bottom - over)[is_below].min())
    for plane in (each.pose() for each in scene.collider if each.shape == "plane"):
        if (normal := plane[:, 1])[1] > 1e-6:
            heights = (points - plane[:, 3]) @ normal / normal[1]
            falls.append(heights.min())
    if not falls:
        raise ClothsimError("There is nothing below it. Add a floor, or move it over something")
    gap = max(cloth.fabric.thickness for cloth in scene.cloth) * (item.kind != "collider")
    return with_shifted(scene, item, np.array([0, gap - min(falls), 0]))


def _others(layout: Layout, item: Item) -> list[Item]:
    own = item._replace(kind="cloth", part=0) if item.kind == "panel" else item
    others = [each for each in layout.solid_items() if each != own]
    if item.kind == "collider":  # Cloth would not hold it up.
        return [each for each in others if each.kind == "collider"]
    if item.kind == "panel":
        parts = range(len(layout.scene.cloth[item.number].panels or ()))
        others += [item._replace(part=part) for part in parts if part != item.part]
    return others


def _heights(points: Vector, triangles: Indices, low: Vector, cell: Vector) -> Vector:
    """(2, columns): a surface's lowest and highest point in each, or +∞ and −∞ if it has none."""
    flat = (points[:, ::2] - low) / cell
    # Each triangle is tried at the middles of the columns within its bounds.
    corners = flat[triangles] - 0.5
    first = np.ceil(corners.min(axis=1)).clip(0, _CELLS).astype(int)
    counts = (np.floor(corners.max(axis=1)).clip(-1, _CELLS - 1).astype(int) + 1 - first).clip(0)
    faces = np.repeat(np.arange(len(triangles)), counts.prod(axis=1))
    steps = np.arange(len(faces)) - faces.searchsorted(faces)
    tried = first[faces] + np.column_stack(np.divmod(steps, counts[faces, 1]))
    x, z = np.moveaxis(corners[faces] - tried[:, None], 2, 0)
    areas = np.roll(x, -1, 1) * np.roll(z, 1, 1) - np.roll(x, 1, 1) * np.roll(z, -1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = areas / areas.sum(axis=1, keepdims=True)
    is_in = (weights >= -1e-9).all(axis=1) & np.isfinite(weights).all(axis=1)
    met = (weights[is_in] * points[triangles[faces[is_in]], 1]).sum(axis=1)
    # Its own points count too, since a tip or an upright sheet lies between the middles.
    is_over = ((flat >= 0) & (flat < _CELLS)).all(axis=1)
    columns = np.vstack([tried[is_in], flat[is_over].astype(int)]) @ (_CELLS, 1)
    heights = np.append(met, points[is_over, 1])
    bounds = np.full((2, _CELLS**2), [[np.inf], [-np.inf]])
    np.minimum.at(bounds[0], columns, heights)
    np.maximum.at(bounds[1], columns, heights)
    return bounds
