"""Arithmetic on arrays of vectors, (..., 3), that rounds alike on every processor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

TINY = 1e-30


def dot(one: Floats, other: Floats) -> Floats:
    products = one * other
    return np.asarray(products[..., 0] + products[..., 1] + products[..., 2])


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / (length(vectors)[..., None] + TINY)


def area_normals(corners: Floats) -> Floats:
    """Of (faces, 3, 3) corners: each face's normal, as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def sums(owners: Integers, vectors: Floats, count: int) -> Floats:
    """(count, 3): the total of the `vectors` of each owner."""
    return np.column_stack([np.bincount(owners, column, count) for column in vectors.T])


def gradients(corners: Floats) -> Floats:
    """(faces, 3, 3): how fast each corner's barycentric weight grows with position."""
    normals = area_normals(corners)[:, None]
    opposite = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]
    return np.cross(normals, opposite) / (2 * dot(normals, normals)[..., None] + TINY**2)
