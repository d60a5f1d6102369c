"""Distances along the cloth from each vertex to its nearest pins."""

import math

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.nearest import nearest_points
from clothsim.geometry.topology import components, mesh_springs
from clothsim.model.scene import Scene
from clothsim.physics.stages.layout import TETHERS
from clothsim.physics.state import Arrays
from clothsim.physics.tables.bodies import Body, RestShape
from clothsim.physics.tables.stability import Floats

UNTETHERED = 1e9  # m

# Each group of pins costs one search.
_MOST_GROUPS = 8


def find_tethers(shape: RestShape, is_flat: bool) -> tuple[NDArray[np.int32], Floats]:
    """Anchors and distances, m, both (TETHERS, vertices), each from another run of pins.

    Straight lines serve where the cloth `is_flat` and convex. Elsewhere the distance is that of a
    path along and across edges, which errs on the slack side.
    """
    count = len(shape.positions)
    anchors = np.tile(np.arange(count, dtype=np.int32), (TETHERS, 1))
    distances = np.full((TETHERS, count), UNTETHERED)
    pinned = np.flatnonzero(~shape.free)
    if not len(pinned):
        return anchors, distances
    points = shape.positions.astype(np.float64)
    springs = shape.springs if is_flat else mesh_springs(shape.triangles)
    between_pins = np.searchsorted(pinned, springs[~shape.free[springs].any(axis=1)])
    groups = np.unique(components(len(pinned), between_pins), return_inverse=True)[1] % _MOST_GROUPS
    if not is_flat:
        from scipy.sparse import csgraph, csr_array  # Slow to import, and grids do without.

        start, end = springs.T
        lengths = np.linalg.norm(points[start] - points[end], axis=1)
        graph = csr_array((lengths + 1e-12, (start, end)), shape=(count, count))
    for group in np.unique(groups):
        pins = pinned[groups == group]
        if is_flat:
            distance, nearest = nearest_points(points, points[pins])
            anchor = pins[nearest]
        else:
            distance, _, anchor = csgraph.dijkstra(
                graph, directed=False, indices=pins, min_only=True, return_predecessors=True
            )
        candidates = np.vstack([distances, distance])
        best = np.argsort(candidates, axis=0, kind="stable")[:TETHERS]
        distances = np.take_along_axis(candidates, best, axis=0)
        anchors = np.take_along_axis(np.vstack([anchors, anchor]), best, axis=0).astype(np.int32)
    return anchors, distances


def tether_tables(
    scene: Scene,
    shapes: list[RestShape],
    bodies: list[Body],
    tethers: list[tuple[NDArray[np.int32], Floats]],
    spare: int,
) -> Arrays:
    """From each cloth's `find_tethers`, for a system with this many spare vertices."""
    anchors, lengths = [], []
    for cloth, body, shape, (anchor, distance) in zip(
        scene.cloth, bodies, shapes, tethers, strict=True
    ):
        # Leave room for the stretch that the stated material has under its own weight.
        weight = body.masses.sum() * math.hypot(*scene.world.gravity)
        strain = 0.005 + weight / (body.stiffness * math.sqrt(shape.area) + 1e-30)
        if cloth.fabric.breaking_strain:  # Tethers would take the load that should tear it.
            strain = UNTETHERED
        anchors.append(anchor + shape.part.vertices.start)
        lengths.append(np.minimum(distance * (1 + strain), UNTETHERED))
    idle = np.zeros((TETHERS, spare), np.int32)
    return {
        "tether_anchors": np.hstack([*anchors, idle]),
        "tether_lengths": np.hstack([*lengths, idle]),
    }
