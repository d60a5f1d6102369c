"""The things in a scene that can be selected, and what the list calls them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from clothsim.model.collider import Collider
from clothsim.model.editing import with_values
from clothsim.model.scene import Cloth, Scene
from clothsim.render.scenery.building import floor_collider

Kind = Literal["cloth", "panel", "pin", "collider", "seam", "join"]
"""A join is a seam within a pattern, which one of its two edges holds."""

SHAPE_NAMES = {"sphere": "Ball", "capsule": "Rod"}
_KEYS = {
    "cloth": "cloth.{}",
    "panel": "cloth.{}.panels.{}",
    "pin": "cloth.{}.pins.{}",
    "collider": "collider.{}",
    "seam": "seam.{}",
    "join": "cloth.{}.panels.{}.outline.{}",
}


class Item(NamedTuple):
    kind: Kind
    number: int
    """Of the collider, the seam, or the cloth that it is or belongs to."""
    part: int = 0
    """Of the panel or the pin."""
    edge: int = 0

    @property
    def key(self) -> str:
        """The dotted key of its table."""
        return _KEYS[self.kind].format(*self[1:])

    @property
    def cloth(self) -> int | None:
        return None if self.kind in ("collider", "seam") else self.number

    def table(self, scene: Scene) -> Any:
        """Its part of the scene, or None if the scene has no such thing."""
        node: Any = scene
        for step in self.key.split("."):
            if step.isdecimal() and int(step) >= len(node or ()):
                return None
            node = node[int(step)] if step.isdecimal() else getattr(node, step)
        return None if self.kind == "join" and node.sew is None else node

    def set(self, scene: Scene, values: Mapping[str, Any]) -> Scene:
        """The scene with some keys of its table changed."""
        return with_values(scene, {f"{self.key}.{key}": value for key, value in values.items()})


def listed(scene: Scene, opened: int | None) -> Iterator[Item]:
    """The rows of the list. Only the cloth that is `opened` shows its panels."""
    for number, cloth in enumerate(scene.cloth):
        yield Item("cloth", number)
        if number == opened and has_panels(cloth):
            yield from (Item("panel", number, part) for part in range(len(cloth.panels or ())))
        yield from (Item("pin", number, part) for part in range(len(cloth.pins)))
    yield from (Item("seam", number) for number in range(len(scene.seam)))
    yield from (Item("collider", number) for number in range(len(scene.collider)))


def has_panels(cloth: Cloth) -> bool:
    """A lone panel, such as a disc, is handled as the cloth itself."""
    return len(cloth.panels or ()) > 1


def is_floor(scene: Scene, item: Item) -> bool:
    """Whether it is drawn as the studio's floor, which has no colour and cannot be hidden."""
    return item.kind == "collider" and item.number == floor_collider(scene)


def name_of(scene: Scene, item: Item) -> str:
    table = item.table(scene)
    match item.kind:
        case "pin" if table.attach is not None:
            return f"Pins on {name_of(scene, Item('collider', table.attach))}"
        case "pin":
            return f"{'Moving pins' if table.moves else 'Pins'} {item.part + 1}"
        case "seam":
            names = dict.fromkeys(name_of(scene, Item("cloth", each)) for each in table.cloths)
            return f"Seam {item.number + 1}: {' to '.join(names)}"
        case "join":
            panel = item._replace(kind="panel").table(scene)
            return f"Seam: {panel.name} to {table.sew.rpartition('.')[0]}"
        case "collider" if not table.name and is_floor(scene, item):
            return "Floor"
    return str(table.name or _plain_name(table))


def unused_name(scene: Scene, name: str) -> str:
    """With a number after it, if something has that name already."""
    taken = {name_of(scene, item) for item in listed(scene, None)}
    return numbered(name, taken)


def numbered(name: str, taken: set[str]) -> str:
    stem, _, last = name.rpartition(" ")
    stem = stem if last.isdecimal() and stem else name
    names = (name, *(f"{stem} {number}" for number in range(2, len(taken) + 3)))
    return next(each for each in names if each not in taken)


def _plain_name(table: Cloth | Collider) -> str:
    if table.mesh:
        return table.mesh.source.path.stem if table.mesh.source else "Mesh"
    if isinstance(table, Collider):
        return SHAPE_NAMES.get(table.shape, table.shape.capitalize())
    if table.panels:
        return table.panels.file.stem if table.panels.file else "Pattern"
    return "Rectangle"
