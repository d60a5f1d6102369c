"""Sewing two hems together, and finding, reversing and unpicking that seam."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.app.editing.hems import Hem
from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.panels import remeshing
from clothsim.geometry.nearest import nearest_points
from clothsim.geometry.topology import Indices
from clothsim.model.assembly import seam_stitches
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene


def threads_between(layout: Layout, one: Hem, other: Hem) -> NDArray[np.intp]:
    """(stitches, 2) vertices, along both hems the way round that makes the threads shortest."""
    start, ends = layout.assembly.start, other.vertices
    if ends[0] == ends[-1]:  # A ring may begin anywhere.
        ends = np.roll(ends[1:], -nearest_points(start[one.vertices[:1]], start[ends[1:]])[1][0])
        ends = np.append(ends, ends[0])
    shares = np.linspace(0, 1, min(len(one.vertices), len(ends)))
    ways = [
        np.column_stack([run[np.rint(shares * (len(run) - 1)).astype(int)] for run in runs])
        for runs in ((one.vertices, ends), (one.vertices, ends[::-1]))
    ]
    return min(ways, key=lambda pairs: float(np.square(np.diff(start[pairs], axis=1)).sum()))


def with_sewn(scene: Scene, layout: Layout, one: Hem, other: Hem) -> tuple[Scene, Item]:
    """The scene with a new seam, and that seam."""
    pairs = threads_between(layout, one, other)
    reverse = bool(pairs[0, 1] != other.vertices[0])
    if one.join and other.join and one.cloth == other.cloth:
        panel = other.join._replace(kind="panel").table(scene)
        return _joined(
            scene, one.join, {"sew": f"{panel.name}.{other.join.edge}", "reverse": reverse}
        ), one.join
    seam: dict[str, Any] = {"cloths": (one.cloth, other.cloth)}
    if one.side and other.side:
        seam |= {"sides": (one.side, other.side), "reverse": reverse}
    else:
        columns = [
            _own(layout, hem.cloth, ends) for hem, ends in zip((one, other), pairs.T, strict=True)
        ]
        seam["vertices"] = np.column_stack(columns).tolist()
    return with_values(scene, {"seam": [*scene.seam, seam]}), Item("seam", len(scene.seam))


def seam_at(layout: Layout, hem: Hem) -> Item | None:
    """The seam that runs along a hem, if the scene has one that can be edited."""
    if hem.join:
        for join, partner in _joins(layout.scene, hem.cloth).items():
            if hem.join in (join, partner):
                return join
    for number, seam in enumerate(layout.scene.seam):
        if hem.cloth in seam.cloths:
            ends = np.isin(stitches_of(layout, item := Item("seam", number)), hem.vertices)
            if ends.mean(axis=0).max() > 0.5:
                return item
    return None


def stitches_of(layout: Layout, item: Item) -> Indices:
    """(stitches, 2) vertices of a seam or a join."""
    scene, assembly = layout.scene, layout.assembly
    if (table := item.table(scene)) is None:
        return assembly.seams[:0]
    if item.kind == "seam":
        return seam_stitches(table, scene, [part.vertices.start for part in assembly.parts])
    if len(hems := _hems_of_join(layout, item)) < 2:
        return assembly.seams[:0]
    one, other = (np.isin(assembly.seams, hem.vertices) for hem in hems)
    return assembly.seams[(one & other[:, ::-1]).any(axis=1)]


def with_reversed(scene: Scene, item: Item) -> Scene:
    """Run along its second side the other way, which untwists it."""
    table = item.table(scene)
    if item.kind == "join":
        layout = Layout(scene)
        hems, stitches = _hems_of_join(layout, item), stitches_of(layout, item).tolist()
        starts_meet = sorted(int(hem.vertices[0]) for hem in hems) in stitches
        return _joined(scene, item, {"reverse": starts_meet})
    pairs = np.reshape(table.vertices, (-1, 2)).astype(int)
    vertices = np.column_stack([pairs[:, 0], pairs[::-1, 1]])
    return item.set(
        scene, {"reverse": bool(table.sides) and not table.reverse, "vertices": vertices}
    )


def without_join(scene: Scene, item: Item) -> Scene:
    """Each of its edges may name the other."""
    partner = _joins(scene, item.number).get(item)
    scene = _joined(scene, item, unpicked := {"sew": None, "reverse": None, "hinge": False})
    if partner and _joins(scene, item.number).get(partner) == item:
        return _joined(scene, partner, unpicked)
    return scene


def _joined(scene: Scene, item: Item, values: dict[str, Any]) -> Scene:
    """Edges that are sewn get the same number of vertices, so the panels are meshed again."""
    keys = {f"{item.key}.{key}": value for key, value in values.items()}
    return with_values(scene, remeshing(scene, item.number) | keys)


def _joins(scene: Scene, number: int) -> dict[Item, Item]:
    """From the edge that holds each seam of a pattern, to the other."""
    panels = scene.cloth[number].panels
    assert panels
    edges = [
        Item("join", number, part, edge)
        for part, panel in enumerate(panels)
        for edge in range(len(panel.outline))
    ]
    return {edges[join.one]: edges[join.other] for join in panels.joins}


def _hems_of_join(layout: Layout, item: Item) -> list[Hem]:
    ends = item, _joins(layout.scene, item.number).get(item)
    return [hem for hem in layout.hems if hem.join and hem.join in ends]


def _own(layout: Layout, number: int, vertices: NDArray[np.intp]) -> NDArray[np.intp]:
    """As a seam lists them: counted within their cloth, and of a mesh and not its stand-in."""
    cloth, within = (
        layout.scene.cloth[number],
        vertices - layout.assembly.parts[number].vertices.start,
    )
    if cloth.mesh and (stand_in := cloth.stand_in):
        return nearest_points(stand_in.mesh.positions[within], cloth.mesh.positions)[1]
    return np.asarray(within)
