"""Figures: mesh colliders that are soft and have an inside, such as a body that walks."""

import itertools

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices
from clothsim.geometry.vectors import Floats, area_normals
from clothsim.physics.stages.contact import rows
from clothsim.physics.state import Arrays
from clothsim.physics.tables.contact import primitives

_DIGIT_SCALE = 0.07  # of the mean distance from a figure's middle: about a hand's thickness


def face_levels(faces: int) -> tuple[int, ...]:
    """The sizes of the levels of the figures' tree. The last is one box round them all."""
    return (*primitives.level_sizes(faces), 1) if faces else ()


def figure_tables(points: Floats, owners: Indices, corners: Indices, circumradius: float) -> Arrays:
    """For (faces, 3) `corners` among (nodes, 3) `points`, m, of the colliders `owners` (nodes,).

    `face_nodes` is counted as the points are.
    Only vertices meet a figure, so it is padded by as much as it could bulge between those of a
    triangle with this circumradius, m.
    """
    corners = corners[primitives.spatial_order(points[corners].mean(axis=1), 0 * corners[:, 0])]
    areas = area_normals(points[corners])
    # On a sphere of radius r the flatness is 1 - R²/4r², and the bulge R²/2r.
    paddings = circumradius * np.sqrt(1 - _flatness(points, corners, areas, circumradius))
    anatomy = np.zeros((2, len(corners)))
    for owner in np.unique(owners[corners[:, 0]]):
        own = owners[corners[:, 0]] == owner
        anatomy[:, own] = _anatomy(points, corners[own], areas[own])
    tree = primitives.tree_tables(face_levels(len(corners)))
    return {
        "face_nodes": corners.T,
        "face_traits": np.vstack([paddings.T, anatomy]),
        "faces": np.zeros((rows.FACE_ROWS, len(corners)), np.float32),
        "face_boxes": np.zeros((rows.FACE_BOX_ROWS, tree["boxes"].shape[1]), np.float32),
        "face_children": tree["box_children"],
        "face_levels": tree["level_starts"],
    }


def plane_tables(vertices: NDArray[np.float64], mobile: int) -> Arrays:
    """For cloth whose (vertices, 3), m, start here. Balls have planes too, which stay empty."""
    return {
        "vertex_order": primitives.spatial_order(vertices, np.zeros(len(vertices), np.int32))[None],
        "planes": np.zeros((rows.PLANE_DUE + 1, mobile), np.float32),
        "holds": hold_table(None, len(vertices), 0),
    }


def hold_table(holds: Indices | None, vertices: int, faces: int) -> Indices:
    """The table `holds`. A snapshot may name faces that this scene does not have."""
    table = np.full((rows.HOLD_ROWS, vertices), -1, np.int32)
    if holds is not None:
        table[: rows.PLANES, : holds.shape[1]] = np.where(holds < faces, holds, -1)
    return table


def _anatomy(points: Floats, corners: Indices, areas: Floats) -> Floats:
    """(2, faces) of one figure: TRAIT_RANK and TRAIT_IS_DIGIT.

    The rank is greater on a larger figure, and falls from its middle to its extremities.
    """
    sizes, centres = np.linalg.norm(areas, axis=1) + 1e-30, points[corners].mean(axis=1)
    distances = np.linalg.norm(centres - np.average(centres, 0, sizes), axis=1)
    extent = float(np.average(distances, weights=sizes))
    is_thin = _flatness(points, corners, areas, _DIGIT_SCALE * extent).mean(axis=1) < 0.5
    return np.array([2 * extent - distances, is_thin & (distances > extent)])


def _flatness(points: Floats, corners: Indices, areas: Floats, radius: float) -> Floats:
    """(faces, 3): the length of the mean normal within about `radius`, m, of each corner.

    The means are over the cells of eight staggered grids, so the cost is linear in the faces.
    """
    sizes = np.linalg.norm(areas, axis=1) + 1e-30
    weights = np.minimum(sizes, radius**2)
    terms = np.vstack([areas.T / sizes * weights, weights]).repeat(3, axis=1)
    of_points = np.array([np.bincount(corners.ravel(), term, len(points)) for term in terms])
    sums = np.zeros_like(of_points)
    for shift in itertools.product((0, 0.5), repeat=3):
        places: NDArray[np.int64] = np.floor(points / (1.5 * radius) + shift).astype(np.int64)
        cells = np.unique(places @ (1, 2**21, 2**42), return_inverse=True)[1]
        sums += [np.bincount(cells, term)[cells] for term in of_points]
    lengths: Floats = np.linalg.norm(sums[:3], axis=0) / (sums[3] + 1e-30)
    return np.minimum(lengths, 1)[corners]
