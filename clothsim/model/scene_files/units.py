"""Guesses the unit of a mesh file from its size, since the formats do not state one."""

import math
from collections.abc import Sequence

import numpy as np

from clothsim.geometry.mesh import Mesh

# Sizes are the longest side of the bounding box, m.
_PLAUSIBLE_SIZES = (0.05, 5.0)
_SMALLEST_FITTED_SIZE = 0.25  # A power of ten brings any size to between this and ten times it.
_BODY_SIZES = (0.5, 2.5)
_UNITS = (1.0, 0.01, 0.001)  # m
# The ratios of size that one unit explains. A glove is far smaller than its body, and a sheet may
# be far larger than what it falls on, but a garment is not.
_LARGEST_RATIO = 20.0
_LARGEST_GARMENT_RATIO = 4.0
_FLAT = 0.1  # the shortest side of a sheet's bounding box, over its longest


def size_of(*meshes: Mesh) -> float:
    """The longest side of the box around them all, in their own unit."""
    return float(np.ptp(np.vstack([mesh.positions for mesh in meshes]), axis=0).max())


def fitting_factor(size: float) -> float:
    """A power of ten, so that a garment in centimetres or millimetres gets its true size."""
    if _PLAUSIBLE_SIZES[0] <= size <= _PLAUSIBLE_SIZES[1]:
        return 1.0
    exponent = math.ceil(math.log10(_SMALLEST_FITTED_SIZE / size))
    return float(f"1e{min(max(exponent, -5), 5)}")


def body_units(bodies: Sequence[Mesh]) -> dict[int, float]:
    """The scale of each body that has a person's size in cm or mm, by its number."""
    return {
        number: unit
        for number, size in enumerate(map(size_of, bodies))
        for unit in _UNITS[1:]
        if _BODY_SIZES[0] <= size * unit <= _BODY_SIZES[1]
    }


def own_units(cloth: Mesh, bodies: Sequence[Mesh]) -> dict[int, float]:
    """The scale of each body that cannot be in the cloth's unit, by its number.

    Such a body is out of proportion to the cloth, and has a person's size in m, cm or mm.
    """
    shortest, _, size = np.sort(np.ptp(cloth.positions, axis=0))
    largest = _LARGEST_RATIO if shortest < _FLAT * size else _LARGEST_GARMENT_RATIO
    return {
        number: unit
        for number, body_size in enumerate(map(size_of, bodies))
        if not 1 / _LARGEST_RATIO <= size / body_size <= largest
        for unit in _UNITS
        if _BODY_SIZES[0] <= body_size * unit <= _BODY_SIZES[1] and unit != fitting_factor(size)
    }
