"""Curves in the plane, as (points, 2) polylines that are fine enough to stand for them."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_STEPS = np.linspace(0, 1, 257)


def cross(one: Floats, other: Floats) -> Floats:
    """Positive where `other` points to the left of `one`."""
    return np.asarray(one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0])


def to_left(vectors: Floats) -> Floats:
    """Turned anticlockwise by a right angle."""
    return vectors[..., ::-1] * (-1, 1)


def bezier(controls: ArrayLike) -> Floats:
    """The Bézier curve of (points, 2), which include its ends. Two make a straight line."""
    points = np.asarray(controls, np.float64)
    if (degree := len(points) - 1) == 1:
        return points
    weights = [
        comb(degree, k) * _STEPS**k * (1 - _STEPS) ** (degree - k) for k in range(degree + 1)
    ]
    return np.transpose(weights) @ points


def arc(start: ArrayLike, through: ArrayLike, end: ArrayLike) -> Floats:
    """The arc of the circle through three points."""
    first, middle, last = (complex(*np.asarray(point)) for point in (start, through, end))
    # The path through any point of an arc turns by half of the arc's angle.
    half = np.angle((last - middle) * np.conj(middle - first))
    shares = _STEPS * np.sinc(_STEPS * half / np.pi) / np.sinc(half / np.pi)
    points = first + (last - first) * shares * np.exp(1j * half * (_STEPS - 1))
    return np.column_stack([points.real, points.imag])


def distances_along(curve: Floats) -> Floats:
    """(points,) from the start."""
    return np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())


def length_of(curve: Floats) -> float:
    return float(distances_along(curve)[-1])


def points_at(curve: Floats, distances: ArrayLike) -> Floats:
    along = distances_along(curve)
    return np.stack([np.interp(np.asarray(distances, float), along, axis) for axis in curve.T], -1)


def between(curve: Floats, start: float, end: float) -> Floats:
    """The part from one distance along it to another."""
    along = distances_along(curve)
    return points_at(curve, [start, *along[(along > start) & (along < end)], end])


def turns(curve: Floats) -> Floats:
    """(points - 2,) radians, to the left."""
    steps = np.diff(curve, axis=0)
    before, after = steps[:-1], steps[1:]
    return np.asarray(np.arctan2(cross(before, after), (before * after).sum(axis=1)))


def enclosed_area(curve: Floats) -> float:
    """Of the curve closed by a straight line; negative if it runs clockwise."""
    offsets = curve - curve[0]
    return float(cross(offsets[:-1], offsets[1:]).sum() / 2)


def divided(curve: Floats, segments: int) -> Floats:
    """(segments + 1, 2) evenly spaced points that enclose the same area as the curve."""
    points = points_at(curve, np.linspace(0, length_of(curve), segments + 1))
    # Chords cut across a curve, so the points between them move out, by Newton's method.
    for _ in range(2 if len(curve) > 2 and segments > 1 else 0):
        gradient = to_left(points[:-2] - points[2:]) / 2
        missing = enclosed_area(curve) - enclosed_area(points)
        points[1:-1] += gradient * missing / max((gradient**2).sum(), 1e-30)
    return points
