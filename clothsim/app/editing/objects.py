"""Renaming, duplicating and deleting what the list shows."""

from typing import Any

import numpy as np

from clothsim.app.editing.adding import CLEARANCE, beside
from clothsim.app.editing.items import Item, name_of, unused_name
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.panels import with_panel_copied, with_panel_renamed, without_panel
from clothsim.app.editing.pins import pins_carried, without_pins
from clothsim.app.editing.placing import with_shifted
from clothsim.app.editing.seams import without_join
from clothsim.errors import ClothsimError
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector


def with_name(scene: Scene, item: Item, name: str) -> Scene:
    if item.kind != "panel":
        return item.set(scene, {"name": name})
    return with_panel_renamed(scene, item, name) if name else scene


def can_copy(scene: Scene, item: Item) -> bool:
    is_solid = item.kind == "collider" and item.table(scene).shape != "plane"
    return is_solid or item.kind in ("cloth", "panel")


def with_copy(scene: Scene, item: Item, side: Vector) -> tuple[Scene, Item]:
    """The scene with a copy that is clear of everything, towards (3,) `side`; and that copy."""
    layout = Layout(scene)
    if item.kind == "panel":
        copy = item._replace(part=len(scene.cloth[item.number].panels or ()))
        edited = with_panel_copied(scene, item)
    else:
        tables = getattr(scene, item.kind)
        copy = item._replace(number=len(tables))
        table = dict(item.table(scene)) | {"name": unused_name(scene, name_of(scene, item))}
        own = [each for each in scene.seam if each.cloths == (item.cloth,) * 2]
        seams = [*scene.seam, *(dict(each) | {"cloths": copy.number} for each in own)]
        edited = with_values(scene, {item.kind: [*tables, table], "seam": seams})
    box, taken = layout.box(item), list(map(layout.box, layout.solid_items()))
    offset = beside(box, [box, *taken], side, CLEARANCE * np.ptp(box, axis=0).max())
    if item.kind == "panel":  # The pins are the original's, although the copy starts on them.
        pins = f"cloth.{item.number}.pins"
        shifted = with_shifted(with_values(edited, {pins: ()}), copy, offset)
        return with_values(shifted, {pins: scene.cloth[item.number].pins}), copy
    return with_shifted(edited, copy, offset), copy


def without(scene: Scene, item: Item) -> Scene:
    """What depended on it goes too. Pins that rode on a collider stay where they are."""
    if item.kind == "join":
        return without_join(scene, item)
    if item.kind == "panel":
        scene = without_pins(scene, layout := Layout(scene), item.number, layout.vertices(item))
        pins = pins_carried(Layout(scene), item, np.eye(3, 4))  # No longer by their numbers.
        return without_panel(with_values(scene, {f"cloth.{item.number}.pins": pins}), item)
    key, _, place = item.key.rpartition(".")
    tables = list(scene.cloth[item.number].pins if item.kind == "pin" else getattr(scene, key))
    del tables[int(place)]
    values: dict[str, Any] = {key: tables}
    if item.kind == "cloth":
        if not tables:
            raise ClothsimError("A scene needs a cloth. Add another before you delete this one")
        values["seam"] = [
            dict(seam) | {"cloths": [each - (each > item.number) for each in seam.cloths]}
            for seam in scene.seam
            if item.number not in seam.cloths
        ]
    elif item.kind == "collider":
        for number, cloth in enumerate(scene.cloth):
            for part, pin in enumerate(cloth.pins):
                if pin.attach is not None and pin.attach >= item.number:
                    later = pin.attach - 1 if pin.attach > item.number else None
                    values[f"cloth.{number}.pins.{part}.attach"] = later
    return with_values(scene, values)
