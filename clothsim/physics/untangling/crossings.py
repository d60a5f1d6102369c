"""Where edges pass through triangles, and the contours that these points form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, edge_keys
from clothsim.geometry.vectors import unit
from clothsim.physics.tables.stability import Floats


class Surfaces:
    """The cloths' and the colliders' primitives. `corners` (primitives, 3) are their nodes.

    `welds` (nodes,) is a label that vertices share if they are sewn together.
    """

    def __init__(self, corners: Indices, welds: NDArray[np.int64]) -> None:
        self.corners, self.welds = corners, welds
        ends = np.roll(corners, -1, axis=1)
        faces = np.flatnonzero((corners != ends).all(axis=1))
        keys = edge_keys(welds[corners[faces]], welds[ends[faces]]).ravel()
        order = np.argsort(keys, kind="stable")
        self._keys, self._faces = keys[order], faces[order // 3]

    def faces_at(self, edges: Indices) -> NDArray[np.intp]:
        """(edges, 2): the triangles on either side. A border has one -1, and a bare edge two."""
        keys = edge_keys(*self.welds[edges.T])[:, None]
        places = np.searchsorted(self._keys, keys) + np.arange(2)
        within = np.minimum(places, len(self._keys) - 1)
        return np.where((self._keys[within] == keys) & (places == within), self._faces[within], -1)


@dataclass(frozen=True, eq=False)
class Crossings:
    surfaces: Surfaces
    positions: Floats  # (nodes, 3), m
    edges: Indices  # (crossings, 2) nodes
    faces: Indices  # (crossings,) primitives

    @cached_property
    def nodes(self) -> Indices:
        """(crossings, 5): the edge's, then the triangle's."""
        return np.hstack([self.edges, self.surfaces.corners[self.faces]])

    @cached_property
    def normals(self) -> Floats:
        """(crossings, 3): the triangle's."""
        return self.normals_of(self.faces)

    @cached_property
    def heights(self) -> Floats:
        """(crossings, 2), m: of the edge's ends above the triangle."""
        offsets = self.positions[self.edges] - self.positions[self.nodes[:, 2:3]]
        heights: Floats = np.einsum("cex,cx->ce", offsets, self.normals)
        return heights

    @cached_property
    def places(self) -> Floats:
        """(crossings, 3), m."""
        places: Floats = np.einsum("ce,cex->cx", self._shares, self.positions[self.edges])
        return places

    @cached_property
    def weights(self) -> Floats:
        """(crossings, 5): of `nodes`, in the vector from the triangle's point to the edge's."""
        spokes = self.positions[self.nodes[:, 2:]] - self.places[:, None]
        areas = np.linalg.norm(np.cross(np.roll(spokes, 1, 1), np.roll(spokes, 2, 1)), axis=2)
        return np.hstack([self._shares, -areas / (areas.sum(axis=1, keepdims=True) + 1e-300)])

    @cached_property
    def beside(self) -> NDArray[np.intp]:
        """(crossings, 2): the triangles at the edge, as from `Surfaces.faces_at`."""
        return self.surfaces.faces_at(self.edges)

    @cached_property
    def curves(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """A label for the curve that each one's edge lies on, and for the one its triangle does.

        A contour is drawn on both of the sheets that meet along it, which makes two curves. It has
        a segment for each two triangles that intersect, and a crossing joins two segments.
        """
        own = np.where(self.beside < 0, self.beside[:, :1], self.beside).astype(np.int64) + 1
        other = self.faces[:, None].astype(np.int64) + 1
        segments, links = np.unique([own << 32 | other, other << 32 | own], return_inverse=True)
        links = links.reshape(-1, 2)
        on_edges, on_triangles = components(len(segments), links)[links[:, 0]].reshape(2, -1)
        return on_edges, on_triangles

    def normals_of(self, faces: NDArray[np.integer]) -> Floats:
        first, second, third = self.positions[self.surfaces.corners[faces].T]
        return unit(np.cross(second - first, third - first))

    @property
    def _shares(self) -> Floats:
        depths = np.abs(self.heights) + 1e-300
        shares: Floats = depths[:, ::-1] / depths.sum(axis=1, keepdims=True)
        return shares
