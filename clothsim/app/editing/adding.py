"""New scenes, cloths and colliders, and where they appear."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clothsim.app.editing.items import SHAPE_NAMES, Item, has_panels, unused_name
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.placing import with_placement, with_shifted
from clothsim.geometry.mesh import Mesh
from clothsim.model.editing import with_values
from clothsim.model.scene import AREA_A_VERTEX, Cloth, Scene
from clothsim.model.scene_files.mesh_scene import fitted_scales
from clothsim.model.scene_files.units import body_units, fitting_factor, size_of
from clothsim.model.validation import validate_scene
from clothsim.render.camera import Vector
from clothsim.render.scenery.building import floor_collider

CLEARANCE = 0.1  # between a new thing and the others, over its size

Added = tuple[Scene, Item]

_FIRST_VERTICES = 48**2  # of a new scene's cloth, before it is fitted to the backend
_VERTICES = (100, 64**2)  # the range for a cloth that is added
_KNEE, _OLD_ORIGIN = 0.28, 0.66  # of a body's height
_CLOTH_COLORS = ("#b83338", "#2d7f83", "#d9a441", "#3d5a99", "#7d4f8c", "#4f7d46")
_SOLIDS: dict[str, tuple[str, dict[str, float]]] = {  # the sizes are over the cloth's
    "sphere": ("#e0a83c", {"radius": 0.15}),
    "box": ("#b08968", {"size": 0.3}),
    "cylinder": ("#a67c52", {"radius": 0.25, "length": 0.5}),
    "capsule": ("#9c8fb8", {"radius": 0.06, "length": 0.3}),
}


def new_scene(shape: str) -> Scene:
    """A "rectangle" or a "disc" above a floor."""
    cloth = _sheet(shape, 1.0, _FIRST_VERTICES) | {"position": (0, 0.9, 0)}
    camera = {"elevation": 20, "target": (0, 0.6, 0), "distance": 4.2}
    tables = {"cloth": [cloth], "collider": [{"shape": "plane"}]}
    return validate_scene({"name": "untitled", "camera": camera} | tables)


def with_sheet(scene: Scene, shape: str) -> Added:
    """A "rectangle" or a "disc" above everything, about as fine as the first cloth."""
    size = float(f"{_cloth_size(Layout(scene)):.1g}")
    table = _sheet(shape, size, int(np.clip(scene.cloth[0].vertex_count, *_VERTICES)))
    return _above(scene, *_with_cloth(scene, table))


def with_garment(scene: Scene, cloth: Cloth) -> Added:
    """The cloth of a bare mesh or pattern: on the scene's body if it has one, or else above all."""
    table = dict(cloth) | {"position": (0, 0, 0)}
    edited, item = _with_cloth(scene, table)
    body = next((each for each in reversed(scene.collider) if each.mesh), None)
    if body is None or body.mesh is None:
        return _above(scene, edited, item)
    own, of_body = fitted_scales(cloth, body.mesh)
    values: dict[str, Any] = {"position": body.position, "rotate": body.rotate}
    if worn := [each.layer for each in scene.cloth if _is_garment(each)]:
        values["layer"] = max(worn) + 1
    if cloth.mesh:  # A pattern states its unit and its up axis.
        values |= {"up": body.up, "scale": float(f"{own * body.scale / of_body:.6g}")}
    body_item = Item("collider", scene.collider.index(body))
    return _off_the_ankles(with_placement(edited, item, values), item, body_item), item


def with_solid(scene: Scene, shape: str, side: Vector, present: Sequence[Vector] = ()) -> Added:
    """A shape that is clear of the others, as they start and in the (2, 3) boxes of the `present`.

    `side` is the (3,) level axis along which it makes way.
    """
    layout = Layout(scene)
    size, table = _cloth_size(layout), dict[str, Any](shape=shape)
    if shape == "plane":
        boxes = [*map(layout.box, layout.solid_items()), *present]
        lowest = min(box[0, 1] for box in boxes) - 0.05 * size
        return _with_collider(scene, table | {"position": (0, round(float(lowest), 3), 0)})
    colour, sizes = _SOLIDS[shape]
    table |= {key: float(f"{share * size:.2g}") for key, share in sizes.items()}
    table |= {"color": colour, "name": unused_name(scene, SHAPE_NAMES.get(shape, shape.title()))}
    return _cleared(layout, *_with_collider(scene, table), side, present)


