"""The edges of cloth that can be pinned or sewn as one: runs of border from corner to corner."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from clothsim.app.editing.items import Item
from clothsim.geometry.nearest import nearest_points
from clothsim.geometry.topology import Indices, facing_corners
from clothsim.geometry.vectors import dot, unit
from clothsim.model.assembly import side_vertices
from clothsim.model.motion import euler_rotation
from clothsim.model.scene import Cloth, Side

_CORNER = np.cos(np.radians(50))  # A mesh's border has a corner where it turns by more.


@dataclass(frozen=True, eq=False)
class Hem:
    cloth: int
    vertices: NDArray[np.intp]
    """Of the assembly, in order. A ring with no corner ends with its first."""
    side: Side | None = None
    """Which one of a grid it is."""
    join: Item | None = None
    """Which edge of a panel it is."""


def hems_of(cloth: Cloth, number: int, first: int) -> list[Hem]:
    """`first` is the number of the cloth's first vertex in the assembly."""
    if cloth.grid:
        return [Hem(number, first + side_vertices(cloth, side), side) for side in get_args(Side)]
    if cloth.panels:
        return [
            Hem(number, first + run, join=Item("join", number, panel, edge))
            for panel, edge, run in _panel_edges(cloth)
        ]
    mesh = cloth.surface
    assert mesh is not None
    return [
        Hem(number, first + run)
        for ring in _rings(mesh.triangles)
        for run in _between_corners(ring, mesh.positions)
    ]


def _border(triangles: Indices) -> Indices:
    """(edges, 2) vertices."""
    faces, tips = np.nonzero(facing_corners(triangles) < 0)
    return triangles[faces[:, None], (tips[:, None] + np.arange(1, 3)) % 3]


def _panel_edges(cloth: Cloth) -> Iterator[tuple[int, int, NDArray[np.intp]]]:
    assert cloth.panels
    meshed = cloth.panels.meshed(cloth.own_spacing)
    for number, panel in enumerate(cloth.panels):
        # The mesher numbers a panel's border in the order of its outline.
        ring = np.unique(_border(meshed.mesh.triangles[meshed.face_panels == number]))
        starts = np.array([edge.start for edge in panel.outline])
        placed = starts @ euler_rotation(panel.rotate)[:, :2].T + panel.position
        corners = nearest_points(placed, meshed.mesh.positions[ring])[1].tolist()
        for edge, (start, end) in enumerate(pairwise([*corners, corners[0]])):
            if count := (end - start) % len(ring):
                yield number, edge, np.roll(ring, -start)[: count + 1].astype(np.intp)


def _rings(triangles: Indices) -> Iterator[NDArray[np.intp]]:
    following = dict(_border(triangles).tolist())
    while following:
        ring = [next(iter(following))]
        while (vertex := following.pop(ring[-1], None)) not in (None, ring[0]):
            ring.append(vertex)
        if len(ring) > 1:
            yield np.array(ring)


def _between_corners(
    ring: NDArray[np.intp], positions: NDArray[np.float64]
) -> list[NDArray[np.intp]]:
    onwards = unit(positions[np.roll(ring, -1)] - positions[ring])
    corners = np.flatnonzero(dot(onwards, np.roll(onwards, 1, axis=0)) < _CORNER).tolist() or [0]
    twice = np.tile(ring, 2)
    return [twice[start : end + 1] for start, end in pairwise([*corners, corners[0] + len(ring)])]
