"""Loop subdivision of coarse grids and panels, so that folds and hems show no facets."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.seams import Borders
from clothsim.geometry.topology import edge_keys
from clothsim.render.scenery.parts import Scenery

Singles = NDArray[np.float32]

_MOST_LEVELS = 2
_RING = 6  # neighbours of a vertex inside a grid
_CORRECTIONS = 3


class _Level:
    """One split of each triangle in four. New vertices, one an edge, follow the old ones.

    Repeating an index gives borders and held vertices their rules with the interior's weights.
    """

    def __init__(self, triangles: NDArray[np.int32], count: int, held: NDArray[np.int32]) -> None:
        starts, ends = triangles[:, [1, 2, 0]].ravel(), triangles[:, [2, 0, 1]].ravel()
        _, first, edges = np.unique(edge_keys(starts, ends), return_index=True, return_inverse=True)
        last = np.zeros_like(first)
        np.maximum.at(last, edges, np.arange(len(edges)))
        is_border = first == last
        self._ends = np.array([starts[first], ends[first]], np.intp)
        self._wings = np.where(is_border, self._ends, triangles.ravel()[[first, last]])

        self._rings = np.tile(np.arange(count), (_RING, 1))
        valences, neighbours, offsets = _neighbours(self._ends, count)
        borders, along, border_offsets = _neighbours(self._ends[:, is_border], count)
        inner = np.flatnonzero((valences == _RING) & (borders == 0))
        self._rings[:, inner] = neighbours[offsets[inner] + np.arange(_RING)[:, None]]
        hem = np.flatnonzero((valences > 3) & (borders == 2))  # Corners stay sharp.
        self._rings[:4, hem] = along[border_offsets[hem] + np.array([[0], [0], [1], [1]])]
        self._rings[:, held] = held

        self.count = count + len(first)
        corners = np.hstack([triangles, count + edges.reshape(-1, 3)], dtype=np.int32)
        self.triangles = corners[:, [0, 5, 4, 1, 3, 5, 2, 4, 3, 3, 4, 5]].reshape(-1, 3)

    def pull(self, values: Singles) -> Singles:
        """From each old vertex to the mean of its ring."""
        return np.asarray(values.take(self._rings, axis=0).sum(axis=0) / _RING - values)

    def refine(self, values: Singles) -> Singles:
        ends, wings = (values.take(pair, axis=0).sum(axis=0) for pair in (self._ends, self._wings))
        return np.concatenate([values + 3 / 8 * self.pull(values), 3 / 8 * ends + wings / 8])


def _neighbours(ends: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], ...]:
    """Of (2, edges): how many each vertex has, all of them by vertex, and where its own start."""
    counts = np.bincount(ends.ravel(), minlength=count)
    return counts, ends[::-1].ravel()[ends.ravel().argsort()], counts.cumsum() - counts


class Smoothing:
    """A finer `scenery`, with at most about `most_vertices`, for the cloths whose looks have slack.

    Their fine vertices follow all of the original ones.
    """

    def __init__(self, scenery: Scenery, most_vertices: int) -> None:
        self._parts: list[tuple[NDArray[np.int32], list[_Level], float]] = []
        depth, count, surfaces = self.depth(scenery, most_vertices), len(scenery.positions), []
        numbers = np.arange(count, dtype=np.int32)  # of each vertex among the fine ones
        for surface in scenery.surfaces:
            if not (slack := scenery.looks[surface.cloth].slack):
                surfaces.append(surface)
                continue
            held = np.flatnonzero(np.isin(surface.vertices, scenery.pinned)).astype(np.int32)
            levels = [_Level(surface.triangles, len(surface.vertices), held)]
            while len(levels) < depth:
                levels.append(_Level(levels[-1].triangles, levels[-1].count, held))
            self._parts.append((surface.vertices, levels, slack))
            surfaces.append(
                replace(
                    surface,
                    vertices=count + np.arange(levels[-1].count, dtype=np.int32),
                    triangles=levels[-1].triangles,
                    weave=_refined(surface.weave, levels),
                    uvs=_refined(surface.uvs, levels),
                )
            )
            numbers[surface.vertices] = count + np.arange(len(surface.vertices))
            count += levels[-1].count
        positions, seams = self.positions(scenery.positions), numbers[scenery.seams]
        triangles = np.concatenate([one.vertices[one.triangles] for one in surfaces])
        if len(seams):  # The new vertices along an edge of a seam are sewn as well.
            between = Borders(positions, triangles, seams).stitches_along(2**depth + 1)
            seams = np.vstack([seams, between])
        self.scenery = replace(
            scenery, positions=positions, triangles=triangles, surfaces=tuple(surfaces), seams=seams
        )

    @staticmethod
    def depth(scenery: Scenery, most_vertices: int) -> int:
        """How many times the triangles can be split; 0 if there is nothing to smooth."""
        if not any(look.slack for look in scenery.looks):
            return 0
        sizes = (len(scenery.positions) * 4**level for level in range(1, _MOST_LEVELS + 1))
        return sum(size <= most_vertices for size in sizes)

    def positions(self, positions: Singles) -> Singles:
        """(fine vertices, 3) from (vertices, 3)."""
        parts = [
            _refined(_controls(positions.take(vertices, axis=0), levels[0], slack), levels)
            for vertices, levels, slack in self._parts
        ]
        return np.concatenate([positions, *parts])

    def values(self, values: Singles) -> Singles:
        """(fine vertices,) from (vertices,)."""
        parts = [_refined(values[vertices], levels) for vertices, levels, _ in self._parts]
        return np.concatenate([values, *parts])


def _refined(values: Singles, levels: list[_Level]) -> Singles:
    for level in levels:
        values = level.refine(values)
    return values


def _controls(points: Singles, level: _Level, slack: float) -> Singles:
    """Points whose smooth surface passes within about `slack` of these.

    Left to itself, subdivision cuts the corner of a fold, and a table's edge would poke through.
    """
    controls = points
    for _ in range(_CORRECTIONS):
        miss = controls + level.pull(controls) / 2 - points
        lengths = np.sqrt(np.einsum("ij,ij->i", miss, miss))
        controls = controls - miss * (1 - slack / np.maximum(lengths, slack))[:, None]
    return controls
