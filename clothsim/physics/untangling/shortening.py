"""Intersection contour minimisation (Volino and Magnenat-Thalmann 2006)."""

import numpy as np

from clothsim.geometry.vectors import sums_by, unit
from clothsim.physics.tables.stability import Floats
from clothsim.physics.untangling.crossings import Crossings


def shortening_directions(crossings: Crossings) -> Floats:
    """(crossings, 3): the way to move each edge, for its whole contour to get shorter.

    It is one direction for all the edges of one sheet, and the opposite for those of the other.
    """
    start, end = crossings.positions[crossings.edges.T]
    along, normals = end - start, crossings.normals
    rise = np.diff(crossings.heights, axis=1)
    gradients = np.zeros_like(along)
    for faces in crossings.beside.T:
        # The contour's tangent, pointing from the edge into this triangle.
        tangents = unit(np.cross(normals, crossings.normals_of(faces)))
        inwards = crossings.positions[crossings.surfaces.corners[faces]].mean(axis=1) - start
        inwards = np.cross(np.cross(along, inwards), along)
        tangents *= np.sign(_dot(tangents, inwards)) * (faces >= 0)[:, None]
        # Moving the edge moves the crossing along it too, to stay in the other triangle's plane.
        gradients -= tangents - normals * _dot(along, tangents) * rise / (rise**2 + 1e-30)
    gradients /= np.sqrt(1 + _dot(gradients, gradients))  # or one grazing edge would decide
    own, other = crossings.curves
    totals = sums_by(own, gradients, max(own.max(), other.max()) + 1)
    return unit(totals[other] - totals[own])


def _dot(one: Floats, other: Floats) -> Floats:
    products: Floats = (one * other).sum(axis=1, keepdims=True)
    return products
