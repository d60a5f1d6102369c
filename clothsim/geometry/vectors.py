"""Arithmetic on arrays of vectors, (..., 3), that rounds alike on every processor."""

import math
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


def unit(vectors: Floats) -> NDArray[Any]:
    """Zero stays zero."""
    return vectors / (length(vectors)[..., None] + TINY)


def area_normals(corners: Floats) -> Floats:
    """Of (faces, 3, 3) corners: each face's normal, as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def sums_by(labels: Integers, values: Floats, count: int) -> NDArray[np.float64]:
    """(count, ...): the sum of the values that have each label."""
    columns = values.reshape(len(values), math.prod(values.shape[1:])).T
    sums = np.stack([np.bincount(labels, column, count) for column in columns], 1, dtype=float)
    return sums.reshape(count, *values.shape[1:])


def gradients(corners: Floats) -> Floats:
    """(faces, 3, 3): how fast each corner's barycentric weight grows with position."""
    normals = area_normals(corners)[:, None]
    opposite = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]
    return np.cross(normals, opposite) / (2 * dot(normals, normals)[..., None] + TINY**2)
