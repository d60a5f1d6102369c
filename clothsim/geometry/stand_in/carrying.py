"""Moves a mesh with its stand-in."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from clothsim.geometry.mesh import StandIn
from clothsim.geometry.topology import components
from clothsim.geometry.vectors import (
    TINY,
    Floats,
    Integers,
    Mask,
    area_normals,
    dot,
    gradients,
    length,
    sums_by,
    unit,
)

Singles = NDArray[np.float32]

_CRACK = 0.25  # of the stand-in's edges: the widest gap in a closed seam that the carrying opens


class Carrier:
    """Each vertex keeps its offset from its place on the stand-in, turned as the cloth turns there.

    Flat interpolation would show the stand-in's facets, and extrapolating from its vertices would
    overshoot by as much. Their mean follows a curve (James 2020, "Phong Deformation").
    """

    def __init__(
        self, stand_in: StandIn, rest: Floats, original: Floats, seams: Integers, pinned: Mask
    ) -> None:
        """`rest` and `pinned` are of the stand-in's vertices, and `seams` of the `original`'s."""
        rest, count = rest.astype(np.float64), len(rest)
        self._triangles = stand_in.mesh.triangles
        self._corners, self._weights = self._triangles[stand_in.faces], stand_in.weights
        self._gradients = _vertex_gradients(rest, self._triangles)

        def blended(vectors: Floats) -> Floats:
            return dot(vectors.swapaxes(1, 2), self._weights[:, None])[:, None]

        feet = blended(rest[self._corners])
        arms = np.where(pinned[self._corners, None], 0, (feet - rest[self._corners]) / 2)
        arms += original[:, None] - feet - blended(arms)
        values = np.dstack([np.ones_like(self._weights), arms]) * self._weights[..., None]
        columns = self._corners[..., None] + count * np.arange(4, dtype=np.int32)
        starts = np.arange(0, values.size + 1, 12)
        self._matrix = csr_array(
            (values.ravel().astype(np.float32), columns.ravel(), starts), (len(original), 4 * count)
        )

        self._sewn = np.unique(seams)
        groups = components(len(original), seams)[self._sewn]
        self._groups = np.unique(groups, return_inverse=True)[1]
        edge = np.median(length(rest[self._triangles[:, 0]] - rest[self._triangles[:, 1]]))
        self._cracks = np.minimum(_CRACK * edge, length(self._closing(original)) / 2) + TINY

    def positions(self, positions: Singles) -> Singles:
        """The original's (vertices, 3) from the stand-in's."""
        points = positions.astype(np.float64)
        normals = unit(area_normals(points[self._triangles]))
        turns = self._gradients @ np.concatenate([points, normals])
        carried: Singles = self._matrix @ np.concatenate([points, turns], dtype=np.float32)
        # Between two of the stand-in's stitches, the sides of a closed seam do not quite meet.
        moves = self._closing(carried)
        carried[self._sewn] += moves * (2 - length(moves) / self._cracks).clip(0, 1)[:, None]
        return carried

    def values(self, values: Singles) -> Singles:
        """The original's (vertices,) from the stand-in's."""
        return np.asarray(dot(values[self._corners], self._weights), np.float32)

    def _closing(self, points: Floats) -> Floats:
        """(sewn vertices, 3): from each to the middle of its stitch."""
        sizes = np.bincount(self._groups)
        middles = sums_by(self._groups, points[self._sewn], len(sizes)) / sizes[:, None]
        return np.asarray(middles[self._groups] - points[self._sewn])


def _vertex_gradients(rest: Floats, triangles: Integers) -> csr_array:
    """From the positions and then the faces' normals, to where each vertex takes X, Y and Z.

    That is the mean deformation gradient of the faces around it, weighted by their areas.
    """
    count, corners = len(rest), rest[triangles]
    normals = area_normals(corners)
    areas = length(normals)
    totals = np.bincount(triangles.ravel(), np.repeat(areas, 3), count) + TINY
    # The axes are the face, the corner that it adds to, the four vectors that it reads, and XYZ.
    factors = np.concatenate([gradients(corners), unit(normals)[:, None]], axis=1)[:, None]
    values = (areas[:, None] / totals[triangles])[..., None, None] * factors
    rows = triangles[..., None, None] + count * np.arange(3)
    columns = np.column_stack([triangles, count + np.arange(len(triangles))])[:, None, :, None]
    places = tuple(np.broadcast_to(each, values.shape).ravel() for each in (rows, columns))
    return coo_array((values.ravel(), places), (3 * count, count + len(triangles))).tocsr()
