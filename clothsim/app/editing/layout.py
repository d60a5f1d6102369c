"""Where a scene's items are among its vertices."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.app.editing.hems import Hem, hems_of
from clothsim.app.editing.items import Item, has_panels
from clothsim.geometry.topology import Indices
from clothsim.model.assembly import Assembly, assemble
from clothsim.model.motion import transformed
from clothsim.model.scene import Scene
from clothsim.render.camera import Vector
from clothsim.render.scenery.shapes import prop_of


class Layout:
    """Its vertices are those of the uncut cloth, as a scene counts them."""

    def __init__(self, scene: Scene, shown: Assembly | None = None) -> None:
        """`shown` is the scene's assembly, cut or not, if the caller has it."""
        self.scene = scene
        shown = shown or assemble(scene)
        self.originals = np.unique(shown.origins, return_index=True)[1]
        """(vertices,): their numbers in `shown`."""
        self.is_cut = len(self.originals) < len(shown.origins)
        self.assembly = assemble(scene) if self.is_cut else shown

    @cached_property
    def hems(self) -> list[Hem]:
        pairs = enumerate(zip(self.scene.cloth, self.assembly.parts, strict=True))
        return [hem for n, (cloth, part) in pairs for hem in hems_of(cloth, n, part.vertices.start)]

    def triangles(self, item: Item) -> Indices:
        """Of a cloth or a panel."""
        cloth = self.scene.cloth[item.number]
        triangles = self.assembly.triangles[self.assembly.parts[item.number].triangles]
        if item.kind == "panel" and cloth.panels:
            triangles = triangles[cloth.panels.meshed(cloth.own_spacing).face_panels == item.part]
        return triangles

    def vertices(self, item: Item) -> NDArray[np.integer]:
        """Of a cloth, a panel or a pin. There are none if the scene lacks it."""
        if item.table(self.scene) is None:
            return np.empty(0, np.intp)
        part = self.assembly.parts[item.number]
        if item.kind == "pin":
            return part.pins[item.part]
        if item.kind == "panel":
            return np.unique(self.triangles(item))
        return np.arange(part.vertices.start, part.vertices.stop)

    def panel_at(self, vertex: int) -> Item | None:
        cloth = self.scene.cloth[number := int(self.assembly.vertex_cloth[vertex])]
        if not (cloth.panels and has_panels(cloth)):
            return None
        face = (self.triangles(Item("cloth", number)) == vertex).any(axis=1).argmax()
        return Item("panel", number, int(cloth.panels.meshed(cloth.own_spacing).face_panels[face]))

    def pin_at(self, vertex: int) -> Item | None:
        pins = self.assembly.parts[number := int(self.assembly.vertex_cloth[vertex])].pins
        return next((Item("pin", number, n) for n, pin in enumerate(pins) if vertex in pin), None)

    def surface(self, item: Item) -> tuple[Vector, Indices]:
        """The (points, 3) and triangles of a cloth, a panel or a collider, at the start."""
        if item.kind == "collider":
            collider = self.scene.collider[item.number]
            shape = prop_of(collider, item.number, self.assembly.positions).shape
            return transformed(shape.positions, collider.pose()), shape.triangles
        vertices = self.vertices(item)
        triangles = vertices.searchsorted(self.triangles(item)).astype(np.int32)
        return self.assembly.start[vertices].astype(np.float64), triangles

    def box(self, item: Item) -> Vector:
        """(2, 3): the lowest and the highest corner round its `surface`."""
        points = self.surface(item)[0]
        return np.array([points.min(axis=0), points.max(axis=0)])

    def solid_items(self) -> list[Item]:
        """The cloths, and the colliders that have bounds and keep their place."""
        cloths = [Item("cloth", number) for number in range(len(self.scene.cloth))]
        return cloths + [
            Item("collider", number)
            for number, each in enumerate(self.scene.collider)
            if each.shape != "plane" and not each.mass
        ]
