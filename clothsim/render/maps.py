"""Colour maps: what they measure on each vertex, and their scales."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.render.scenery.parts import Colour, Scenery

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class ColourMap:
    title: str
    top: float
    """The value that gets the last colour; 0 gets the first."""
    labels: tuple[str, ...]
    """Evenly spaced along the legend."""
    ramp: tuple[Colour, Colour, Colour, Colour]
    """Evenly spaced, each lighter than the last, so that it reads without colour vision."""


MAPS = {
    "strain": ColourMap(
        "Strain",
        0.1,
        ("0", "5%", "10%+"),
        ((0.16, 0.14, 0.42), (0.66, 0.2, 0.52), (0.96, 0.5, 0.22), (0.99, 0.95, 0.55)),
    ),
    "speed": ColourMap(
        "Speed, m/s",
        2.0,
        ("0", "1", "2+"),
        ((0.13, 0.16, 0.42), (0.12, 0.5, 0.62), (0.35, 0.8, 0.5), (0.97, 0.95, 0.45)),
    ),
    "contacts": ColourMap(
        "Contacts",
        2.0,
        ("free", "collider", "cloth"),
        ((0.25, 0.29, 0.38), (0.2, 0.65, 0.9), (0.2, 0.65, 0.9), (1.0, 0.8, 0.25)),
    ),
}


def speeds(positions: Singles, earlier: Singles | None, seconds: float) -> Singles:
    """(vertices,) mean speed since the `earlier` positions, m/s; 0 without any."""
    moved = positions - (positions if earlier is None else earlier)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", moved, moved)) / seconds, np.float32)


class StrainGauge:
    """Measures the largest stretch or squeeze among the edges at each vertex."""

    def __init__(self, scenery: Scenery) -> None:
        self._starts = scenery.triangles.ravel()
        self._ends = np.roll(scenery.triangles, -1, axis=1).ravel()
        self._rest = np.maximum(self._lengths(scenery.positions), 1e-12)

    def read(self, positions: Singles) -> Singles:
        """(vertices,) change of length over rest length."""
        strain = np.abs(self._lengths(positions) / self._rest - 1)
        largest = np.zeros(len(positions), np.float32)
        for vertices in (self._starts, self._ends):
            np.fmax.at(largest, vertices, strain)
        return largest

    def _lengths(self, positions: Singles) -> Singles:
        edges = positions.take(self._ends, axis=0) - positions.take(self._starts, axis=0)
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", edges, edges)), np.float32)