def with_body(scene: Scene, mesh: Mesh, side: Vector, chosen: int) -> Added:
    """A mesh collider. It wears the `chosen` cloth, or else the first, that is a garment."""
    name = unused_name(scene, mesh.source.path.stem if mesh.source else "Mesh")
    table: dict[str, Any] = {"shape": "mesh", "mesh": mesh, "name": name}
    numbers = (chosen, *range(len(scene.cloth)))
    worn = next((n for n in numbers if _is_garment(scene.cloth[n])), None)
    if worn is None or any(each.mesh for each in scene.collider):
        table["scale"] = body_units([mesh]).get(0) or fitting_factor(size_of(mesh))
        return _cleared(Layout(scene), *_with_collider(scene, table), side, ())
    cloth = scene.cloth[worn]
    own, of_body = fitted_scales(cloth, mesh)
    if cloth.mesh and cloth.scale == fitting_factor(size_of(cloth.mesh)) != own:
        scene = with_placement(scene, Item("cloth", worn), {"scale": own})  # It was only a guess.
    elif cloth.mesh:
        of_body = float(f"{of_body * cloth.scale / own:.6g}")
    table |= {"scale": of_body, "up": cloth.up, "rotate": cloth.rotate, "position": cloth.position}
    scene, item = _with_collider(scene, table)
    scene = _off_the_ankles(scene, Item("cloth", worn), item)
    if (floor := floor_collider(scene)) is not None:
        layout, pair = Layout(scene), (Item("cloth", worn), item)
        hem, feet = (layout.box(each)[0, 1] for each in pair)
        rise = scene.collider[floor].position[1] - min(hem - cloth.fabric.thickness, feet)
        for each in pair:
            scene = with_shifted(scene, each, np.array([0, rise, 0]))
    return scene, item


def beside(box: Vector, taken: Sequence[Vector], side: Vector, gap: float) -> Vector:
    """The least (3,) offset along `side`, an axis, that leaves a `gap` between (2, 3) boxes."""
    low, high = np.moveaxis(np.array(taken), 1, 0)
    in_line = ((box[0] < high + gap) & (box[1] > low - gap))[:, side == 0].all(axis=1)
    # The distances between which it would be too near each of those.
    spans = np.sort([(low - gap - box[1]) @ side, (high + gap - box[0]) @ side], axis=0).T
    distance = 0.0
    for start, end in sorted(spans[in_line].tolist()):
        distance = end if start < distance < end else distance
    return distance * side


def _off_the_ankles(scene: Scene, garment: Item, body: Item) -> Scene:
    """GarmentCode's older patterns are placed about an origin in the chest, not on the ground."""
    layout = Layout(scene)
    top, (feet, head) = layout.box(garment)[1, 1], layout.box(body)[:, 1]
    if not garment.table(scene).panels or top > feet + _KNEE * (head - feet):
        return scene
    return with_shifted(scene, garment, np.array([0, _OLD_ORIGIN * (head - feet), 0]))


def _is_garment(cloth: Cloth) -> bool:
    return cloth.mesh is not None or has_panels(cloth)


def _sheet(shape: str, size: float, vertices: int) -> dict[str, Any]:
    table: dict[str, Any] = {"name": shape.title(), "fabric": "cotton"}
    if shape == "rectangle":
        return table | {"grid": {"size": size, "vertices": round(vertices**0.5)}}
    arcs = [{"start": (sign * size / 2, 0), "through": (0, sign * size / 2)} for sign in (1, -1)]
    spacing = (np.pi * size**2 / 4 / (AREA_A_VERTEX * vertices)) ** 0.5
    disc = {"name": "disc", "outline": arcs, "rotate": (-90, 0, 0)}
    return table | {"panels": [disc], "spacing": float(f"{spacing:.2g}")}


def _cloth_size(layout: Layout) -> float:
    return float(np.ptp(layout.box(Item("cloth", 0)), axis=0).max())


def _with_cloth(scene: Scene, table: dict[str, Any]) -> Added:
    table = table | {"color": _CLOTH_COLORS[len(scene.cloth) % len(_CLOTH_COLORS)]}
    table["name"] = table["name"] and unused_name(scene, table["name"])
    return with_values(scene, {"cloth": [*scene.cloth, table]}), Item("cloth", len(scene.cloth))


def _with_collider(scene: Scene, table: dict[str, Any]) -> Added:
    edited = with_values(scene, {"collider": [*scene.collider, table]})
    return edited, Item("collider", len(scene.collider))


def _above(before: Scene, scene: Scene, item: Item) -> Added:
    layout = Layout(before)
    taken, box = np.array(list(map(layout.box, layout.solid_items()))), Layout(scene).box(item)
    offset = taken[0].mean(axis=0) - box.mean(axis=0)
    offset[1] = taken[:, 1, 1].max() + CLEARANCE * np.ptp(box, axis=0).max() - box[0, 1]
    return with_shifted(scene, item, offset.round(3)), item


def _cleared(
    before: Layout, scene: Scene, item: Item, side: Vector, present: Sequence[Vector]
) -> Added:
    """On the floor, if there is one: under the first cloth, or else beside the others."""
    taken, box = [*map(before.box, before.solid_items()), *present], Layout(scene).box(item)
    offset = (taken[0].mean(axis=0) - box.mean(axis=0)).round(3)
    if (floor := floor_collider(scene)) is not None:
        offset[1] = scene.collider[floor].position[1] - box[0, 1]
    offset += beside(box + offset, taken, side, CLEARANCE * np.ptp(box, axis=0).max()).round(3)
    return with_shifted(scene, item, offset), item
