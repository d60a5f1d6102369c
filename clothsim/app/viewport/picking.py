"""What a ray from the mouse meets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_EDGE_TOLERANCE = 1e-6
"""In barycentric units: a ray along a shared edge must not slip between its two triangles."""


@dataclass(frozen=True)
class Ray:
    origin: NDArray[np.float64]  # (3,), m
    direction: NDArray[np.float64]  # (3,), unit length


@dataclass(frozen=True)
class Hit:
    point: NDArray[np.float64]  # (3,), m
    distance: float  # m along the ray
    vertices: NDArray[np.int32]  # the corners of the triangle, nearest to the point first


def cast(ray: Ray, positions: NDArray[np.floating], triangles: NDArray[np.int32]) -> Hit | None:
    """The nearest triangle in front of the ray's origin, whichever side it shows."""
    across = np.cross(ray.direction, np.eye(3)[np.abs(ray.direction).argmin()])
    across /= np.linalg.norm(across)
    # Seen along the ray, the question is which flat triangles hold the origin.
    axes = np.stack([across, np.cross(ray.direction, across), ray.direction])
    x, y, depth = axes @ (positions - ray.origin).T
    # Only a triangle with corners on both sides of both axes can, which rules out nearly all.
    sides = np.packbits([x <= 0, x >= 0, y <= 0, y >= 0], axis=0, bitorder="little")[0]
    corners = sides[triangles]
    near = triangles[corners[:, 0] | corners[:, 1] | corners[:, 2] == 0b1111]
    following, preceding = np.roll(near, -1, axis=1), np.roll(near, 1, axis=1)
    areas = x[following] * y[preceding] - x[preceding] * y[following]
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = areas / areas.sum(axis=1, keepdims=True)
        distances = (weights * depth[near]).sum(axis=1)
    met = np.flatnonzero((weights >= -_EDGE_TOLERANCE).all(axis=1) & (distances > 0))
    if not len(met):
        return None
    first = met[distances[met].argmin()]
    point = ray.origin + distances[first] * ray.direction
    order = np.linalg.norm(positions[near[first]] - point, axis=1).argsort()
    return Hit(point, float(distances[first]), near[first][order])


def along_line(
    ray: Ray, point: NDArray[np.float64], direction: NDArray[np.float64]
) -> float | None:
    """How far from `point`, along a unit direction, the ray passes closest. None if end-on."""
    slant, apart = float(ray.direction @ direction), ray.origin - point
    if abs(slant) > 0.995:
        return None
    distance = float(apart @ direction - slant * (apart @ ray.direction)) / (1 - slant**2)
    return distance if (distance * direction - apart) @ ray.direction > 0 else None


def meet_plane(
    ray: Ray, point: NDArray[np.float64], normal: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """Where the ray crosses the plane through `point`, if that is in front of its origin."""
    slope = float(ray.direction @ normal)
    distance = float((point - ray.origin) @ normal) / slope if abs(slope) > 1e-6 else -1.0
    return ray.origin + distance * ray.direction if distance > 0 else None


def gaps_to_segments(
    line: NDArray[np.float64], place: NDArray[np.float64], first_share: float = 0.0
) -> NDArray[np.float64]:
    """From a place to each segment of a (points, 2) line, less the `first_share` of each."""
    along, to_place = np.diff(line, axis=0), place - line[:-1]
    shares = (to_place * along).sum(axis=1) / ((along * along).sum(axis=1) + 1e-9)
    misses = to_place - shares.clip(first_share, 1)[:, None] * along
    return np.asarray(np.linalg.norm(misses, axis=1))
